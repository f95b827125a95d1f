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
