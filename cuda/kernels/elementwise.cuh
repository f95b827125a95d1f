#pragma once

// One thread per vector. These are bound by memory, and a full grid keeps enough loads in flight.

#include <utility>

#include "kernels/values.cuh"

namespace forgery::cuda {

template <Formula Chosen, int N>
__device__ __forceinline__ void evaluate_lanes(Floats<N>& a, const Floats<N>& b, float alpha, float beta) {
  FORGERY_UNROLLED(i, N) a[i] = evaluate<Math>(Chosen, a[i], b[i], alpha, beta);
}

/// One branch for all lanes, rather than a kernel for each formula.
template <int N, int... Formulas>
__device__ __forceinline__ void evaluate_any(Formula formula, Floats<N>& a, const Floats<N>& b, float alpha, float beta,
                                             std::integer_sequence<int, Formulas...> /*all*/) {
  (void)((formula == Formula{Formulas} && (evaluate_lanes<Formula{Formulas}>(a, b, alpha, beta), true)) || ...);
}

template <int N, class T>
__device__ __forceinline__ Floats<N> load_operand(const T* operand, Index offset, Index stride) {
  if (operand == nullptr) return splat<N>(0);
  return stride == 0 ? splat<N>(operand[offset]) : load<N>(operand + offset);
}

template <int N, class T>
void map(Gpu& gpu, const kernel::Map<T>& k) {
  const Divisor second(k.sizes[1]), third(k.sizes[2]), last(k.sizes[3] / N);
  const bool flat = k.sizes[0] * k.sizes[1] * k.sizes[2] == 1;
  launch_each(gpu, k.sizes[0] * k.sizes[1] * k.sizes[2] * k.sizes[3] / N, [=] __device__(unsigned i) {
    Index a = 0, b = 0, out = 0;
    const auto advance = [&](int axis, Index steps) {
      a += steps * k.a_strides[axis];
      b += steps * k.b_strides[axis];
      out += steps * k.out_strides[axis];
    };
    advance(3, Index{last.peel(i)} * N);
    if (!flat) {
      advance(2, third.peel(i));
      advance(1, second.peel(i));
      advance(0, i);
    }
    Floats<N> values = load_operand<N>(k.a, a, k.a_strides[3]);
    evaluate_any(k.formula, values, load_operand<N>(k.b, b, k.b_strides[3]), k.alpha, k.beta,
                 std::make_integer_sequence<int, formula_count>());
    store(k.out + out, values);
  });
}

template <class T>
void run(Gpu& gpu, const kernel::Map<T>& k) {
  const auto runs = [&](const T* values, const Index* strides) {
    return strides[3] == 1 && fits<wide<T>>(k.sizes[3] | strides[0] | strides[1] | strides[2], values);
  };
  const bool whole = runs(k.out, k.out_strides) && (k.a_strides[3] == 0 || runs(k.a, k.a_strides)) &&
                     (k.b_strides[3] == 0 || runs(k.b, k.b_strides));
  whole ? map<wide<T>>(gpu, k) : map<1>(gpu, k);
}

template <int N, class From, class To>
void convert_runs(Gpu& gpu, const From* in, To* out, Index count) {
  launch_each(gpu, count / N, [=] __device__(unsigned i) { store(out + Index{i} * N, load<N>(in + Index{i} * N)); });
}

template <class From, class To>
void convert(Gpu& gpu, const From* in, To* out, Index count) {
  fits<4>(count, in, out) ? convert_runs<4>(gpu, in, out, count) : convert_runs<1>(gpu, in, out, count);
}

template <class T>
void run(Gpu& gpu, const kernel::Narrow<T>& k) {
  convert(gpu, k.in, k.out, k.count);
}

template <class T>
void run(Gpu& gpu, const kernel::Widen<T>& k) {
  convert(gpu, k.in, k.out, k.count);
}

template <int N, class T>
void channel_affine(Gpu& gpu, const kernel::ChannelAffine<T>& k) {
  const Divisor vectors(k.channels / N), pixels(k.pixels);
  launch_each(gpu, k.groups * k.pixels * k.channels / N, [=] __device__(unsigned i) {
    const Index at = Index{i} * N;
    const int channel = vectors.peel(i) * N;
    const Index c = pixels.quotient(i) * k.channels + channel;
    const Floats<N> a = load<N>(k.a + at), gate = load_or<N>(k.gate, at, 1), b = load_or<N>(k.b, at, 0);
    const Floats<N> a_scale = load_or<N>(k.a_scale, c, 1), b_scale = load_or<N>(k.b_scale, c, 1);
    Floats<N> values = load_or<N>(k.shift, c, 0);
    FORGERY_UNROLLED(j, N) values[j] += (gate[j] > 0 ? a[j] : 0) * a_scale[j] + b[j] * b_scale[j];
    activate_lanes(k.activation, values);
    if (k.gelu_input != nullptr) evaluate_lanes<Formula::gelu_slope>(values, load<N>(k.gelu_input + at), 0, 0);
    store(k.out + at, values);
  });
}

template <class T>
void run(Gpu& gpu, const kernel::ChannelAffine<T>& k) {
  const bool whole = fits<wide<T>>(k.channels, k.a, k.a_scale, k.gate, k.b, k.b_scale, k.shift, k.gelu_input, k.out);
  whole ? channel_affine<wide<T>>(gpu, k) : channel_affine<1>(gpu, k);
}

template <int N, class T>
void adamw(Gpu& gpu, const kernel::AdamW<T>& k) {
  launch_each(gpu, k.count / N, [=] __device__(unsigned i) {
    const Index at = Index{i} * N;
    const Floats<N> gradients = load<N>(k.gradients + at);
    Floats<N> values = load<N>(k.values + at), mean = load<N>(k.mean + at), variance = load<N>(k.variance + at);
    const float scale = *k.gradient_scale;
    FORGERY_UNROLLED(j, N) {
      const float gradient = gradients[j] * scale;
      mean[j] = k.beta1 * mean[j] + (1 - k.beta1) * gradient;
      variance[j] = k.beta2 * variance[j] + (1 - k.beta2) * gradient * gradient;
      const float step = mean[j] / k.mean_correction / (sqrtf(variance[j] / k.variance_correction) + k.epsilon);
      values[j] -= k.rate * (k.decay * values[j] + step);
    }
    store(k.values + at, values);
    store(k.mean + at, mean);
    store(k.variance + at, variance);
  });
}

template <class T>
void run(Gpu& gpu, const kernel::AdamW<T>& k) {
  fits<4>(k.count, k.values, k.gradients, k.mean, k.variance) ? adamw<4>(gpu, k) : adamw<1>(gpu, k);
}

}  // namespace forgery::cuda
