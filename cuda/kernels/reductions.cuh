#pragma once

#include "kernels/columns.cuh"

namespace forgery::cuda {

template <class Op, class T>
void reduce_down(Gpu& gpu, const T* in, float* out, const Columns& shape) {
  if (fits<wide<T>>(shape.channels, in)) {
    reduce_columns<wide<T>, 1, Op>(gpu, shape, {out}, ReadColumns<wide<T>, Op, T>{in, shape});
  } else {
    reduce_columns<1, 1, Op>(gpu, shape, {out}, ReadColumns<1, Op, T>{in, shape});
  }
}

template <int N, class Op, class T>
void reduce_across(Gpu& gpu, const T* in, float* out, Index rows, int length) {
  const Team team(length / N);
  launch_blocks(gpu, team.blocks(rows), 0, [=] __device__() {
    const Index row = team.row();
    float result = Op::identity;
    for (int at = team.member() * N; row < rows && at < length; at += team.size * N) {
      const Floats<N> values = load<N>(in + row * length + at);
      FORGERY_UNROLLED(i, N) result = Op::combine(result, values[i]);
    }
    result = team.reduce<Op>(result);
    if (row < rows && team.member() == 0) out[row] = result;
  });
}

template <class Op, class T>
void reduce(Gpu& gpu, const kernel::Reduce<T>& k) {
  constexpr int longest_for_a_team = 2048, fold = 32;
  if (k.inner == 1 && k.length <= longest_for_a_team) {
    const int length = static_cast<int>(k.length);
    fits<wide<T>>(length, k.in) ? reduce_across<wide<T>, Op>(gpu, k.in, k.out, k.outer, length)
                                : reduce_across<1, Op>(gpu, k.in, k.out, k.outer, length);
  } else if (k.inner == 1 && k.length % fold == 0) {  // a long row, folded so that it is read in vectors
    const Scratch<float> folded(gpu, k.outer * fold);
    reduce_down<Op>(gpu, k.in, folded.data(), {k.outer, k.length / fold, fold});
    reduce_across<wide<float>, Op, float>(gpu, folded.data(), k.out, k.outer, fold);
  } else {
    reduce_down<Op>(gpu, k.in, k.out, {k.outer, k.length, k.inner});
  }
}

template <class T>
void run(Gpu& gpu, const kernel::Reduce<T>& k) {
  k.reduction == kernel::Reduction::sum ? reduce<Sum>(gpu, k) : reduce<Maximum>(gpu, k);
}

template <int N, class T>
void channel_sums(Gpu& gpu, const kernel::ChannelSums<T>& k) {
  const auto visit = [=] __device__(int group, unsigned pixel, int channel, Floats<N>* results) {
    const Index at = (group * k.pixels + pixel) * k.channels + channel;
    const Floats<N> x = load<N>(k.x + at), gradient = load_or<N>(k.gradient, at, 0), gate = load_or<N>(k.gate, at, 1);
    const Floats<N> centre = load_or<N>(k.centre, group * k.channels + channel, 0);
    FORGERY_UNROLLED(i, N) {
      const float v = x[i] - centre[i], u = gate[i] > 0 ? (k.gradient != nullptr ? gradient[i] : v) : 0;
      results[0][i] += u;
      results[1][i] += u * v;
    }
  };
  reduce_columns<N, 2>(gpu, {k.groups, k.pixels, k.channels}, {k.sums, k.products}, visit);
}

template <class T>
void run(Gpu& gpu, const kernel::ChannelSums<T>& k) {
  fits<wide<T>>(k.channels, k.x, k.centre, k.gradient, k.gate) ? channel_sums<wide<T>>(gpu, k)
                                                               : channel_sums<1>(gpu, k);
}

}  // namespace forgery::cuda
