#pragma once

// Formulas over strided operands, with one thread per vector.

#include <utility>

#include "kernels/values.cuh"

namespace forgery::cuda {

/// One branch for all lanes, rather than a kernel for each formula.
template <class T, int N, int... Formulas>
__device__ __forceinline__ void evaluate_any(Formula formula, Floats<N>& a, const Floats<N>& b, float alpha, float beta,
                                             std::integer_sequence<int, Formulas...> /*all*/) {
  (void)((formula == Formula{Formulas} && (evaluate_lanes<T, Formula{Formulas}>(a, b, alpha, beta), true)) || ...);
}

template <int N, class T>
__device__ __forceinline__ Floats<N> load_operand(const T* operand, Index offset, Index stride) {
  if (operand == nullptr) return splat<N>(0);
  return stride == 0 ? splat<N>(operand[offset]) : load<N>(operand + offset);
}

/// A map, and how threads divide it.
template <class T>
struct MapWork {
  MapWork() = default;
  explicit MapWork(const kernel::Map<T>& map) : k(map), second(k.sizes[1]), third(k.sizes[2]) {
    const auto runs = [&](const T* values, const Index* strides) {
      return strides[3] == 1 && fits<wide<T>>(k.sizes[3] | strides[0] | strides[1] | strides[2], values);
    };
    in_vectors = runs(k.out, k.out_strides) && (k.a_strides[3] == 0 || runs(k.a, k.a_strides)) &&
                 (k.b_strides[3] == 0 || runs(k.b, k.b_strides));
    const Index rows = k.sizes[0] * k.sizes[1] * k.sizes[2], row_threads = k.sizes[3] / (in_vectors ? wide<T> : 1);
    last = Divisor(row_threads);
    threads = thread_count(rows * row_threads);
    flat = rows == 1;
  }

  template <int N>
  __device__ __forceinline__ void compute(unsigned i) const {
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
    evaluate_any<T>(k.formula, values, load_operand<N>(k.b, b, k.b_strides[3]), k.alpha, k.beta,
                    std::make_integer_sequence<int, formula_count>());
    store(k.out + out, values);
  }

  kernel::Map<T> k{};
  Divisor second, third, last;
  unsigned threads = 0;
  bool in_vectors = false, flat = false;
};

template <int N, class T>
void map(Gpu& gpu, const MapWork<T>& work) {
  launch_each(gpu, work.threads, [=] __device__(unsigned i) { work.template compute<N>(i); });
}

template <class T>
void run(Gpu& gpu, const kernel::Map<T>& k) {
  const MapWork<T> work(k);
  if constexpr (std::is_same_v<T, float>) {
    if (work.threads <= 3 * block_threads && gpu.defer(k)) return;
  }
  work.in_vectors ? map<wide<T>>(gpu, work) : map<1>(gpu, work);
}

/// Batch norm, GRN and the losses take dozens of steps on a few values each. A barrier costs less than a launch.
struct MapSequence {
  static constexpr int capacity = 16;  // a kernel takes 4 KB of arguments

  __device__ void operator()() const {
    for (int step = 0; step < count; ++step) {
      const MapWork<float>& work = steps[step];
      for (unsigned i = threadIdx.x; i < work.threads; i += block_threads) {
        work.in_vectors ? work.compute<wide<float>>(i) : work.compute<1>(i);
      }
      __syncthreads();
    }
  }

  int count = 0;
  MapWork<float> steps[capacity];
};

inline void run_in_one_block(Gpu& gpu, std::span<const kernel::Map<float>> maps) {
  while (!maps.empty()) {
    MapSequence sequence;
    for (; !maps.empty() && sequence.count < MapSequence::capacity; maps = maps.subspan(1)) {
      sequence.steps[sequence.count++] = MapWork(maps.front());
    }
    launch_blocks(gpu, 1, 0, sequence);
  }
}

}  // namespace forgery::cuda
