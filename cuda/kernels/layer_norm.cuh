#pragma once

// A team of threads takes a pixel. It reads the pixel again for each step, which the first-level cache serves.
// A team without a pixel passes 0 channels, and so takes part in the shuffles alone.

#include "kernels/columns.cuh"

namespace forgery::cuda {

struct Moments {
  float mean, precision;

  __device__ float standardize(float x) const { return (x - mean) * precision; }
};

template <int N, class T>
__device__ __forceinline__ Moments moments_of(const Team& team, const T* pixel, int channels) {
  const float share = 1.F / static_cast<float>(max(channels, 1));
  float sum = 0, squares = 0;
  for (int c = team.member() * N; c < channels; c += team.size * N) {
    const Floats<N> x = load<N>(pixel + c);
    FORGERY_UNROLLED(i, N) sum += x[i];
  }
  const float mean = team.reduce(sum) * share;
  for (int c = team.member() * N; c < channels; c += team.size * N) {
    const Floats<N> x = load<N>(pixel + c);
    FORGERY_UNROLLED(i, N) squares += (x[i] - mean) * (x[i] - mean);
  }
  return {mean, 1 / sqrtf(team.reduce(squares) * share + static_cast<float>(kernel::layer_norm_epsilon))};
}

template <int N, class In, class Out>
__device__ __forceinline__ void normalize_pixel(const Team& team, const In* in, int channels, const float* weight,
                                                const float* bias, Out* out) {
  const Moments moments = moments_of<N>(team, in, channels);
  for (int c = team.member() * N; c < channels; c += team.size * N) {
    const Floats<N> x = load<N>(in + c), scale = load<N>(weight + c);
    Floats<N> values = load<N>(bias + c);
    FORGERY_UNROLLED(i, N) values[i] += moments.standardize(x[i]) * scale[i];
    store(out + c, values);
  }
}

template <int N, class T>
void layer_norm(Gpu& gpu, const kernel::LayerNorm<T>& k) {
  const Team team(k.channels / N);
  launch_blocks(gpu, team.blocks(k.pixels), 0, [=] __device__() {
    const int channels = team.row() < k.pixels ? k.channels : 0;
    const Index at = team.row() * channels;
    normalize_pixel<N>(team, k.in + at, channels, k.weight, k.bias, k.out + at);
  });
}

template <class T>
void run(Gpu& gpu, const kernel::LayerNorm<T>& k) {
  fits<wide<T>>(k.channels, k.in, k.weight, k.bias, k.out) ? layer_norm<wide<T>>(gpu, k) : layer_norm<1>(gpu, k);
}

template <int N, class T>
void layer_norm_gradient(Gpu& gpu, const kernel::LayerNormGradient<T>& k) {
  const Team team(k.channels / N);
  const Scratch<Moments> scratch(gpu, k.pixels);
  Moments* const all_moments = scratch.data();
  launch_blocks(gpu, team.blocks(k.pixels), 0, [=] __device__() {
    const int channels = team.row() < k.pixels ? k.channels : 0;
    const Index at = team.row() * channels;
    const Moments moments = moments_of<N>(team, k.in + at, channels);
    if (channels > 0 && team.member() == 0) all_moments[team.row()] = moments;
    float sum = 0, product = 0;
    for (int c = team.member() * N; c < channels; c += team.size * N) {
      const Floats<N> x = load<N>(k.in + at + c), g = load<N>(k.gradient + at + c), weight = load<N>(k.weight + c);
      FORGERY_UNROLLED(i, N) {
        sum += g[i] * weight[i];
        product += g[i] * weight[i] * moments.standardize(x[i]);
      }
    }
    const float mean = team.reduce(sum) / k.channels, slope = team.reduce(product) / k.channels;
    for (int c = team.member() * N; c < channels; c += team.size * N) {
      const Floats<N> x = load<N>(k.in + at + c), weight = load<N>(k.weight + c);
      Floats<N> g = load<N>(k.gradient + at + c);
      FORGERY_UNROLLED(i, N) g[i] = moments.precision * (g[i] * weight[i] - mean - moments.standardize(x[i]) * slope);
      store(k.in_gradient + at + c, g);
    }
  });
  const auto visit = [=] __device__(int /*group*/, unsigned pixel, int channel, Floats<N>* results) {
    const Index at = Index{pixel} * k.channels + channel;
    const Floats<N> x = load<N>(k.in + at), g = load<N>(k.gradient + at);
    const Moments moments = all_moments[pixel];
    FORGERY_UNROLLED(i, N) {
      results[0][i] += g[i] * moments.standardize(x[i]);
      results[1][i] += g[i];
    }
  };
  reduce_columns<N, 2>(gpu, {1, k.pixels, k.channels}, {k.parameter_gradients}, visit);
}

template <class T>
void run(Gpu& gpu, const kernel::LayerNormGradient<T>& k) {
  const bool whole = fits<wide<T>>(k.channels, k.in, k.weight, k.gradient, k.in_gradient);
  whole ? layer_norm_gradient<wide<T>>(gpu, k) : layer_norm_gradient<1>(gpu, k);
}

}  // namespace forgery::cuda
