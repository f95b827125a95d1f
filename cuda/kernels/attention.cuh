#pragma once

// External attention is bound by its wide map of slots if that is stored, so each step computes the logits anew.

#include "kernels/columns.cuh"

namespace forgery::cuda {

/// `pixel` counts through the batch.
template <class T>
__device__ __forceinline__ float slot_logit(const kernel::ExternalAttention<T>& k, Index pixel, int slot) {
  float logit = 0;
  for (int c = 0; c < k.channels; ++c) logit += load<1>(k.in + pixel * k.channels + c)[0] * k.keys[c * k.slots + slot];
  return logit;
}

/// A thread takes N channels of a pixel.
template <int N, class T>
void read_slots(Gpu& gpu, const kernel::ExternalAttention<T>& k, const float* tops, const float* totals) {
  const Divisor vectors(k.channels / N), pixels(k.pixels);
  launch_each(gpu, k.batch * k.pixels * (k.channels / N), [=] __device__(unsigned pixel) {
    const int channel = vectors.peel(pixel) * N;
    const Index first_slot = Index{pixels.quotient(pixel)} * k.slots, at = Index{pixel} * k.channels + channel;
    Floats<N> read = splat<N>(0);
    float sum = static_cast<float>(kernel::attention_epsilon);
    for (int slot = 0; slot < k.slots; ++slot) {
      const float attention = expf(slot_logit(k, pixel, slot) - tops[first_slot + slot]) / totals[first_slot + slot];
      const Floats<N> values = load<N>(k.values + slot * k.channels + channel);
      FORGERY_UNROLLED(i, N) read[i] += attention * values[i];
      sum += attention;
    }
    Floats<N> x = load<N>(k.in + at);
    FORGERY_UNROLLED(i, N) x[i] += read[i] / sum;
    store(k.out + at, x);
  });
}

template <class T>
void run(Gpu& gpu, const kernel::ExternalAttention<T>& k) {
  const Columns logits{k.batch, k.pixels, k.slots};
  const Scratch<float> scratch(gpu, 2 * k.batch * k.slots);
  float* const tops = scratch.data();
  float* const totals = tops + k.batch * k.slots;
  reduce_columns<1, 1, Maximum>(gpu, logits, {tops},
                                [=] __device__(int image, unsigned pixel, int slot, Floats<1>* top) {
                                  top[0][0] = fmaxf(top[0][0], slot_logit(k, image * k.pixels + pixel, slot));
                                });
  reduce_columns<1, 1>(gpu, logits, {totals}, [=] __device__(int image, unsigned pixel, int slot, Floats<1>* total) {
    total[0][0] += expf(slot_logit(k, image * k.pixels + pixel, slot) - tops[image * k.slots + slot]);
  });
  constexpr int most = 16;
  fits<most>(k.channels, k.in, k.values, k.out) ? read_slots<most>(gpu, k, tops, totals)
                                                : read_slots<1>(gpu, k, tops, totals);
}

}  // namespace forgery::cuda
