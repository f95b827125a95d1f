#include <algorithm>
#include <forgery/data/blending.hpp>
#include <forgery/data/edits.hpp>
#include <forgery/data/inpainting.hpp>
#include <forgery/data/selections.hpp>
#include <forgery/data/transform.hpp>

#include "pixels.hpp"

namespace forgery::synthesis {
namespace {

/// The source is transformed about its point `from`, which lands on the picture's point `to`, and cut to `outline`.
struct Move {
  Transform transform;
  Point from;
  Point to;
  Outline outline;
};

struct ColourMatching {
  double chance = 0;
  double most = 0;  ///< The greatest strength.
};

Box visible_bounds(const Move& move, const Image& picture) { return bounds_of(clipped(move.outline, box_of(picture))); }

/// A patch with its opacity but no pixels yet. Its edge is hard, antialiased or feathered.
Patch select_patch(const Image& picture, const Outline& outline, int margin, Random& random) {
  const Outline visible = clipped(outline, box_of(picture));
  if (area_of(visible) < 1) return {};
  const double edge = random.uniform();
  const double feather = edge < 0.75 ? 0 : random.uniform(0.5, 1.6);
  Patch patch{.box = bounds_of(visible).widened(margin + static_cast<int>(3 * feather)).within(box_of(picture))};
  patch.opacity = gaussian_blur(coverage_of(outline, patch.box), feather);
  if (edge < 0.35) patch.opacity = threshold_mask(std::move(patch.opacity));
  return patch;
}

Patch paste(const Image& picture, const Source& source, const Move& move, ColourMatching matching, Random& random) {
  Patch patch = select_patch(picture, move.outline, 1, random);
  if (patch.box.empty()) return patch;
  const ImageSize size = {patch.box.width, patch.box.height};
  const ImageSize needed = move.transform.source_size(size);
  const Point centre = move.from + move.transform.undo(patch.box.centre() - move.to);
  const Point corner = (centre - Point{needed.width / 2.0, needed.height / 2.0}).rounded();
  patch.pixels = move.transform.apply(
      source.pixels({static_cast<int>(corner.x), static_cast<int>(corner.y), needed.width, needed.height}), size);

  if (random.chance(0.08)) {
    match_seam(patch.pixels, crop(picture, patch.box), patch.opacity);
  } else if (random.chance(matching.chance)) {
    match_colour(patch.pixels, crop(picture, patch.box), patch.opacity, matching.most * random.uniform(0.4, 1));
  }
  return patch;
}

/// The source's object, cut out and transformed, but still around the origin.
Move lift_object(const Source& source, double area, Random& random) {
  Move move{.transform = draw_transform(random), .from = bounds_of(source.object).centre().rounded()};
  const double fitting_scale = std::sqrt(area / area_of(source.object));
  if (move.transform.scale != 1 || (fitting_scale < 0.5 && random.chance(0.3))) {
    move.transform.scale = std::clamp(fitting_scale, 0.4, 1.5) * random.uniform(0.9, 1.1);
  }
  move.outline = move.transform.apply(moved(select_by_hand(source.object, random), move.from * -1));
  return move;
}

/// A free-form region in its place, whose content is yet to be chosen.
Move select_region(const Image& picture, double area, Random& random) {
  Move move{.transform = draw_transform(random), .outline = draw_region(box_of(picture), area, random)};
  move.to = visible_bounds(move, picture).centre().rounded();
  return move;
}

/// A point of `bounds` around which there is content enough to fill `target`, as far as there is any.
Point draw_origin(const Box& target, const Transform& transform, const Box& bounds, Random& random) {
  const ImageSize needed = transform.source_size({target.width, target.height});
  const double slack_x = std::max(bounds.width - needed.width, 0) / 2.0;
  const double slack_y = std::max(bounds.height - needed.height, 0) / 2.0;
  return (bounds.centre() + Point{random.uniform(-slack_x, slack_x), random.uniform(-slack_y, slack_y)}).rounded();
}

/// The first of some drawn points that is clear of a region of `extent` at `anchor`, or else the farthest.
/// People mostly copy sideways, where perspective and light stay the same.
template <class Draw>
Point draw_apart(Point anchor, const Box& extent, Draw draw, Random& random) {
  const double lift = random.chance(0.55) ? 0.15 : 1;
  Point best;
  double best_gap = -1;
  for (int attempt = 0; attempt < 8 && best_gap < 0.9; ++attempt) {
    Point offset = draw() - anchor;
    offset.y *= lift;
    const double gap = std::max(std::abs(offset.x) / (extent.width + 1), std::abs(offset.y) / (extent.height + 1));
    if (gap > best_gap) best_gap = gap, best = (anchor + offset).rounded();
  }
  return best;
}

/// How much the colours along the outline differ from those that a move from `from` would put there.
double seam_contrast(const Image& picture, const Move& move, Point from) {
  const auto colour_at = [&](Point point) {
    const int x = std::clamp<int>(point.x, 0, picture.width() - 1),
              y = std::clamp<int>(point.y, 0, picture.height() - 1);
    return read_colour(picture.row(y) + 3 * x);
  };
  const Outline& corners = move.outline;
  double contrast = 0;
  constexpr int probes = 48;
  for (std::size_t step = 0; step < probes * corners.size(); step += corners.size()) {
    const Point start = corners[step / probes], end = corners[(step / probes + 1) % corners.size()];
    const Point point = start + (end - start) * (1.0 * (step % probes) / probes);
    const Colour difference = colour_at(point) - colour_at(from + move.transform.undo(point - move.to));
    contrast += std::abs(difference[0]) + std::abs(difference[1]) + std::abs(difference[2]);
  }
  return contrast;
}

/// Generative models work at a lower resolution, so what they paint has shapes but lacks the finest detail and noise.
Image regenerated(const Image& image, Random& random) {
  const double factor = random.uniform(1.5, 4);
  Image coarse = resize(image, std::ceil(image.width() / factor), std::ceil(image.height() / factor));
  sharpen(coarse, 0.66, random.uniform(0, 1));
  return resize(coarse, image.width(), image.height());
}

/// `detail` with the shapes and colours of `shapes`: all that `smooth` keeps of it.
template <class Smooth>
Image with_shapes_of(const Image& shapes, Image detail, Smooth smooth, float detail_gain) {
  const Image coarse = smooth(shapes), own = smooth(detail);
  const std::span<std::uint8_t> values = detail.samples();
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = round_level(coarse.samples()[i] + detail_gain * static_cast<float>(values[i] - own.samples()[i]));
  }
  return detail;
}

}  // namespace

Patch splice(const Image& picture, const Source& donor, double area, Random& random) {
  Move move;
  if (donor.object.empty()) {
    move = select_region(picture, area, random);
    move.from = draw_origin(visible_bounds(move, picture), move.transform, donor.bounds, random);
  } else {
    move = lift_object(donor, area, random);
    const double most = std::min(std::max(3 * area, 0.15 * picture.pixel_count()), 0.45 * picture.pixel_count());
    move.to = area_of(move.outline) <= most
                  ? place_inside(move.outline, box_of(picture), random)
                  : place_across_border(move.outline, box_of(picture), random.uniform(0.4, 1) * most, random);
    move.outline = moved(std::move(move.outline), move.to);
  }
  // Texture is pasted to blend in, while an object keeps colours of its own.
  return paste(picture, donor, move, donor.object.empty() ? ColourMatching{0.55, 1} : ColourMatching{0.3, 0.5}, random);
}

Patch copy_move(const Image& picture, const Source& photo, double area, Random& random) {
  Move move;
  if (photo.object.empty()) {
    move = select_region(picture, area, random);
    // In a crop, the original of a copy is often out of sight.
    const bool in_sight = area < 0.2 * picture.pixel_count() && random.chance(0.85);
    const Box range = in_sight ? box_of(picture) : photo.bounds;
    const Box extent = visible_bounds(move, picture);
    const auto draw = [&] { return draw_origin(extent, move.transform, range, random); };
    move.from = draw_apart(move.to, extent, draw, random);
    // A careful forger looks around for content that fits in.
    for (int looks = in_sight && random.chance(0.6) ? 5 : 0; looks > 0; --looks) {
      const Point other = draw_apart(move.to, extent, draw, random);
      if (seam_contrast(picture, move, other) < seam_contrast(picture, move, move.from)) move.from = other;
    }
  } else {
    move = lift_object(photo, area, random);
    const auto draw = [&] { return place_inside(move.outline, box_of(picture), random); };
    move.to = draw_apart(move.from, bounds_of(move.outline), draw, random);
    move.outline = moved(std::move(move.outline), move.to);
  }
  return paste(picture, photo, move, {0.15, 0.8}, random);
}

Patch inpaint(const Image& picture, const Outline& object, double area, Random& random) {
  const double method = random.uniform();
  const bool smooth = method < 0.2;  // convincing only in a small hole
  const Outline outline = object.empty() ? draw_region(box_of(picture), smooth ? area / 2 : area, random)
                                         : grown(object, random.uniform(1, 4));
  Patch patch = select_patch(picture, outline, smooth ? 2 : 32, random);
  if (patch.box.empty()) return patch;
  const Image around = crop(picture, patch.box);
  if (method > 0.85) {
    patch.pixels = regenerated(around, random);  // a model that paints much the same thing anew
    return patch;
  }
  patch.pixels = smooth ? inpaint_smoothly(around, patch.opacity) : inpaint_with_patches(around, patch.opacity, random);
  if (method > 0.6) patch.pixels = regenerated(patch.pixels, random);
  if (smooth && random.chance(0.4)) add_noise(patch.pixels, {.luma = random.uniform(0.5, 3)}, random);
  return patch;
}

Patch paint(const Image& picture, const Image& generated, const Outline& object, double area, Random& random) {
  const Outline outline =
      object.empty() ? draw_region(box_of(picture), area, random) : grown(object, random.uniform(0, 4));
  Patch patch = select_patch(picture, outline, 6, random);
  if (patch.box.empty()) return patch;
  // Models paint at a size of their own, which is then fitted to the photo's.
  const double scale = random.chance(0.2) ? 1 : std::exp(random.uniform(0, 1));
  const int width = std::ceil(patch.box.width / scale), height = std::ceil(patch.box.height / scale);
  const Box part = {random.integer(0, std::max(generated.width() - width, 0)),
                    random.integer(0, std::max(generated.height() - height, 0)), width, height};
  patch.pixels = resize(crop(generated, part), patch.box.width, patch.box.height);

  const Image around = crop(picture, patch.box);
  const double fitting = random.uniform();
  if (fitting < 0.5) {
    const double sigma = std::exp(random.uniform(-0.6, 0.7));
    const auto levels = static_cast<float>(std::exp(random.uniform(2.3, 4)));
    const bool sharp = random.chance(0.75);
    const auto smooth = [&](const Image& image) {
      return sharp ? without_grain(image, sigma > 1 ? 2 : 1, levels) : gaussian_blur(image, sigma);
    };
    patch.pixels =
        with_shapes_of(around, std::move(patch.pixels), smooth, static_cast<float>(random.uniform(0.2, 0.8)));
  } else if (fitting < 0.7) {
    match_seam(patch.pixels, around, patch.opacity);
  } else {
    match_colour(patch.pixels, around, patch.opacity, random.uniform());
  }
  return patch;
}

}  // namespace forgery::synthesis
