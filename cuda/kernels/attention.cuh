#pragma once

// External attention is bound by its wide map of slots if that is stored, so each step computes the logits anew.
// A thread takes a quad of pixels and S slots at a time, so that each value that it loads serves several products.

#include "kernels/columns.cuh"

namespace forgery::cuda {

inline constexpr int quad_pixels = 4;

/// Up to four pixels of one image, which count through the batch.
struct Quad {
  template <class T>
  __device__ Quad(const kernel::ExternalAttention<T>& k, int image, unsigned number)
      : first(image * k.pixels + Index{number} * quad_pixels),
        count(static_cast<int>(min(Index{quad_pixels}, (image + 1) * k.pixels - first))) {}

  /// The last pixel stands in for those that are missing.
  __device__ Index operator[](int p) const { return first + min(p, count - 1); }

  Index first;
  int count;
};

template <int S, class T>
__device__ __forceinline__ void slot_logits(Floats<S> (&logits)[quad_pixels], const kernel::ExternalAttention<T>& k,
                                            const Quad& quad, int slot) {
  FORGERY_UNROLLED(p, quad_pixels) logits[p] = splat<S>(0);
  for (int c = 0; c < k.channels; c += S) {
    Floats<S> x[quad_pixels];
    FORGERY_UNROLLED(p, quad_pixels) x[p] = load<S>(k.in + quad[p] * k.channels + c);
    FORGERY_UNROLLED(i, S) {
      const Floats<S> keys = load<S>(k.keys + (c + i) * k.slots + slot);
      FORGERY_UNROLLED(p, quad_pixels) { FORGERY_UNROLLED(s, S) logits[p][s] += x[p][i] * keys[s]; }
    }
  }
}

/// A thread takes N channels.
template <int N, int S, class T>
void read_slots(Gpu& gpu, const kernel::ExternalAttention<T>& k, const float* tops, const float* totals) {
  const Index quad_count = divide_up(k.pixels, quad_pixels);
  const Divisor vectors(k.channels / N), quads(quad_count);
  launch_blocks(gpu, divide_up(k.batch * quad_count * (k.channels / N), block_threads), 0, [=] __device__() {
    unsigned image = blockIdx.x * block_threads + threadIdx.x;
    const int channel = vectors.peel(image) * N, number = quads.peel(image);
    if (image >= k.batch) return;
    const Quad quad(k, image, number);
    Floats<N> read[quad_pixels]{};
    Floats<quad_pixels> sums = splat<quad_pixels>(static_cast<float>(kernel::attention_epsilon));
    for (int slot = 0; slot < k.slots; slot += S) {
      Floats<S> logits[quad_pixels];
      slot_logits(logits, k, quad, slot);
      const Floats<S> top = load<S>(tops + Index{image} * k.slots + slot),
                      total = load<S>(totals + Index{image} * k.slots + slot);
      FORGERY_UNROLLED(s, S) {
        const Floats<N> values = load<N>(k.values + (slot + s) * k.channels + channel);
        const float share = 1 / total[s];
        FORGERY_UNROLLED(p, quad_pixels) {
          const float attention = expf(logits[p][s] - top[s]) * share;
          FORGERY_UNROLLED(i, N) read[p][i] += attention * values[i];
          sums[p] += attention;
        }
      }
    }
    FORGERY_UNROLLED(p, quad_pixels) {
      Floats<N> x = load<N>(k.in + quad[p] * k.channels + channel);
      const float share = 1 / sums[p];
      FORGERY_UNROLLED(i, N) x[i] += read[p][i] * share;
      if (p < quad.count) store(k.out + quad[p] * k.channels + channel, x);
    }
  });
}

template <int N, int S, class T>
void external_attention(Gpu& gpu, const kernel::ExternalAttention<T>& k) {
  const Columns shape{k.batch, divide_up(k.pixels, quad_pixels), k.slots};
  const Scratch<float> scratch(gpu, 2 * k.batch * k.slots);
  float* const tops = scratch.data();
  float* const totals = tops + k.batch * k.slots;
  reduce_columns<S, 1, Maximum>(gpu, shape, {tops},
                                [=] __device__(int image, unsigned number, int slot, Floats<S>* top) {
                                  Floats<S> logits[quad_pixels];
                                  slot_logits(logits, k, Quad(k, image, number), slot);
                                  FORGERY_UNROLLED(p, quad_pixels) {
                                    FORGERY_UNROLLED(s, S) top[0][s] = fmaxf(top[0][s], logits[p][s]);
                                  }
                                });
  reduce_columns<S, 1>(gpu, shape, {totals}, [=] __device__(int image, unsigned number, int slot, Floats<S>* total) {
    const Quad quad(k, image, number);
    Floats<S> logits[quad_pixels];
    slot_logits(logits, k, quad, slot);
    const Floats<S> top = load<S>(tops + image * k.slots + slot);
    FORGERY_UNROLLED(p, quad_pixels) {
      FORGERY_UNROLLED(s, S) total[0][s] += p < quad.count ? expf(logits[p][s] - top[s]) : 0;
    }
  });
  read_slots<N, S>(gpu, k, tops, totals);
}

template <class T>
void run(Gpu& gpu, const kernel::ExternalAttention<T>& k) {
  constexpr int channels = 16, slots = 8;
  const bool whole = fits<channels>(k.channels, k.in, k.values, k.out) && fits<slots>(k.slots, k.keys);
  whole ? external_attention<channels, slots>(gpu, k) : external_attention<1, 1>(gpu, k);
}

}  // namespace forgery::cuda
