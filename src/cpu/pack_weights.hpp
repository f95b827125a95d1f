#pragma once

#include "cpu/product.hpp"
#include "cpu/winograd.hpp"

namespace forgery::cpu {
namespace {

/// The first `vectors` vectors of `depth` rows, of which `columns` values are left.
template <class T>
void pack_rows(const float* from, Index stride, int depth, int columns, int vectors, Bits* to) {
  for (int row = 0; row < depth; row += per_unit<T>) {
    for (int v = 0; v < vectors; ++v) {
      Bits unit{};
      for (int half = 0; half < smaller(per_unit<T>, depth - row); ++half) {
        const float* values = from + (row + half) * stride + v * lanes;
        prefetch(values + 16 * stride, 1);
        unit |= in_half<T>(rounded_as<T>(load(values, columns - v * lanes)), half);
      }
      *to++ = unit;
    }
  }
}

/// Up to `lanes` rows of `depth` values become the lanes of every `stride`-th vector.
template <class T>
void pack_columns(const float* from, int rows, int depth, int stride, Bits* to) {
  constexpr int step = lanes * per_unit<T>;
  for (int first = 0; first < depth; first += step) {
    Bits square[lanes] = {};
    for (int row = 0; row < rows; ++row) {
      const float* values = from + Index{row} * depth + first;
      prefetch<2>(values + Index{lanes} * depth, step);
      for (int i = 0; i < smaller(step, depth - first); i += lanes) {
        store(reinterpret_cast<Operand<T>*>(square + row) + i, rounded_as<T>(load(values + i, depth - first - i)));
      }
    }
    transpose(square);
    for (int i = 0; i < smaller(lanes, divide_up(depth - first, per_unit<T>)); ++i, to += stride) *to = square[i];
  }
}

/// Nine runs of `length` vectors, one for each tap, become one for each of Winograd's products.
void evaluate_filters(const Vec* taps, Index length, Vec* to) {
  for (Index i = 0; i < length; ++i) {
    winograd::transform<3, winograd::points, winograd::evaluate_filter>(
        [&](int y, int x) FORGERY_INLINE_LAMBDA { return taps[(3 * y + x) * length + i]; },
        [&](int y, int x, Vec value) FORGERY_INLINE_LAMBDA { to[(y * winograd::points + x) * length + i] = value; });
  }
}

/// The packed form is [panel][tap][unit][vector]. Where Winograd's method suits, its products replace the taps.
template <class T>
void run(Backend& backend, const kernel::PackWeights<T>& k) {
  const int taps = k.size * k.size;
  const int depth = k.transposed ? k.outputs : k.input_count, width = k.transposed ? k.input_count : k.outputs;
  const Index units = divide_up(depth, per_unit<T>);
  const bool evaluated = winograd::suits<T>(k.size, depth, width);
  const Index per_vector = (evaluated ? winograd::products : taps) * units;
  const Panels panels(width);
  if (k.packed == nullptr) {
    *k.bytes = sizeof(Vec) * panels.vectors * per_vector;
    return;
  }
  const auto pack = [&](int panel, int tap, Bits* to) {
    const int vectors = panels.width(panel), first = panels.first(panel) * lanes;
    const float* from = k.weight + (Index{k.transposed ? taps - 1 - tap : tap} * k.inputs + k.first_input) * k.outputs;
    if (!k.transposed) return pack_rows<T>(from + first, k.outputs, depth, width - first, vectors, to);
    for (int v = 0; v < vectors; ++v) {
      const int row = first + v * lanes;
      pack_columns<T>(from + Index{row} * k.outputs, smaller(lanes, width - row), depth, vectors, to + v);
    }
  };
  parallel_for(backend, Runs(panels.count, per_vector * lanes * max_vectors), [&](Index first, Index end) {
    for (auto panel = static_cast<int>(first); panel < end; ++panel) {
      const Index length = units * panels.width(panel);
      Vec* const packed = static_cast<Vec*>(k.packed) + panels.first(panel) * per_vector;
      Vec* const plain = evaluated ? scratch<Vec>(Scratch::input, taps * length) : packed;
      for (int tap = 0; tap < taps; ++tap) pack(panel, tap, reinterpret_cast<Bits*>(plain + tap * length));
      if (evaluated) evaluate_filters(plain, length, packed);
    }
  });
}

}  // namespace
}  // namespace forgery::cpu
