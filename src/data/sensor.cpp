#include <array>
#include <forgery/data/sensor.hpp>
#include <forgery/image/filters.hpp>

#include "pixels.hpp"

namespace forgery::synthesis {
namespace {

/// Drawing a normal number per value would cost more than all the rest of a sample, so runs are copied from here.
struct NoiseTables {
  static constexpr int pixels = 1 << 15;
  static constexpr int longest_run = 256;

  NoiseTables() {
    Random random(0);
    for (float& value : independent) value = random.normal();
    for (std::size_t i = 0; i < shared.size(); ++i) shared[i] = i % 3 == 0 ? random.normal() : shared[i - 1];
  }

  std::vector<float> independent = std::vector<float>(3UL * (pixels + longest_run));
  std::vector<float> shared = independent;
};

using Plane = Raster<std::int16_t, 1>;

/// Green everywhere but in the outermost pixels of `mosaic`, whose pixel (x, y) is green when x + y + `parity` is odd.
Plane interpolate_green(const Plane& mosaic, int parity, bool along_edges) {
  Plane green = mosaic;
  const int width = mosaic.width();
  for (int y = 1; y + 1 < mosaic.height(); ++y) {
    const std::int16_t *above = mosaic.row(y - 1), *here = mosaic.row(y), *below = mosaic.row(y + 1);
    std::int16_t* row = green.row(y);
    for (int x = 2 - ((y + parity) & 1); x + 1 < width; x += 2) {
      const int across = here[x - 1] + here[x + 1], down = above[x] + below[x];
      const int lean = along_edges ? std::abs(above[x] - below[x]) - std::abs(here[x - 1] - here[x + 1]) : 0;
      row[x] = (across + down + ((lean > 0) - (lean < 0)) * (across - down) + 2) >> 2;
    }
  }
  return green;
}

}  // namespace

void add_noise(Image& image, const SensorNoise& noise, Random& random) {
  static const NoiseTables tables;
  const float luma = noise.luma, chroma = noise.chroma, at_black = 1 - noise.slope, per_level = noise.slope / 127.5;
  const std::span<std::uint8_t> values = image.samples();
  for (std::size_t start = 0; start < values.size(); start += 3UL * NoiseTables::longest_run) {
    const float* shared = &tables.shared[3UL * random.integer(0, NoiseTables::pixels)];
    const float* independent = &tables.independent[random.integer(0, 3 * NoiseTables::pixels)];
    const int count = std::min<std::size_t>(3UL * NoiseTables::longest_run, values.size() - start);
    std::uint8_t* run = &values[start];
    for (int i = 0; i < count; ++i) {
      const float value = run[i];
      run[i] = round_level(value + (at_black + per_level * value) * (luma * shared[i] + chroma * independent[i]));
    }
  }
}

Image through_bayer_filter(const Image& image, int phase, Demosaicing method) {
  constexpr int margin = 2;
  const int width = image.width(), height = image.height(), red_x = phase & 1, red_y = phase >> 1;
  const Image padded = crop(image, -margin, -margin, width + 2 * margin, height + 2 * margin, Border::mirror);
  Plane mosaic(padded.width(), padded.height());
  for (int y = 0; y < mosaic.height(); ++y) {
    const std::uint8_t* source = padded.row(y) + ((y ^ red_y) & 1);
    for (int x = 0; x < mosaic.width(); ++x) mosaic.at(x, y) = source[3 * x + ((x ^ red_x) & 1)];
  }
  const Plane green = interpolate_green(mosaic, red_x + red_y, method == Demosaicing::edge_directed);

  // Red and blue are interpolated either as they are, or as their difference from green, which is smoother.
  const std::int16_t guide = method == Demosaicing::bilinear ? 0 : 1;
  for (std::size_t i = 0; i < mosaic.pixel_count(); ++i) mosaic.samples()[i] -= guide * green.samples()[i];
  Image result(width, height);
  std::vector<std::int16_t> column_sums(width + 2);
  for (int y = 0; y < height; ++y) {
    const std::int16_t* green_row = &green.row(y + margin)[margin];
    std::uint8_t* row = result.row(y);
    for (int x = 0; x < width; ++x) row[3 * x + 1] = green_row[x];
    for (const int blue : {0, 1}) {
      const int reach = (y ^ red_y ^ blue) & 1;
      const std::int16_t *above = mosaic.row(y + margin - reach) + 1, *below = mosaic.row(y + margin + reach) + 1;
      std::int16_t* sums = column_sums.data();
      for (int x = 0; x < width + 2; ++x) sums[x] = (above[x] + below[x]) * ((x ^ red_x ^ blue) & 1);
      for (int x = 0; x < width; ++x) {
        row[3 * x + 2 * blue] =
            clamp_level(((sums[x] + 2 * sums[x + 1] + sums[x + 2] + 2) >> 2) + guide * green_row[x]);
      }
    }
  }
  return result;
}

Image without_grain(const Image& image, int radius, float levels) {
  const Image padded =
      crop(image, -radius, -radius, image.width() + 2 * radius, image.height() + 2 * radius, Border::mirror);
  const float falloff = 1 / (3 * levels * levels);
  Image result(image.width(), image.height());
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const Colour own = read_colour(image.row(y) + 3 * x);
      Colour sum{};
      float total = 0;
      for (int down = 0; down <= 2 * radius; ++down) {
        for (int right = 0; right <= 2 * radius; ++right) {
          const Colour other = read_colour(padded.row(y + down) + 3 * (x + right)),
                       squares = (other - own) * (other - own);
          const float weight = std::max(1 - (squares[0] + squares[1] + squares[2]) * falloff, 0.F);
          sum += weight * other;
          total += weight;
        }
      }
      write_colour(sum / total, &result.at(x, y));
    }
  }
  return result;
}

void sharpen(Image& image, double sigma, double amount) {
  const Image blurred = gaussian_blur(image, sigma);
  const std::uint8_t* soft = blurred.samples().data();
  const float gain = amount;
  for (std::uint8_t& value : image.samples()) value = round_level(value + gain * (value - *soft++));
}

void apply_tone_curve(Image& image, const ToneCurve& curve) {
  std::array<std::array<std::uint8_t, 256>, 3> tables{};
  for (int level = 0; level < 256; ++level) {
    const double bent = 255 * (std::pow(level / 255.0, curve.gamma) - curve.black);
    for (int channel = 0; channel < 3; ++channel) tables[channel][level] = round_level(curve.gain[channel] * bent);
  }
  const std::span<std::uint8_t> values = image.samples();
  for (std::size_t i = 0; i < values.size(); i += 3) {
    for (int channel = 0; channel < 3; ++channel) values[i + channel] = tables[channel][values[i + channel]];
    if (curve.saturation == 1) continue;
    const double grey = (values[i] + 2 * values[i + 1] + values[i + 2]) / 4.0;
    for (std::uint8_t& value : values.subspan(i, 3)) value = round_level(grey + curve.saturation * (value - grey));
  }
}

}  // namespace forgery::synthesis
