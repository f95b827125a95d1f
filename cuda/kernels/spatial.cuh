#pragma once

// Each thread gathers one vector of the output, in the transposed direction too, so nothing needs an atomic sum.

#include "kernels/values.cuh"

namespace forgery::cuda {

struct Place {
  int image, y, x, tap_y, tap_x, channel;
};

/// The vectors of a map whose pixels hold [size, size, channels] values.
template <int N>
struct Places {
  Places(kernel::Extent extent, int size, int channels)
      : vectors(channels / N),
        taps(size),
        width(extent.width),
        height(extent.height),
        count(Index{extent.batch} * extent.height * extent.width * size * size * channels / N) {}

  __device__ Place operator[](unsigned i) const {
    const int channel = vectors.peel(i) * N, tap_x = taps.peel(i), tap_y = taps.peel(i);
    const int x = width.peel(i), y = height.peel(i);
    return {static_cast<int>(i), y, x, tap_y, tap_x, channel};
  }

  Divisor vectors, taps, width, height;
  Index count;
};

__device__ inline Index pixel_at(const kernel::Extent& extent, int image, int y, int x) {
  return (image * extent.height + y) * extent.width + x;  // below 2^31, as extent_of() has checked
}

template <int N, class T>
void unfold(Gpu& gpu, const kernel::Unfold<T>& k) {
  const Places<N> places(k.windows, k.size, k.channels);
  launch_each(gpu, places.count, [=] __device__(unsigned i) {
    const Place p = places[i];
    const int y = p.y * k.stride + p.tap_y - k.padding, x = p.x * k.stride + p.tap_x - k.padding;
    const bool inside = y >= 0 && y < k.map.height && x >= 0 && x < k.map.width;
    store(k.out + Index{i} * N,
          inside ? load<N>(k.in + pixel_at(k.map, p.image, y, x) * k.channels + p.channel) : splat<N>(0));
  });
}

template <int N, class T>
void fold(Gpu& gpu, const kernel::Unfold<T>& k) {
  const Places<N> places(k.map, 1, k.channels);
  const Divisor stride(k.stride);
  launch_each(gpu, places.count, [=] __device__(unsigned i) {
    const Place p = places[i];
    unsigned last_y = p.y + k.padding, last_x = p.x + k.padding;  // become the last windows that could hold the pixel
    const int first_tap_y = stride.peel(last_y), first_tap_x = stride.peel(last_x);
    Floats<N> sums = splat<N>(0);
    for (int y = last_y, tap_y = first_tap_y; y >= 0 && tap_y < k.size; --y, tap_y += k.stride) {
      for (int x = last_x, tap_x = first_tap_x; x >= 0 && tap_x < k.size; --x, tap_x += k.stride) {
        if (y >= k.windows.height || x >= k.windows.width) continue;
        const Index tap = (pixel_at(k.windows, p.image, y, x) * k.size + tap_y) * k.size + tap_x;
        const Floats<N> values = load<N>(k.in + tap * k.channels + p.channel);
        FORGERY_UNROLLED(j, N) sums[j] += values[j];
      }
    }
    store(k.out + Index{i} * N, sums);
  });
}

template <class T>
void run(Gpu& gpu, const kernel::Unfold<T>& k) {
  if (fits<wide<T>>(k.channels, k.in, k.out)) return k.transposed ? fold<wide<T>>(gpu, k) : unfold<wide<T>>(gpu, k);
  k.transposed ? fold<1>(gpu, k) : unfold<1>(gpu, k);
}

template <int N, class T>
void resample(Gpu& gpu, const kernel::Resample<T>& k) {
  const cpu::AxisTerms rows = gpu.axis_terms(k.mode, k.from.height, k.to.height, k.spread, k.transposed);
  const cpu::AxisTerms columns = gpu.axis_terms(k.mode, k.from.width, k.to.width, k.spread, k.transposed);
  const kernel::Extent in = k.transposed ? k.to : k.from;
  const int in_size = k.transposed ? 1 : k.spread, out_size = k.transposed ? k.spread : 1;
  const int tap_row_values = in_size * k.channels, pixel_values = in_size * tap_row_values;
  const Places<N> places(k.transposed ? k.from : k.to, out_size, k.channels);
  launch_each(gpu, places.count, [=] __device__(unsigned i) {
    const Place p = places[i];
    const int y = p.y * out_size + p.tap_y, x = p.x * out_size + p.tap_x;
    const int end_row = rows.starts[y + 1], first_column = columns.starts[x], end_column = columns.starts[x + 1];
    Floats<N> sums = load_or<N>(k.addend, Index{i} * N, 0);
    for (int r = rows.starts[y]; r < end_row; ++r) {
      const cpu::Term row = rows.terms[r];
      const T* line =
          k.in + pixel_at(in, p.image, row.position, 0) * pixel_values + row.tap * tap_row_values + p.channel;
      for (int c = first_column; c < end_column; ++c) {
        const cpu::Term column = columns.terms[c];
        const Floats<N> values = load<N>(line + Index{column.position} * pixel_values + column.tap * k.channels);
        FORGERY_UNROLLED(j, N) sums[j] += row.weight * column.weight * values[j];
      }
    }
    store(k.out + Index{i} * N, sums);
  });
}

template <class T>
void run(Gpu& gpu, const kernel::Resample<T>& k) {
  fits<wide<T>>(k.channels, k.in, k.addend, k.out) ? resample<wide<T>>(gpu, k) : resample<1>(gpu, k);
}

/// The positions from `first` to `last` that a filter's tap links with one position.
struct Span {
  int first, last;
};

__device__ inline Span linked_span(int position, int offset, int length, bool transposed) {
  if (!transposed) {
    const int read = min(max(position + offset, 0), length - 1);
    return {read, read};
  }
  // A border pixel also stood in for everything past it.
  return {position == 0 ? 0 : max(position - offset, 0),
          position == length - 1 ? position : min(position - offset, length - 1)};
}

/// Images have three channels, so a thread takes one value. A warp's loads are still adjacent.
template <bool Transposed, class T>
void fixed_filter(Gpu& gpu, const kernel::FixedFilter<T>& k) {
  const Places<1> places(k.extent, 1, k.channels);
  launch_each(gpu, places.count, [=] __device__(unsigned i) {
    const Place p = places[i];
    float sum = 0;
    for (int tap = 0; tap < k.tap_count; ++tap) {
      const Span rows = linked_span(p.y, k.taps[tap].down, k.extent.height, Transposed);
      const Span columns = linked_span(p.x, k.taps[tap].right, k.extent.width, Transposed);
      for (int y = rows.first; y <= rows.last; ++y) {
        for (int x = columns.first; x <= columns.last; ++x) {
          sum += k.taps[tap].weight * k.in[pixel_at(k.extent, p.image, y, x) * k.channels + p.channel];
        }
      }
    }
    k.out[i] = T(respond<Math>(k.response, sum, k.limit));
  });
}

template <class T>
void run(Gpu& gpu, const kernel::FixedFilter<T>& k) {
  k.transposed ? fixed_filter<true>(gpu, k) : fixed_filter<false>(gpu, k);
}

}  // namespace forgery::cuda
