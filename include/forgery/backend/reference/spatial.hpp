#pragma once

#include <forgery/backend/reference/elementwise.hpp>

namespace forgery::reference {

inline Index pixel_count(kernel::Extent extent) { return Index{extent.batch} * extent.height * extent.width; }

inline Index pixel_index(kernel::Extent extent, int image, int y, int x) {
  return (Index{image} * extent.height + y) * extent.width + x;
}

inline bool inside(kernel::Extent extent, int y, int x) {
  return y >= 0 && y < extent.height && x >= 0 && x < extent.width;
}

/// Calls `visit(image, y, x)`.
template <class Visit>
void for_each_pixel(kernel::Extent extent, Visit&& visit) {
  for (int image = 0; image < extent.batch; ++image) {
    for (int y = 0; y < extent.height; ++y) {
      for (int x = 0; x < extent.width; ++x) visit(image, y, x);
    }
  }
}

/// Calls `visit(window, tap, pixel)` for each tap of each window that falls inside the map.
template <class Visit>
void for_each_tap(kernel::Extent map, kernel::Extent windows, int size, int stride, int padding, Visit&& visit) {
  for_each_pixel(windows, [&](int image, int y, int x) {
    for (int tap = 0; tap < size * size; ++tap) {
      const int row = y * stride + tap / size - padding, column = x * stride + tap % size - padding;
      if (inside(map, row, column)) visit(pixel_index(windows, image, y, x), tap, pixel_index(map, image, row, column));
    }
  });
}

/// The same for windows centred on every pixel.
template <class Visit>
void for_each_tap(kernel::Extent map, int size, Visit&& visit) {
  for_each_tap(map, map, size, 1, size / 2, visit);
}

/// A linear map between runs of channels, given link by link, or its transpose.
template <class In>
class LinearMap {
public:
  LinearMap(const In* in, Index from_runs, Index to_runs, int channels, bool transposed)
      : in_(in), sums_((transposed ? from_runs : to_runs) * channels), channels_(channels), transposed_(transposed) {}

  void link(Index from, Index to, double weight) {
    if (transposed_) std::swap(from, to);
    for (int c = 0; c < channels_; ++c) sums_[to * channels_ + c] += weight * get(in_, from * channels_ + c);
  }

  template <class Out, class Finish>
  void write(Out* out, Finish&& finish) const {
    for (Index i = 0; i < std::ssize(sums_); ++i) put(out, i, finish(sums_[i], i));
  }

private:
  const In* in_;
  std::vector<double> sums_;
  int channels_;
  bool transposed_;
};

template <class T>
void run(const kernel::Unfold<T>& k) {
  const int taps = k.size * k.size;
  LinearMap map(k.in, pixel_count(k.map), pixel_count(k.windows) * taps, k.channels, k.transposed);
  for_each_tap(k.map, k.windows, k.size, k.stride, k.padding,
               [&](Index window, int tap, Index pixel) { map.link(pixel, window * taps + tap, 1); });
  map.write(k.out, [](double sum, Index) { return sum; });
}

template <class T>
void run(const kernel::Resample<T>& k) {
  const int taps = k.spread * k.spread;
  LinearMap map(k.in, pixel_count(k.from) * taps, pixel_count(k.to), k.channels, k.transposed);
  for_each_tap(k.to, k.spread, [&](Index window, int tap, Index pixel) {
    const auto image = static_cast<int>(pixel / k.to.width / k.to.height);
    const auto rows = footprint<double>(k.mode, pixel / k.to.width % k.to.height, k.from.height, k.to.height);
    const auto columns = footprint<double>(k.mode, pixel % k.to.width, k.from.width, k.to.width);
    for (int i = 0; i < rows.count; ++i) {
      for (int j = 0; j < columns.count; ++j) {
        map.link(
            pixel_index(k.from, image, rows.first + i, columns.first + j) * taps + tap, window,
            (i == 0 ? rows.first_weight : rows.other_weight) * (j == 0 ? columns.first_weight : columns.other_weight));
      }
    }
  });
  map.write(k.out, [&](double sum, Index i) { return sum + get(k.addend, i); });
}

template <class T>
void run(const kernel::FixedFilter<T>& k) {
  LinearMap map(k.in, pixel_count(k.extent), pixel_count(k.extent), k.channels, k.transposed);
  for_each_pixel(k.extent, [&](int image, int y, int x) {
    for (int tap = 0; tap < k.tap_count; ++tap) {
      const int row = std::clamp(y + k.taps[tap].down, 0, k.extent.height - 1);
      const int column = std::clamp(x + k.taps[tap].right, 0, k.extent.width - 1);
      map.link(pixel_index(k.extent, image, row, column), pixel_index(k.extent, image, y, x), k.taps[tap].weight);
    }
  });
  map.write(k.out, [&](double sum, Index) { return respond<Math, double>(k.response, sum, k.limit); });
}

}  // namespace forgery::reference
