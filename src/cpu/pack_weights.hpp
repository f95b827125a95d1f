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

/// Unrounded taps as [9][depth][vectors] become [product][unit][vectors].
template <class T>
void evaluate_filters(const Vec* taps, int depth, int vectors, Bits* to) {
  constexpr int points = winograd::Scheme<T>::points;
  const Index length = Index{depth} * vectors, packed_length = Index{divide_up(depth, per_unit<T>)} * vectors;
  for (int row = 0; row < depth; ++row) {
    const int half = row % per_unit<T>;
    for (int v = 0; v < vectors; ++v) {
      winograd::transform<3, points, winograd::Scheme<T>::evaluate_filter>(
          [&](int y, int x) FORGERY_INLINE_LAMBDA { return taps[(3 * y + x) * length + row * vectors + v]; },
          [&](int y, int x, Vec value) FORGERY_INLINE_LAMBDA {
            Bits& unit = to[(y * points + x) * packed_length + row / per_unit<T> * vectors + v];
            unit = (half == 0 ? Bits{} : unit) | in_half<T>(rounded_as<T>(value), half);
          });
    }
  }
}

/// One panel's taps as [tap][unit][vectors], in units of `Packed`.
template <class Packed, class T>
void pack_taps(const kernel::PackWeights<T>& k, int depth, int width, int first, int vectors, Bits* to) {
  const int taps = k.size * k.size;
  for (int tap = 0; tap < taps; ++tap, to += divide_up(depth, per_unit<Packed>) * vectors) {
    const float* from = k.weight + (Index{k.transposed ? taps - 1 - tap : tap} * k.inputs + k.first_input) * k.outputs;
    if (!k.transposed) pack_rows<Packed>(from + first, k.outputs, depth, width - first, vectors, to);
    for (int v = 0; k.transposed && v < vectors; ++v) {
      const int row = first + v * lanes;
      pack_columns<Packed>(from + Index{row} * k.outputs, smaller(lanes, width - row), depth, vectors, to + v);
    }
  }
}

/// The packed form is [panel][tap][unit][vector]. Where Winograd's method suits, its products replace the taps.
template <class T>
void run(Backend& backend, const kernel::PackWeights<T>& k) {
  const int taps = k.size * k.size, points = winograd::Scheme<T>::points;
  const int depth = k.transposed ? k.outputs : k.input_count, width = k.transposed ? k.input_count : k.outputs;
  const Index units = divide_up(depth, per_unit<T>);
  const bool evaluated = winograd::suits<T>(k.size, depth, width);
  const Index per_vector = (evaluated ? points * points : taps) * units;
  const Panels panels(width);
  if (k.packed == nullptr) {
    *k.bytes = sizeof(Vec) * panels.vectors * per_vector;
    return;
  }
  parallel_for(backend, Runs(panels.count, per_vector * lanes * max_vectors), [&](Index first, Index end) {
    for (auto panel = static_cast<int>(first); panel < end; ++panel) {
      const int vectors = panels.width(panel), column = panels.first(panel) * lanes;
      Bits* const packed = static_cast<Bits*>(k.packed) + panels.first(panel) * per_vector;
      if (!evaluated) {
        pack_taps<T>(k, depth, width, column, vectors, packed);
      } else if constexpr (winograd::serves<T>) {
        Bits* const plain = scratch<Bits>(Scratch::input, Index{taps} * depth * vectors);
        pack_taps<float>(k, depth, width, column, vectors, plain);
        evaluate_filters<T>(reinterpret_cast<const Vec*>(plain), depth, vectors, packed);
      }
    }
  });
}

}  // namespace
}  // namespace forgery::cpu
