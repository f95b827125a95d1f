#pragma once

// The products are cuBLASLt's and cuDNN's. The kernels here do whatever of a launch those cannot.

#include "kernels/elementwise.cuh"
#include "kernels/operands.cuh"
#include "kernels/reductions.cuh"

namespace forgery::cuda {

template <class T>
Product product_of(const kernel::ConvInput<T>& in, int outputs) {
  const auto [batch, height, width] = in.extent;
  return {std::is_same_v<T, bf16>, batch, height, width, in.size, padded<T>(channel_count(in)), padded<T>(outputs)};
}

inline void multiply(Gpu& gpu, const Product& product, const Operands& operands) {
  product.size == 1 ? gpu.cublas_lt().run(gpu, product, operands) : gpu.cudnn().run(gpu, product, operands);
}

/// `sums` has rows of `pitch` values, and may be `k.out`.
template <int N, class T>
__device__ __forceinline__ Floats<N> finish_vector(const kernel::Conv<T>& k, const T* sums, int pitch, Index pixel,
                                                   int channel) {
  const Index at = pixel * k.outputs + channel;
  Floats<N> values = load<N>(sums + pixel * pitch + channel);
  const Floats<N> bias = load_or<N>(k.bias, channel, 0), addend = load_or<N>(k.addend, at, 0);
  FORGERY_UNROLLED(i, N) values[i] += bias[i] + addend[i];
  if (k.before_activation != nullptr) store(k.before_activation + at, values);
  activate_lanes(k.activation, values);
  store(k.out + at, values);
  return values;
}

/// Bias, addend, activation, the sums of squares and the removal of padding, in one pass.
template <int N, class T>
void finish(Gpu& gpu, const kernel::Conv<T>& k, const T* sums) {
  const int pitch = padded<T>(k.outputs);
  if (k.square_sums == nullptr) {
    const Divisor vectors(k.outputs / N);
    return launch_each(gpu, pixel_count(k.in) * k.outputs / N, [=] __device__(unsigned i) {
      const int channel = vectors.peel(i) * N;
      finish_vector<N>(k, sums, pitch, i, channel);
    });
  }
  const Columns shape{k.in.extent.batch, pixel_count(k.in) / k.in.extent.batch, k.outputs};
  reduce_columns<N, 1>(gpu, shape, {k.square_sums},
                       [=] __device__(int image, unsigned pixel, int channel, Floats<N>* results) {
                         const Floats<N> values = finish_vector<N>(k, sums, pitch, image * shape.rows + pixel, channel);
                         FORGERY_UNROLLED(i, N) results[0][i] += values[i] * values[i];
                       });
}

/// `plain` with the addend, bias and ReLU of `k`.
template <class T>
Product with_epilogue(Product plain, const kernel::Conv<T>& k) {
  plain.addend = k.addend != nullptr;
  plain.bias = k.bias != nullptr;
  plain.relu = k.activation == Activation::relu;
  return plain;
}

/// GRN's scale, applied to the weights when they are smaller than the map. Returns whether that did all of `k`.
template <class T>
bool multiply_by_scaled_weights(Gpu& gpu, const kernel::Conv<T>& k) {
  if (!k.in.scale || k.activation == Activation::gelu || k.before_activation || k.square_sums ||
      k.outputs >= Index{k.in.extent.height} * k.in.extent.width ||
      !fits<wide<T>>(k.in.channels[0] | k.outputs, k.in.sources[0], k.in.scale, k.in.shift, k.addend, k.out)) {
    return false;
  }
  Product product = with_epilogue(product_of(k.in, k.outputs), k);
  product.bias = product.weights_per_image = true;
  if (!gpu.cublas_lt().supports(product)) return false;
  const Scratch<T> weights(gpu, Index{product.batch} * product.outputs * product.inputs), bias(gpu, product.outputs);
  scale_weights(gpu, k, weights.data(), bias.data());
  multiply(gpu, product, {k.in.sources[0], weights.data(), k.out, k.addend, bias.data()});
  return true;
}

/// Has the library apply the addend, bias and ReLU, if it can. That saves a pass unless one is needed anyway, and it
/// lets ReLU see the sign of a sum that has not been rounded to bf16.
template <class T>
bool multiply_with_epilogue(Gpu& gpu, const kernel::Conv<T>& k, bool needs_pass, const T* in, T* out) {
  Product product = with_epilogue(product_of(k.in, k.outputs), k);
  if (k.activation == Activation::gelu || k.before_activation || !(product.addend || product.bias || product.relu))
    return false;
  if (needs_pass && !(product.halves && product.relu)) return false;
  // cuDNN's fused engines want a bias, and the good ones run on tensor cores.
  product.bias |= product.size > 1;
  if (product.size > 1 ? !product.halves || !gpu.cudnn().supports(product) : !gpu.cublas_lt().supports(product))
    return false;

  const Gathered<T> addend(gpu, k.in.extent, k.addend, k.outputs);
  const Scratch<T> bias(gpu, product.bias ? product.outputs : 0);
  if (product.bias) pad_bias(gpu, k.bias, k.bias ? k.outputs : 0, product.outputs, bias.data());
  multiply(gpu, product, {in, k.packed, out, addend.data(), bias.data()});
  return true;
}

template <class T>
void run(Gpu& gpu, const kernel::Conv<T>& k) {
  if (multiply_by_scaled_weights(gpu, k)) return;
  const Product plain = product_of(k.in, k.outputs);
  const Gathered<T> in(gpu, k.in);
  const bool in_place = fits<wide<T>>(k.outputs, k.out), needs_pass = !in_place || k.square_sums;
  const Scratch<T> padded_sums(gpu, in_place ? 0 : plain.pixels() * plain.outputs);
  T* const sums = in_place ? k.out : padded_sums.data();

  kernel::Conv<T> rest = k;
  if (multiply_with_epilogue(gpu, k, needs_pass, in.data(), sums)) {
    rest.bias = nullptr;
    rest.addend = nullptr;
    rest.activation = Activation::none;
  } else {
    multiply(gpu, plain, {in.data(), k.packed, sums});
  }
  const bool has_epilogue = rest.bias || rest.addend || rest.activation != Activation::none || rest.before_activation;
  if (!needs_pass && !has_epilogue) return;
  const bool whole = fits<wide<T>>(k.outputs, rest.bias, rest.addend, rest.before_activation, rest.out);
  whole ? finish<wide<T>>(gpu, rest, sums) : finish<1>(gpu, rest, sums);
}

struct WeightStrides {
  Index tap, input, output;
};

/// Adds a library's padded result to [taps, inputs, outputs].
template <class From>
void add_weights(Gpu& gpu, const From* from, WeightStrides strides, int taps, int inputs, int outputs, float* to) {
  const Divisor by_output(outputs), by_input(inputs);
  launch_each(gpu, Index{taps} * inputs * outputs, [=] __device__(unsigned i) {
    unsigned tap = i;
    const int output = by_output.peel(tap), input = by_input.peel(tap);
    to[i] += from[tap * strides.tap + input * strides.input + output * strides.output];
  });
}

template <class T>
void run(Gpu& gpu, const kernel::ConvWeightGradient<T>& k) {
  Product product = product_of(k.in, k.outputs);
  product.weight_gradient = true;
  const Gathered<T> in(gpu, k.in), gradient(gpu, k.in.extent, k.gradient, k.outputs);
  const int taps = k.in.size * k.in.size, inputs = channel_count(k.in);
  const Index count = Index{taps} * product.inputs * product.outputs;
  if (k.in.size > 1) {
    const Scratch<T> result(gpu, count);
    multiply(gpu, product, {in.data(), result.data(), gradient.data()});
    add_weights(gpu, result.data(), {product.inputs, 1, Index{taps} * product.inputs}, taps, inputs, k.outputs,
                k.weight_gradient);
  } else if (fits<wide<T>>(inputs | k.outputs, k.weight_gradient)) {
    multiply(gpu, product, {in.data(), k.weight_gradient, gradient.data()});
  } else {
    const Scratch<float> result(gpu, count);
    check(cudaMemsetAsync(result.data(), 0, count * sizeof(float), gpu.stream()), "clear memory");
    multiply(gpu, product, {in.data(), result.data(), gradient.data()});
    add_weights(gpu, result.data(), {0, product.outputs, 1}, 1, inputs, k.outputs, k.weight_gradient);
  }
}

}  // namespace forgery::cuda
