#include <array>
#include <forgery/data/transform.hpp>
#include <forgery/image/filters.hpp>

#include "pixels.hpp"

namespace forgery::synthesis {
namespace {

/// The upright picture that holds `result` once turned, with room for the interpolation.
ImageSize size_before_turning(ImageSize result, double angle) {
  if (angle == 0) return result;
  const double cosine = std::abs(std::cos(angle)), sine = std::abs(std::sin(angle));
  return {static_cast<int>(cosine * result.width + sine * result.height) + 6,
          static_cast<int>(sine * result.width + cosine * result.height) + 6};
}

/// Catmull-Rom weights of four pixels, for a point `t` of the way from the second to the third.
Colour cubic_weights(float t) {
  return ((Colour{-0.5F, 1.5F, -1.5F, 0.5F} * t + Colour{1, -2.5F, 2, -0.5F}) * t + Colour{-0.5F, 0, 0.5F, 0}) * t +
         Colour{0, 1, 0, 0};
}

Image turned_picture(const Image& upright, ImageSize size, double angle) {
  std::vector<Colour> colours(upright.pixel_count());
  for (std::size_t i = 0; i < colours.size(); ++i) colours[i] = read_colour(&upright.samples()[3 * i]);
  Image result(size.width, size.height);
  const Point half_pixel = {0.5, 0.5}, step = Point{1, 0}.turned(-angle);
  for (int y = 0; y < size.height; ++y) {
    const Point from_centre = Point{0, 1.0 * y} + half_pixel - box_of(result).centre();
    Point at = from_centre.turned(-angle) + box_of(upright).centre() - half_pixel;
    for (int x = 0; x < size.width; ++x, at = at + step) {
      const int column = static_cast<int>(at.x), row = static_cast<int>(at.y);
      const Colour across = cubic_weights(at.x - column), down = cubic_weights(at.y - row);
      Colour sum{};
      for (int tap = 0; tap < 4; ++tap) {
        const Colour* four = &colours[static_cast<std::size_t>(row - 1 + tap) * upright.width() + column - 1];
        sum += (four[0] * across[0] + four[1] * across[1] + four[2] * across[2] + four[3] * across[3]) * down[tap];
      }
      write_colour(sum, &result.at(x, y));
    }
  }
  return result;
}

}  // namespace

Outline Transform::apply(Outline outline) const {
  const Point right = Point{flip ? -scale : scale, 0}.turned(angle), down = Point{0, scale}.turned(angle);
  for (Point& point : outline) point = right * point.x + down * point.y;
  if (flip) std::ranges::reverse(outline);
  return outline;
}

Point Transform::undo(Point point) const {
  const Point upright = point.turned(-angle) * (1 / scale);
  return {flip ? -upright.x : upright.x, upright.y};
}

ImageSize Transform::source_size(ImageSize result) const {
  const ImageSize upright = size_before_turning(result, angle);
  return {static_cast<int>(std::ceil(upright.width / scale)), static_cast<int>(std::ceil(upright.height / scale))};
}

Image Transform::apply(const Image& source, ImageSize result) const {
  const ImageSize size = size_before_turning(result, angle);
  Image upright = resize(source, size.width, size.height);
  if (flip) upright = flip_horizontally(upright);
  return angle == 0 ? upright : turned_picture(upright, result, angle);
}

Transform draw_transform(Random& random) {
  if (random.chance(0.5)) return {};
  Transform transform{.flip = random.chance(0.35)};
  if (random.chance(0.3)) transform.angle = random.chance(0.8) ? random.uniform(-0.4, 0.4) : random.uniform(-3, 3);
  if (random.chance(0.65) || (!transform.flip && transform.angle == 0)) {
    transform.scale = std::exp(random.uniform(-0.5, 0.4));
  }
  return transform;
}

}  // namespace forgery::synthesis
