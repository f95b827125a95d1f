#include "detector/overview.hpp"

#include <algorithm>
#include <forgery/backend/formulas.hpp>
#include <forgery/image/view.hpp>

namespace forgery {

int overview_factor(const ImageView& image, int overview_size) {
  const int side = std::max(image.width, image.height);
  return overview_size > 0 && side > 2 * overview_size ? (side - 1) / overview_size + 1 : 1;
}

Image shrink(const ImageView& image, int factor) {
  Image small((image.width - 1) / factor + 1, (image.height - 1) / factor + 1);
  std::vector<std::uint32_t> columns(static_cast<std::size_t>(image.width) * Image::channels);
  for (int y = 0; y < small.height(); ++y) {
    const int rows = std::min(factor, image.height - y * factor);
    std::ranges::fill(columns, 0);
    for (int row = 0; row < rows; ++row) {
      const Image line = crop(image, 0, y * factor + row, image.width, 1);
      std::ranges::transform(columns, line.samples(), columns.begin(), std::plus());
    }
    for (int i = 0; i < small.width() * Image::channels; ++i) {
      const Index left = Index{i / Image::channels} * factor, width = std::min<Index>(factor, image.width - left);
      Index sum = 0;
      for (Index x = left; x < left + width; ++x) sum += columns[x * Image::channels + i % Image::channels];
      small.row(y)[i] = (sum + width * rows / 2) / (width * rows);
    }
  }
  return small;
}

std::vector<float> confirmed_regions(const ProbabilityMap& map, const std::vector<float>& overview, int pitch,
                                     int factor) {
  constexpr double least_marked_share = 0.1;
  const int width = (map.width() - 1) / factor + 1, height = (map.height() - 1) / factor + 1;
  std::vector<float> kept(overview.size());
  std::vector<bool> seen(overview.size());
  const auto for_each_neighbour = [&](int cell, auto&& visit) {
    for (int y = std::max(cell / pitch - 1, 0); y < std::min(cell / pitch + 2, height); ++y) {
      for (int x = std::max(cell % pitch - 1, 0); x < std::min(cell % pitch + 2, width); ++x) visit(y * pitch + x);
    }
  };
  for (int seed = 0; seed < pitch * height; ++seed) {
    if (seed % pitch >= width) continue;
    std::vector<int> region;
    const auto join = [&](int cell) {
      if (seen[cell] || overview[cell] < 0.5F) return;
      seen[cell] = true;
      region.push_back(cell);
    };
    join(seed);
    for (std::size_t done = 0; done < region.size();) for_each_neighbour(region[done++], join);
    // Unsure which side of a seam is the forged one, the network can mark both.
    if (2 * std::ssize(region) > std::ptrdiff_t{width} * height) continue;
    const auto marked = std::ranges::count_if(region, [&](int cell) {
      return map.at(std::min(cell % pitch * factor + factor / 2, map.width() - 1),
                    std::min(cell / pitch * factor + factor / 2, map.height() - 1)) >= 0.5F;
    });
    if (marked < least_marked_share * std::ssize(region)) continue;
    // With the neighbours, so that the enlarged border stays where it was.
    for (const int cell : region) for_each_neighbour(cell, [&](int near) { kept[near] = overview[near]; });
  }
  return kept;
}

void raise_to_overview(ProbabilityMap& map, const std::vector<float>& overview, int pitch, int factor) {
  const Index height = std::ssize(overview) / pitch;
  std::vector<Footprint<float>> columns(map.width());
  for (int x = 0; x < map.width(); ++x)
    columns[x] = footprint<float>(Resampling::bilinear, x, pitch, Index{pitch} * factor);
  const auto blend = [](const Footprint<float>& reads, const float* values, Index stride) {
    return reads.first_weight * values[reads.first * stride] +
           reads.other_weight * values[(reads.first + reads.count - 1) * stride];
  };
  std::vector<float> line(pitch);
  for (int y = 0; y < map.height(); ++y) {
    const auto rows = footprint<float>(Resampling::bilinear, y, height, height * factor);
    for (int x = 0; x < pitch; ++x) line[x] = std::min(blend(rows, &overview[x], pitch), 1.F);
    float* out = map.row(y);
    for (int x = 0; x < map.width(); ++x) out[x] = std::clamp(blend(columns[x], line.data(), 1), out[x], 1.F);
  }
}

}  // namespace forgery
