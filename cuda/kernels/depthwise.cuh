#pragma once

// With 49 multiplications for each value, these are bound by arithmetic rather than by memory. A thread takes four
// channels of a strip of 8 pixels, so each value that it loads serves up to 7 taps, and each weight 8 pixels.

#include "kernels/layer_norm.cuh"

namespace forgery::cuda {

inline constexpr int strip_pixels = 8, window = kernel::depthwise_size, depthwise_lanes = 4;

struct Strip {
  Index row;  ///< The number of the row's first pixel.
  int y, x;
};

/// Strips are numbered downward first, so that those of a block read mostly the same rows.
struct Strips {
  explicit Strips(kernel::Extent map)
      : extent(map),
        down(map.height),
        across(divide_up(map.width, strip_pixels)),
        count(thread_count(Index{map.batch} * map.height * divide_up(map.width, strip_pixels))) {}

  __device__ Strip operator[](unsigned number) const {
    const int y = down.peel(number), x = across.peel(number) * strip_pixels;
    return {(Index{number} * extent.height + y) * extent.width, y, x};
  }

  /// `Count` pixels from `right` of a strip's start on, in the row `below` it, with zeros past the sides.
  template <int Count, int N, class T>
  __device__ __forceinline__ void load_run(Floats<N> (&run)[Count], const T* map, int channels, const Strip& strip,
                                           int below, int right) const {
    const T* row = map + (strip.row + below * extent.width) * channels;
    FORGERY_UNROLLED(i, Count) {
      const int x = strip.x + right + i;
      run[i] = x >= 0 && x < extent.width ? load<N>(row + Index{x} * channels) : splat<N>(0);
    }
  }

  kernel::Extent extent;
  Divisor down, across;
  unsigned count;
};

template <int N, class T>
__device__ __forceinline__ void convolve_strip(Floats<N> (&sums)[strip_pixels], const kernel::Depthwise<T>& k,
                                               const Strips& strips, const Strip& strip, int channel) {
  const int last = min(window / 2, k.extent.height - 1 - strip.y);
  for (int below = -min(window / 2, strip.y); below <= last; ++below) {
    Floats<N> run[strip_pixels + window - 1];
    strips.load_run(run, k.in + channel, k.channels, strip, below, -window / 2);
    FORGERY_UNROLLED(right, window) {
      const int tap = (below + window / 2) * window + right;
      const Floats<N> weight = load<N>(k.weight + (k.flipped ? window * window - 1 - tap : tap) * k.channels + channel);
      FORGERY_UNROLLED(p, strip_pixels) { FORGERY_UNROLLED(i, N) sums[p][i] += run[p + right][i] * weight[i]; }
    }
  }
}

/// A block has all channels of its strips, so layer norm can follow from shared memory.
template <int N, class T>
void depthwise(Gpu& gpu, const kernel::Depthwise<T>& k) {
  const Strips strips(k.extent);
  const int vector_count = k.channels / N, block_strips = std::max(1, block_threads / vector_count);
  const Divisor vectors(vector_count);
  const Team team(divide_up(vector_count, 2));
  const int shared_count = k.norm_weight ? block_strips * strip_pixels * k.channels : 0;
  T* const unnormalized = k.norm_weight ? k.before_norm : k.out;
  launch_blocks(gpu, divide_up(strips.count, block_strips), shared_count, [=] __device__() {
    const unsigned first = blockIdx.x * block_strips,
                   own_strips = min(strips.count - first, static_cast<unsigned>(block_strips));
    for (unsigned item = threadIdx.x; item < own_strips * vector_count; item += block_threads) {
      unsigned number = item;
      const int channel = vectors.peel(number) * N;
      const Strip strip = strips[first + number];
      const Floats<N> bias = load_or<N>(k.bias, channel, 0);
      Floats<N> sums[strip_pixels];
      FORGERY_UNROLLED(p, strip_pixels) sums[p] = bias;
      convolve_strip(sums, k, strips, strip, channel);
      FORGERY_UNROLLED(p, strip_pixels) {
        if (strip.x + p >= k.extent.width) continue;
        const Index at = (strip.row + strip.x + p) * k.channels + channel;
        const Floats<N> addend = load_or<N>(k.addend, at, 0);
        FORGERY_UNROLLED(i, N) sums[p][i] += addend[i];
        if (unnormalized != nullptr) store(unnormalized + at, sums[p]);
        if (k.norm_weight != nullptr)
          store(shared_floats() + (number * strip_pixels + p) * k.channels + channel, sums[p]);
      }
    }
    if (k.norm_weight == nullptr) return;
    __syncthreads();
    for (unsigned done = 0; done < own_strips * strip_pixels; done += block_threads >> team.shift) {
      const unsigned pixel = done + (threadIdx.x >> team.shift);
      const Strip strip = strips[first + pixel / strip_pixels];
      const int x = strip.x + static_cast<int>(pixel % strip_pixels);
      const int channels = pixel < own_strips * strip_pixels && x < k.extent.width ? k.channels : 0;
      normalize_pixel<N>(team, shared_floats() + pixel * channels, channels, k.norm_weight, k.norm_bias,
                         k.out + (strip.row + x) * channels);
    }
  });
}

template <class T>
void run(Gpu& gpu, const kernel::Depthwise<T>& k) {
  if (k.norm_weight && k.channels * strip_pixels > max_shared_floats) {
    const Index pixels = Index{k.extent.batch} * k.extent.height * k.extent.width;
    const Scratch<T> scratch(gpu, k.before_norm ? 0 : pixels * k.channels);
    kernel::Depthwise<T> plain = k;
    plain.norm_weight = nullptr;
    plain.out = k.before_norm ? k.before_norm : scratch.data();
    run(gpu, plain);
    return run(gpu, kernel::LayerNorm<T>{pixels, k.channels, plain.out, k.norm_weight, k.norm_bias, k.out});
  }
  const bool whole = fits<depthwise_lanes>(k.channels, k.in, k.weight, k.bias, k.addend, k.norm_weight, k.norm_bias,
                                           k.before_norm, k.out);
  whole ? depthwise<depthwise_lanes>(gpu, k) : depthwise<1>(gpu, k);
}

/// A reduction over strips, with one group for each row of taps.
template <int N, class T>
void depthwise_weight_gradient(Gpu& gpu, const kernel::DepthwiseWeightGradient<T>& k) {
  const Strips strips(k.extent);
  const auto visit = [=] __device__(int tap_row, unsigned number, int channel, Floats<N>* results) {
    const Strip strip = strips[number];
    const int below = tap_row - window / 2;
    if (strip.y + below < 0 || strip.y + below >= k.extent.height) return;
    Floats<N> run[strip_pixels + window - 1], gradient[strip_pixels];
    strips.load_run(run, k.in + channel, k.channels, strip, below, -window / 2);
    strips.load_run(gradient, k.gradient + channel, k.channels, strip, 0, 0);
    FORGERY_UNROLLED(right, window) {
      FORGERY_UNROLLED(p, strip_pixels) {
        FORGERY_UNROLLED(i, N) results[right][i] += run[p + right][i] * gradient[p][i];
      }
    }
  };
  reduce_columns<N, window>(gpu, {window, strips.count, k.channels}, {.first = k.weight_gradient, .add = true}, visit);
}

template <class T>
void run(Gpu& gpu, const kernel::DepthwiseWeightGradient<T>& k) {
  const bool whole = fits<depthwise_lanes>(k.channels, k.in, k.gradient);
  whole ? depthwise_weight_gradient<depthwise_lanes>(gpu, k) : depthwise_weight_gradient<1>(gpu, k);
}

}  // namespace forgery::cuda
