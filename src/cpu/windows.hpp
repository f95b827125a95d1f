#pragma once

// Kernels over small windows of maps with few channels. They treat a row as one flat run, so lanes stay full.

#include "cpu/math.hpp"

namespace forgery::cpu {
namespace {

FORGERY_INLINE int clamped(int value, int low, int high) { return smaller(larger(value, low), high); }

template <class T>
void unfold_row(const kernel::Unfold<T> k, Index image, int y) {
  const Index run = k.size * k.channels, length = Index{k.map.width} * k.channels;
  for (int tap = 0; tap < k.size; ++tap) {
    const int row = y * k.stride - k.padding + tap;
    const bool inside = row >= 0 && row < k.map.height;
    const T* from = k.in + (image * k.map.height + (inside ? row : 0)) * length;
    T* to = k.out + ((image * k.windows.height + y) * k.windows.width * k.size + tap) * run;
    for (Index x = 0, left = -k.padding * k.channels; x < k.windows.width;
         ++x, left += k.stride * k.channels, to += k.size * run) {
      if (inside && left >= 0 && left + run <= length) [[likely]] {
        read_ahead(from + left, run);
        constexpr Index line = 64 / sizeof(T);
        Index i = 0;
        for (; i + line <= run; i += line) __builtin_memcpy(static_cast<void*>(to + i), from + left + i, 64);
        copy_line(to + i, from + left + i, run % line * sizeof(T), run % line * sizeof(T));
      } else {
        for (Index i = 0; i < run; ++i) to[i] = inside && left + i >= 0 && left + i < length ? from[left + i] : T{};
      }
    }
  }
}

template <class T>
void fold_row(const kernel::Unfold<T> k, Index image, int y) {
  const int run = k.size * k.channels;
  const Index length = Index{k.map.width + 2 * k.padding} * k.channels;
  float* sums = scratch<float>(Scratch::sums, length);
  __builtin_memset(sums, 0, length * sizeof(float));
  for (int tap = (y + k.padding) % k.stride; tap < smaller(k.size, y + k.padding + 1); tap += k.stride) {
    const int row = (y + k.padding - tap) / k.stride;
    for (int x = 0; row < k.windows.height && x < k.windows.width; ++x) {
      const T* from = k.in + (((image * k.windows.height + row) * k.windows.width + x) * k.size + tap) * run;
      float* to = sums + Index{x} * k.stride * k.channels;
      for (int i = 0; i < run; i += lanes) store(to + i, load(to + i, run - i) + load(from + i, run - i), run - i);
    }
  }
  const Index count = Index{k.map.width} * k.channels;
  for (Index i = 0; i < count; i += lanes) {
    store(k.out + (image * k.map.height + y) * count + i, load(sums + k.padding * k.channels + i, count - i),
          count - i);
  }
}

template <class T>
void run(Backend& backend, const kernel::Unfold<T>& k) {
  const int rows = k.transposed ? k.map.height : k.windows.height;
  const Runs runs(Index{k.map.batch} * rows, Index{k.map.width} * k.channels * k.size);
  parallel_for(backend, runs, [&](Index first, Index end) {
    for (Index i = first; i < end; ++i)
      (k.transposed ? fold_row<T> : unfold_row<T>)(k, i / rows, static_cast<int>(i % rows));
  });
}

/// `reach` is how far the taps go sideways.
template <class T>
void filter_row(const kernel::FixedFilter<T>& k, int reach, Index image, int y) {
  const int width = k.extent.width, channels = k.channels, taps = k.tap_count;
  const Index length = Index{width} * channels;
  const float* rows[kernel::max_taps];
  for (int tap = 0; tap < taps; ++tap) {
    rows[tap] = k.in + (image * k.extent.height + clamped(y + k.taps[tap].down, 0, k.extent.height - 1)) * length;
  }
  T* out = k.out + (image * k.extent.height + y) * length;
  const auto finish = [&](Index i, Vec sum, Index count) {
    store(out + i, respond<Math<T>>(k.response, sum, splat(k.limit)), count);
  };
  // Four vectors at a time hide the latency of the sums; the last step backs up rather than run short.
  constexpr int step = 4 * lanes;
  const Index inner_first = Index{reach} * channels, inner_end = length - inner_first;
  const bool has_inner = inner_end - inner_first >= step;
  for (Index next = inner_first; has_inner && next < inner_end; next += step) {
    const Index i = smaller(next, inner_end - step);
    Vec sums[4] = {};
    for (int tap = 0; tap < taps; ++tap) {
      const float* from = rows[tap] + i + k.taps[tap].right * channels;
      for (int v = 0; v < 4; ++v) sums[v] += load(from + v * lanes) * k.taps[tap].weight;
    }
    for (int v = 0; v < 4; ++v) finish(i + v * lanes, sums[v], lanes);
  }
  for (int x = 0; x < width; ++x) {
    if (has_inner && x == reach) x = width - reach;
    for (int c = 0; x < width && c < channels; c += lanes) {
      Vec sum{};
      for (int tap = 0; tap < taps; ++tap) {
        const Index column = clamped(x + k.taps[tap].right, 0, width - 1);
        sum += load(rows[tap] + column * channels + c, channels - c) * k.taps[tap].weight;
      }
      finish(Index{x} * channels + c, sum, channels - c);
    }
  }
}

/// Sums into a row with margins, and then folds the margins onto the border pixels that stood for them.
template <class T>
void filter_row_transposed(const kernel::FixedFilter<T>& k, int reach, Index image, int y) {
  const int height = k.extent.height, channels = k.channels;
  const Index length = Index{k.extent.width} * channels, margin = Index{reach} * channels;
  float* sums = scratch<float>(Scratch::sums, length + 2 * margin);
  __builtin_memset(sums, 0, (length + 2 * margin) * sizeof(float));
  sums += margin;
  for (int tap = 0; tap < k.tap_count; ++tap) {
    const int row = y - k.taps[tap].down;
    const int first = y == 0 ? 0 : larger(row, 0), last = y == height - 1 ? height - 1 : smaller(row, height - 1);
    float* to = sums + k.taps[tap].right * channels;
    for (int source = first; source <= last; ++source) {
      const float* from = k.in + (image * height + source) * length;
      for (Index i = 0; i < length; i += lanes) {
        store(to + i, load(to + i, length - i) + load(from + i, length - i) * k.taps[tap].weight, length - i);
      }
    }
  }
  for (Index i = 0; i < margin; ++i) {
    sums[i % channels] += sums[i - margin];
    sums[length - channels + i % channels] += sums[length + i];
  }
  for (Index i = 0; i < length; i += lanes)
    store(k.out + (image * height + y) * length + i, load(sums + i, length - i), length - i);
}

template <class T>
void run(Backend& backend, const kernel::FixedFilter<T>& k) {
  int reach = 0;
  for (int tap = 0; tap < k.tap_count; ++tap) reach = larger(reach, larger(k.taps[tap].right, -k.taps[tap].right));
  const int rows = k.extent.height;
  parallel_for(
      backend, Runs(Index{k.extent.batch} * rows, Index{k.extent.width} * k.channels), [&](Index first, Index end) {
        for (Index i = first; i < end; ++i) {
          (k.transposed ? filter_row_transposed<T> : filter_row<T>)(k, reach, i / rows, static_cast<int>(i % rows));
        }
      });
}

}  // namespace
}  // namespace forgery::cpu
