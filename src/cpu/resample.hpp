#pragma once

// Separable, one output row at a time: input rows are blended into one row of floats, and then its columns are.

#include "cpu/vector.hpp"

namespace forgery::cpu {
namespace {

/// The weighted sum of one output's terms, for a run of `length` values. Calls `use(offset, sum, values_left)` for each
/// vector.
template <bool FromMemory, class In, class Use>
FORGERY_INLINE void blend(const In* in, AxisTerms axis, int output, Index position_stride, Index tap_stride,
                          Index length, Use use) {
  const Term *first = axis.terms + axis.starts[output], *end = axis.terms + axis.starts[output + 1];
  for_each_strip<4>(length, [&](auto vectors, Index c, Index count) FORGERY_INLINE_LAMBDA {
    Vec sums[vectors.value] = {};
    for (const Term* term = first; term != end; ++term) {
      const In* from = in + term->position * position_stride + term->tap * tap_stride + c;
      if constexpr (FromMemory) prefetch(from + 2048 / sizeof(In), vectors.value * lanes);
      for (int v = 0; v < vectors.value; ++v) sums[v] += load(from + v * lanes, count) * term->weight;
    }
    for (int v = 0; v < vectors.value; ++v) use(c + v * lanes, sums[v], count);
  });
}

/// `out_row` counts through the batch, and in a transposed launch through each row's taps as well.
template <class T>
void resample_row(const kernel::Resample<T> k, AxisTerms rows, AxisTerms columns, Index out_row) {
  const kernel::Extent in = k.transposed ? k.to : k.from, out = k.transposed ? k.from : k.to;
  const int in_spread = k.transposed ? 1 : k.spread, out_spread = k.transposed ? k.spread : 1;
  const Index in_run = Index{in_spread} * k.channels, in_pitch = in.width * in_spread * in_run;
  const T* image = k.in + out_row / (out.height * out_spread) * in.height * in_pitch;
  const auto y = static_cast<int>(out_row % (out.height * out_spread));

  float* line = scratch<float>(Scratch::input, in.width * in_run + lanes);
  const int pieces = in_spread == 1 ? 1 : in.width;  // without taps, the whole row is one run
  for (int piece = 0; piece < pieces; ++piece) {
    blend<true>(image + piece * in_spread * in_run, rows, y, in_pitch, in_run, in.width * in_run / pieces,
                [&](Index c, Vec sum, Index) { store(line + piece * in_run + c, sum); });
  }

  const Index out_run = Index{out_spread} * k.channels, out_stride = out_spread * out_run;
  const Index first = out_row / out_spread * out.width * out_stride + out_row % out_spread * out_run;
  const auto finish = [&](Index i, Vec sum, Index count) FORGERY_INLINE_LAMBDA {
    store(k.out + i, k.addend ? sum + load(k.addend + i, count) : sum, count);
  };
  if (out_stride == 1) {  // a mask: neighbouring pixels fill the lanes
    float* sums = scratch<float>(Scratch::sums, out.width);
    for (int x = 0; x < out.width; ++x) {
      float sum = 0;
      for (int i = columns.starts[x]; i < columns.starts[x + 1]; ++i) {
        sum += line[columns.terms[i].position * in_run + columns.terms[i].tap] * columns.terms[i].weight;
      }
      sums[x] = sum;
    }
    for (int x = 0; x < out.width; x += lanes) finish(first + x, load(sums + x, out.width - x), out.width - x);
    return;
  }
  const auto blend_columns = [&](Index channels, int taps) FORGERY_INLINE_LAMBDA {
    for (int x = 0; x < out.width; ++x) {
      if (k.addend) read_ahead(k.addend + first + x * out_stride, taps * channels);
      for (int tap = 0; tap < taps; ++tap) {
        blend<false>(line, columns, x * taps + tap, in_run, channels, channels, [&](Index c, Vec sum, Index count) {
          finish(first + x * out_stride + tap * channels + c, sum, count);
        });
      }
    }
  };
  // On HPUNet's narrow maps, choosing strips anew for each pixel would cost more than the sums.
  if (out_spread == 1 && k.channels == 16) return blend_columns(16, 1);
  if (out_spread == 1 && k.channels == 32) return blend_columns(32, 1);
  blend_columns(k.channels, out_spread);
}

template <class T>
void run(Backend& backend, const kernel::Resample<T>& k) {
  const AxisTerms rows = resampling_terms(0, k.mode, k.from.height, k.to.height, k.spread, k.transposed);
  const AxisTerms columns = resampling_terms(1, k.mode, k.from.width, k.to.width, k.spread, k.transposed);
  const Index out_rows = Index{k.to.batch} * (k.transposed ? k.from.height * k.spread : k.to.height);
  const Index values =
      Index{k.to.batch} * larger(k.from.height, k.to.height) * larger(k.from.width, k.to.width) * k.channels;
  parallel_for(backend, Runs(out_rows, divide_up(values, out_rows)), [&](Index first, Index end) {
    for (Index row = first; row < end; ++row) resample_row(k, rows, columns, row);
  });
}

}  // namespace
}  // namespace forgery::cpu
