#include <algorithm>
#include <forgery/data/camera.hpp>

#include "pixels.hpp"

namespace forgery::synthesis {
namespace {

int scaled_length(int length, double scale) { return std::max(1, static_cast<int>(std::lround(length * scale))); }

/// Mostly a little smaller, which wipes out the file's JPEG grid and keeps the picture sharp.
double draw_camera_scale(double least, Random& random) {
  const double kind = random.uniform();
  const double low = std::max(least, kind < 0.15 ? 0.4 : kind < 0.9 ? 0.6 : 1.03);
  const double high = kind < 0.15 ? 0.6 : kind < 0.9 ? 0.97 : 1.3;
  return random.uniform(low, std::max(high, low * 1.08));
}

SensorNoise draw_sensor_noise(Random& random) {
  const double sigma = 0.5 * std::pow(10, random.uniform() * std::sqrt(random.uniform()));  // 0.5 to 5, mostly faint
  const double mix = random.uniform(0.2, 1.4);
  return {.luma = sigma * std::cos(mix), .chroma = sigma * std::sin(mix), .slope = random.uniform(-0.5, 0.7)};
}

ToneCurve draw_tone_curve(Random& random) {
  ToneCurve curve{.gamma = std::exp(random.uniform(-0.25, 0.25))};
  // Vivid photos clip, which disturbs their JPEG traces much as pasting does. The network has to learn the difference.
  const bool vivid = random.chance(0.35);
  if (vivid) curve.black = random.uniform(0, 0.1), curve.saturation = random.uniform(1, 2);
  const double exposure = vivid ? random.uniform(1, 1.35) : random.uniform(0.88, 1.08);
  for (double& gain : curve.gain) gain = exposure * random.uniform(0.95, 1.05);
  return curve;
}

/// The standard tables, or at times an editor's flatter ones, which go with lower qualities.
JpegOptions draw_tables(JpegOptions jpeg, double editor_share, Random& random) {
  if (!random.chance(editor_share)) return jpeg;
  return {random.integer(55, 96), jpeg.subsample_chroma, random.integer(6, 20)};
}

}  // namespace

Camera draw_camera(History history, ImageSize photo, ImageSize needed, Random& random) {
  const double least = std::min(2.0, std::max(1.0 * needed.width / photo.width, 1.0 * needed.height / photo.height));
  if (history == History::none) return {.scale = std::max(least, 1.0)};
  if (history == History::shrunk) {
    const double low = std::max(least, 0.4), filter = random.uniform();
    Camera camera{.scale = random.uniform(low, std::max(0.9, low * 1.08)),
                  .interpolation = filter < 0.25  ? Interpolation::bilinear
                                   : filter < 0.5 ? Interpolation::lanczos
                                                  : Interpolation::bicubic,
                  .flip = random.chance(0.5)};
    // Training photos have mostly lost their finest colour to JPEG. A network would take a crisp one for generated.
    if (random.chance(0.5)) camera.noise = draw_sensor_noise(random);
    if (random.chance(0.4)) camera.sharpening = random.uniform(0.2, 1.5);
    return camera;
  }
  const bool compressed = history != History::uncompressed, crisp = history == History::crisp;
  if (least <= 1 && !crisp && random.chance(compressed ? 0.27 : 0.1)) return {};

  // A crisp shot may fall short of what is needed, and show some of its mirror image.
  const double scale = crisp ? std::max(0.6 * least, random.uniform(0.3, 0.65)) : draw_camera_scale(least, random);
  Camera camera{.scale = scale, .flip = random.chance(0.5)};
  const double filter = random.uniform();
  if (filter < 0.4) camera.interpolation = filter < 0.15 ? Interpolation::bilinear : Interpolation::lanczos;
  if (random.chance(0.5)) camera.tone = draw_tone_curve(random);
  if (!crisp && random.chance(compressed ? 0.12 : 0.3)) camera.blur = random.uniform(0.4, 1);
  if (random.chance(compressed ? 0.45 : 0.8)) camera.noise = draw_sensor_noise(random);
  if (!crisp && random.chance(compressed ? 0.2 : 0.6)) {
    camera.demosaicing = static_cast<Demosaicing>(random.integer(0, 2));
    camera.bayer_phase = random.integer(0, 3);
  }
  if (random.chance(crisp ? 0.85 : 0.25)) camera.sharpening = random.uniform(0.3, crisp ? 3 : 1.5);
  if (compressed && random.chance(crisp ? 0.95 : 0.8)) {
    const int quality = random.chance(0.75) ? random.integer(70, 92) : random.integer(60, 98);
    camera.jpeg = draw_tables({.quality = quality, .subsample_chroma = random.chance(0.8)}, 0.1, random);
  }
  return camera;
}

Box Shot::bounds() const {
  return {0, 0, scaled_length(photo_->width(), camera_.scale), scaled_length(photo_->height(), camera_.scale)};
}

template <class Picture>
Picture Shot::frame(const Picture& picture, const Box& box) const {
  const auto unscaled = [&](int position) { return static_cast<int>(std::lround(position / camera_.scale)); };
  const int left = unscaled(box.left), top = unscaled(box.top);
  const int width = std::max(unscaled(box.right()) - left, 1), height = std::max(unscaled(box.bottom()) - top, 1);
  Picture part =
      crop(picture, camera_.flip ? picture.width() - left - width : left, top, width, height, Border::mirror);
  if (width != box.width || height != box.height) part = resize(part, box.width, box.height, camera_.interpolation);
  if (camera_.flip) part = flip_horizontally(part);
  return part;
}

Image Shot::develop(const Box& box, Random& random) const {
  // Starting on the grid gives every part of one shot the same JPEG blocks and Bayer pattern.
  const int grid = camera_.jpeg ? jpeg_grid : 2;
  const int extra_x = box.left & (grid - 1), extra_y = box.top & (grid - 1);
  Image image = frame(*photo_, {box.left - extra_x, box.top - extra_y, box.width + extra_x, box.height + extra_y});
  if (camera_.tone) apply_tone_curve(image, *camera_.tone);
  if (camera_.blur > 0) image = gaussian_blur(image, camera_.blur);
  if (camera_.noise) add_noise(image, *camera_.noise, random);
  if (camera_.demosaicing) image = through_bayer_filter(image, camera_.bayer_phase, *camera_.demosaicing);
  if (camera_.sharpening > 0) sharpen(image, 0.66, camera_.sharpening);
  if (camera_.jpeg) image = jpeg_round_trip(image, *camera_.jpeg);
  return crop(image, extra_x, extra_y, box.width, box.height);
}

GreyImage Shot::frame_mask(const GreyImage& mask, const Box& box) const { return threshold_mask(frame(mask, box)); }

Outline Shot::locate(Outline outline) const {
  if (camera_.flip) {
    for (Point& point : outline) point.x = photo_->width() - point.x;
    std::ranges::reverse(outline);
  }
  return scaled(std::move(outline), camera_.scale);
}

ImageSize Saving::size_before(ImageSize saved) const {
  return {scaled_length(saved.width, 1 / scale) + cut_left, scaled_length(saved.height, 1 / scale) + cut_top};
}

Saving draw_saving(bool keep_size, Random& random) {
  Saving saving;
  if (random.chance(0.15)) {
    const int edit = random.integer(keep_size ? 4 : 0, 5);
    if (edit < 2) {
      saving.cut_left = random.integer(1, 7);
      saving.cut_top = random.integer(0, 7);
    } else if (edit < 4) {
      saving.scale = random.uniform(0.75, 1.2);
    } else if (edit == 4) {
      saving.blur = random.uniform(0.4, 1.2);
    } else {
      saving.noise = draw_sensor_noise(random);
    }
  }
  if (random.chance(0.75)) {
    const double habit = random.uniform();  // many programs default to 75, and editors to the nineties
    const int quality = habit < 0.2 ? 75 : habit < 0.55 ? random.integer(90, 99) : random.integer(70, 100);
    saving.jpeg = draw_tables({quality, random.chance(quality >= 90 ? 0.5 : 0.8)}, 0.4, random);
  }
  return saving;
}

void apply_saving(const Saving& saving, ImageSize saved, Image& image, GreyImage& mask, Random& random) {
  const auto reframed = [&](const auto& picture) {
    return resize(crop(picture, saving.cut_left, saving.cut_top, picture.width() - saving.cut_left,
                       picture.height() - saving.cut_top),
                  saved.width, saved.height);
  };
  if (saved != ImageSize{image.width(), image.height()}) {
    image = reframed(image);
    mask = threshold_mask(reframed(mask));
  }
  if (saving.blur > 0) image = gaussian_blur(image, saving.blur);
  if (saving.noise) add_noise(image, *saving.noise, random);
  if (saving.jpeg) image = jpeg_round_trip(image, *saving.jpeg);
}

}  // namespace forgery::synthesis
