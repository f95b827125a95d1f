#include <forgery/data/blending.hpp>

#include "pixels.hpp"

namespace forgery::synthesis {
namespace {

/// Colours that are given at some pixels, and to be found at the others.
struct Membrane {
  Membrane(int width, int height) : given(width, height), colours(given.pixel_count()) {}
  Colour& at(int x, int y) { return colours[static_cast<std::size_t>(y) * given.width() + x]; }

  GreyImage given;
  std::vector<Colour> colours;
};

Membrane halved(Membrane& fine) {
  const int width = fine.given.width(), height = fine.given.height();
  Membrane coarse((width + 1) / 2, (height + 1) / 2);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (fine.given.at(x, y) == 0) continue;
      Colour& mean = coarse.at(x / 2, y / 2);
      mean += (fine.at(x, y) - mean) / static_cast<float>(++coarse.given.at(x / 2, y / 2));
    }
  }
  return coarse;
}

/// Makes each free pixel the mean of its four neighbours, starting from the answer at half the size.
void relax(Membrane& membrane, int sweeps) {
  const int width = membrane.given.width(), height = membrane.given.height();
  if (width == 1 && height == 1) return;
  Membrane coarse = halved(membrane);
  relax(coarse, std::min(2 * sweeps, 32));
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      if (membrane.given.at(x, y) == 0) membrane.at(x, y) = coarse.at(x / 2, y / 2);
    }
  }
  for (int sweep = 0; sweep < 2 * sweeps; ++sweep) {  // the squares of a chessboard in turn
    for (int y = 0; y < height; ++y) {
      const std::uint8_t* given = membrane.given.row(y);
      const Colour *above = &membrane.at(0, std::max(y - 1, 0)), *below = &membrane.at(0, std::min(y + 1, height - 1));
      Colour* row = &membrane.at(0, y);
      for (int x = (y + sweep) & 1; x < width; x += 2) {
        if (given[x] != 0) continue;
        row[x] = (above[x] + below[x] + row[std::max(x - 1, 0)] + row[std::min(x + 1, width - 1)]) * 0.25F;
      }
    }
  }
}

}  // namespace

Image blend(const Image& background, const Image& content, const GreyImage& opacity) {
  Image result = background;
  std::uint8_t* under = result.samples().data();
  const std::uint8_t* over = content.samples().data();
  for (const int weight : opacity.samples()) {
    for (int channel = 0; weight != 0 && channel < 3; ++channel) {
      under[channel] = (over[channel] * weight + under[channel] * (255 - weight) + 127) / 255;
    }
    under += 3;
    over += 3;
  }
  return result;
}

void match_colour(Image& content, const Image& background, const GreyImage& region, double strength) {
  const std::span<std::uint8_t> values = content.samples();
  for (std::size_t channel = 0; channel < 3; ++channel) {
    std::int64_t difference = 0, count = 0;
    for (std::size_t i = 0; i < region.pixel_count(); ++i) {
      if (region.samples()[i] == 0) continue;
      difference += background.samples()[3 * i + channel] - values[3 * i + channel];
      ++count;
    }
    const int shift = count == 0 ? 0 : std::lround(strength * difference / count);
    for (std::size_t i = channel; i < values.size(); i += 3) values[i] = clamp_level(values[i] + shift);
  }
}

void match_seam(Image& content, const Image& background, const GreyImage& region) {
  Membrane difference(region.width(), region.height());
  std::uint8_t* pixels = content.samples().data();
  for (std::size_t i = 0; i < region.pixel_count(); ++i) {
    if (region.samples()[i] != 0) continue;
    difference.given.samples()[i] = 1;
    difference.colours[i] = read_colour(&background.samples()[3 * i]) - read_colour(pixels + 3 * i);
  }
  relax(difference, 4);
  for (std::size_t i = 0; i < region.pixel_count(); ++i) {
    write_colour(read_colour(pixels + 3 * i) + difference.colours[i], pixels + 3 * i);
  }
}

}  // namespace forgery::synthesis
