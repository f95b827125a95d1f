#pragma once

// The kernel interface: each struct is one launch, as plain sizes and device pointers. A pointer marked optional may
// be null. Feature maps are NHWC. The reference back end (backend/reference/) defines what each one computes.
// Files built for particular instruction sets include this one, so it must hold no ordinary inline function.

#include <cstddef>
#include <forgery/backend/formulas.hpp>

namespace forgery {

class Backend;

namespace kernel {

struct Extent {
  int batch, height, width;
};

/// A formula over four axes. Strides count values: 0 broadcasts, and others slice or permute. `a` and `b` are absent
/// where the formula reads none, and `out` may be `a`.
template <class T>
struct Map {
  Formula formula;
  Index sizes[4];
  const T* a;
  Index a_strides[4];
  const T* b;
  Index b_strides[4];
  T* out;
  Index out_strides[4];
  Real<T> alpha, beta;
};

template <class T>
struct Narrow {
  const Real<T>* in;
  T* out;
  Index count;
};

template <class T>
struct Widen {
  const T* in;
  Real<T>* out;
  Index count;
};

enum class Reduction { sum, maximum };

/// [outer, length, inner] to [outer, inner].
template <class T>
struct Reduce {
  Reduction reduction;
  const T* in;
  Real<T>* out;
  Index outer, length, inner;
};

/// Over the pixels of [groups, pixels, channels]: the sums of u and of u v, where v = x - centre, and u is `gradient`
/// (zero where `gate` is not positive) or, without one, v. They are the heart of batch norm and GRN.
template <class T>
struct ChannelSums {
  Index groups, pixels, channels;
  const T* x;
  const Real<T>* centre;  ///< Optional, [groups, channels].
  const T* gradient;      ///< Optional.
  const T* gate;          ///< Optional.
  Real<T>* sums;          ///< [groups, channels], as are the products.
  Real<T>* products;
};

/// out = activation(a a_scale + b b_scale + shift) gelu'(gelu_input), with `a` zero where `gate` is not positive.
/// Maps are [groups, pixels, channels] and coefficients [groups, channels]. Only `a` and `out` are required.
template <class T>
struct ChannelAffine {
  Index groups, pixels, channels;
  const T* a;
  const Real<T>* a_scale;
  const T* gate;
  const T* b;
  const Real<T>* b_scale;
  const Real<T>* shift;
  Activation activation;
  const T* gelu_input;
  T* out;
};

/// Lays out [size, size, inputs, outputs] weights as this back end's Conv wants them. Called with no `packed`, it
/// only sets `*bytes`, on the host. `transposed` gives the convolution that carries gradients back to inputs
/// `first_input` to `first_input + input_count - 1`.
template <class T>
struct PackWeights {
  const Real<T>* weight;
  int size, inputs, outputs;
  bool transposed;
  int first_input, input_count;
  void* packed;
  std::size_t* bytes;
};

inline constexpr int max_sources = 6;

/// Maps that a convolution reads as if they were concatenated. All but the last have an even number of channels.
template <class T>
struct ConvInput {
  Extent extent;
  int size;  ///< Odd. The stride is 1, and zero padding keeps the extent.
  int source_count;
  const T* sources[max_sources];
  int channels[max_sources];
  const Real<T>* scale;  ///< Optional, for one source and size 1: read x scale[image, channel] + shift[channel].
  const Real<T>* shift;
};

/// out = activation(convolution + bias + addend).
template <class T>
struct Conv {
  ConvInput<T> in;
  const void* packed;
  int outputs;
  const Real<T>* bias;  ///< Optional, as are the addend and the two extra outputs.
  const T* addend;
  Activation activation;
  T* out;
  T* before_activation;
  Real<T>* square_sums;  ///< For size 1: of `out` over each image, [batch, outputs].
};

template <class T>
struct ConvWeightGradient {
  ConvInput<T> in;
  const T* gradient;
  int outputs;
  Real<T>* weight_gradient;  ///< Added to.
};

/// [batch, height, width, channels] to each window's [size, size, channels] values, zero outside. A strided
/// convolution is this and a 1x1 one. `transposed` sums windows back into a map.
template <class T>
struct Unfold {
  Extent map, windows;
  int channels, size, stride, padding;
  bool transposed;
  const T* in;
  T* out;
};

inline constexpr int depthwise_size = 7;
inline constexpr double layer_norm_epsilon = 1e-6;

/// A 7x7 convolution of each channel, plus bias and addend; then layer norm, if its weights are given.
template <class T>
struct Depthwise {
  Extent extent;
  int channels;
  const T* in;
  const Real<T>* weight;  ///< [7, 7, channels].
  bool flipped;           ///< Turns the weights by 180 degrees, which carries gradients back.
  const Real<T>* bias;    ///< Optional, as are all below but `out`.
  const T* addend;
  const Real<T>* norm_weight;
  const Real<T>* norm_bias;
  T* before_norm;
  T* out;
};

template <class T>
struct DepthwiseWeightGradient {
  Extent extent;
  int channels;
  const T* in;
  const T* gradient;
  Real<T>* weight_gradient;  ///< Added to.
};

template <class T>
struct LayerNorm {
  Index pixels;
  int channels;
  const T* in;
  const Real<T>* weight;
  const Real<T>* bias;
  T* out;
};

template <class T>
struct LayerNormGradient {
  Index pixels;
  int channels;
  const T* in;
  const Real<T>* weight;
  const T* gradient;
  T* in_gradient;
  Real<T>* parameter_gradients;  ///< [2, channels]: the weight's, then the bias's.
};

/// Resizes `from` to `to`, and adds the optional addend. With a `spread` above 1, each input pixel holds [spread,
/// spread, channels] values, one set per tap of a convolution: each is resized and shifted by its tap's offset, and
/// all are summed. `transposed` carries gradients from `to` back to `from`.
template <class T>
struct Resample {
  Resampling mode;
  Extent from, to;
  int channels, spread;
  bool transposed;
  const T* in;
  const T* addend;
  T* out;
};

template <class R>
struct Tap {
  int down, right;
  R weight;
};
inline constexpr int max_taps = 25;

/// One fixed stencil on every channel, with the border repeated. It reads full precision, since bf16 would round
/// away the one-level differences that it looks for. `transposed` carries gradients back through a linear one.
template <class T>
struct FixedFilter {
  Extent extent;
  int channels, tap_count;
  Tap<Real<T>> taps[max_taps];
  Response response;
  Real<T> limit;
  bool transposed;
  const Real<T>* in;
  T* out;
};

inline constexpr int rarity_range = 62;
inline constexpr int rarity_prior = 2;

/// For [batch, positions, channels]: log((peak + prior) / (count + prior)). `count` is the height, at this value's
/// magnitude, of the histogram of its image and channel; `peak` is the greatest height from there up. Values are
/// shared linearly between bins of width 1 and read the same way. Bins from `rarity_range` on count as empty.
template <class T>
struct Rarity {
  Index batch, positions, channels;
  const Real<T>* in;
  T* out;
};

inline constexpr double attention_epsilon = 1e-12;

/// For [batch, pixels, channels]: out = in + a values / (the sum of a over its slots + epsilon), where a is the softmax
/// of `in` times `keys` over each image's pixels.
template <class T>
struct ExternalAttention {
  Index batch, pixels;
  int channels, slots;
  const T* in;
  const Real<T>* keys;    ///< [channels, slots]
  const Real<T>* values;  ///< [slots, channels]
  T* out;
};

/// One update of a flat run of parameters.
template <class T>
struct AdamW {
  Index count;
  Real<T>* values;
  const Real<T>* gradients;
  const Real<T>* gradient_scale;  ///< One value, so that clipping needs no read on the host.
  Real<T>* mean;
  Real<T>* variance;
  Real<T> rate, decay, beta1, beta2, epsilon;
  Real<T> mean_correction, variance_correction;  ///< 1 - beta ^ step
};

template <class Launch>
struct Entry {
  void (*run)(Backend&, const Launch&);
};

template <class T, template <class> class... Launches>
struct Table : Entry<Launches<T>>... {
  /// Points each entry at the overload `Kernels::run(Backend&, const Launch&)`.
  template <class Kernels>
  [[gnu::always_inline]] void fill() {
    ((entry<Launches<T>>() = [](Backend& backend, const Launches<T>& launch) { Kernels::run(backend, launch); }), ...);
  }
  template <class Launch>
  FORGERY_INLINE auto& entry() {
    return static_cast<Entry<Launch>&>(*this).run;
  }
};

}  // namespace kernel

template <class T>
struct KernelTable : kernel::Table<T, kernel::Map, kernel::Narrow, kernel::Widen, kernel::Reduce, kernel::ChannelSums,
                                   kernel::ChannelAffine, kernel::PackWeights, kernel::Conv, kernel::ConvWeightGradient,
                                   kernel::Unfold, kernel::Depthwise, kernel::DepthwiseWeightGradient,
                                   kernel::LayerNorm, kernel::LayerNormGradient, kernel::Resample, kernel::FixedFilter,
                                   kernel::Rarity, kernel::ExternalAttention, kernel::AdamW> {};

}  // namespace forgery
