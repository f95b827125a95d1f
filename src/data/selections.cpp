#include <algorithm>
#include <forgery/data/selections.hpp>

namespace forgery::synthesis {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;

/// A circle whose radius wavers with `waves` harmonics; with none it stays a circle.
Outline draw_blob(int waves, Random& random) {
  constexpr int corners = 96;
  std::vector<double> log_radius(corners);
  const double strength = random.uniform(0.2, 0.6);
  for (int wave = 2; wave < 2 + waves; ++wave) {
    const double height = strength * random.uniform() / wave;
    const double phase = random.uniform(0, full_turn);
    for (int i = 0; i < corners; ++i) log_radius[i] += height * std::cos(phase + full_turn * wave * i / corners);
  }
  Outline outline;
  for (int i = 0; i < corners; ++i)
    outline.push_back(Point{std::exp(log_radius[i]), 0}.turned(full_turn * i / corners));
  return outline;
}

Outline draw_polygon(Random& random) {
  const int corners = random.integer(4, 12);
  Outline outline;
  for (int i = 0; i < corners; ++i) {
    const double radius = random.uniform(0.55, 1.2);
    outline.push_back(Point{radius, 0}.turned(full_turn * (i + random.uniform(0, 0.8)) / corners));
  }
  return outline;
}

/// Bends every side again and again, as a hand on a mouse does.
Outline draw_freehand(Random& random) {
  Outline outline = draw_polygon(random);
  const double tremor = random.uniform(0.1, 0.3);
  for (int level = 0; level < 4; ++level) {
    Outline finer;
    for (std::size_t i = 0; i < outline.size(); ++i) {
      const Point side = outline[(i + 1) % outline.size()] - outline[i];
      finer.push_back(outline[i]);
      finer.push_back(outline[i] + side * 0.5 + Point{side.y, -side.x} * random.uniform(-tremor, tremor));
    }
    outline = std::move(finer);
  }
  return outline;
}

}  // namespace

double draw_area_share(Random& random) {
  while (true) {
    const double share = 0.065 * std::exp(1.1 * random.normal());
    if (share >= 0.01 && share <= 0.5) return share;
  }
}

Outline draw_shape(double area, Random& random) {
  const double kind = random.uniform();
  const bool rectangle = kind < 0.2;
  Outline outline = rectangle     ? Outline{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}}
                    : kind < 0.28 ? draw_blob(0, random)
                    : kind < 0.53 ? draw_blob(random.integer(2, 9), random)
                    : kind < 0.72 ? draw_polygon(random)
                                  : draw_freehand(random);
  const double stretch = std::exp(0.5 * std::clamp(random.normal(), -2.5, 2.5));
  const double angle = random.chance(rectangle ? 0.85 : 0.4) ? 0 : random.uniform(0, full_turn);
  for (Point& point : outline) point = Point{point.x * stretch, point.y}.turned(angle);
  outline = scaled(outline, std::sqrt(area / area_of(outline)));
  if (rectangle && angle == 0) {
    for (Point& point : outline) point = point.rounded();  // a marquee snaps to whole pixels
  }
  return outline;
}

Outline draw_region(const Box& frame, double area, Random& random) {
  const double share = area / frame.width / frame.height;
  const bool across_border = random.chance(share > 0.3 ? 0.7 : share > 0.12 ? 0.3 : 0.08);
  const Outline shape = draw_shape(across_border ? area * random.uniform(2, 6) : area, random);
  return moved(shape,
               across_border ? place_across_border(shape, frame, area, random) : place_inside(shape, frame, random));
}

Outline select_by_hand(const Outline& object, Random& random) {
  const double care = random.uniform();
  if (care < 0.65 || object.size() < 60) return grown(object, random.uniform(-1.5, 1));
  const int longest_stride = std::min(random.integer(8, 30), static_cast<int>(object.size()) / 12);
  const Outline loose = grown(object, care < 0.85 ? random.uniform(-1, 2) : random.uniform(2, 7));
  Outline clicks;
  for (std::size_t i = 0; i < loose.size(); i += random.integer(3, longest_stride)) clicks.push_back(loose[i]);
  return clicks;
}

Point place_inside(const Outline& outline, const Box& frame, Random& random) {
  const Box bounds = bounds_of(outline);
  const double slack_x = std::abs(frame.width - 0.8 * bounds.width) / 2;
  const double slack_y = std::abs(frame.height - 0.8 * bounds.height) / 2;
  const Point from_centre = {random.uniform(-slack_x, slack_x), random.uniform(-slack_y, slack_y)};
  return (frame.centre() + from_centre - bounds.centre()).rounded();
}

Point place_across_border(const Outline& outline, const Box& frame, double area, Random& random) {
  const Box bounds = bounds_of(outline);
  const Point centred = frame.centre() - bounds.centre();
  const Point outward = Point{1, 0}.turned(random.uniform(0, full_turn));
  double near = 0, far = frame.width + frame.height + bounds.width + bounds.height;
  for (int step = 0; step < 9; ++step) {
    const double middle = (near + far) / 2;
    (area_of(clipped(moved(outline, centred + outward * middle), frame)) > area ? near : far) = middle;
  }
  return (centred + outward * near).rounded();
}

}  // namespace forgery::synthesis
