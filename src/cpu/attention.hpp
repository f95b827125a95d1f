#pragma once

// External attention is bound by its wide map of slots if that is stored, so each of the two passes computes the
// slots anew, for a few pixels at a time that stay in the L1 cache.

#include "cpu/math.hpp"

namespace forgery::cpu {
namespace {

constexpr int attention_pixels = lanes == 16 ? 8 : 6;

/// Multiplies `attention_pixels` rows, `pitch` apart, by [inner, columns] weights. Calls `use(row, column, sums)`.
template <class Use>
FORGERY_INLINE void multiply_rows(const float* rows, int pitch, const float* weights, int inner, int columns, Use use) {
  for_each_strip<2>(columns, [&](auto vectors, Index column, Index count) FORGERY_INLINE_LAMBDA {
    Vec sums[attention_pixels][vectors.value] = {}, weight[vectors.value];
    for (Index i = 0; i < inner; ++i) {
      for (int v = 0; v < vectors.value; ++v)
        weight[v] = in_register(load(weights + i * columns + column + v * lanes, count));
      FORGERY_UNROLL
      for (Index row = 0; row < attention_pixels; ++row) {
        for (int v = 0; v < vectors.value; ++v) sums[row][v] += rows[row * pitch + i] * weight[v];
      }
    }
    FORGERY_UNROLL
    for (int row = 0; row < attention_pixels; ++row) {
      for (int v = 0; v < vectors.value; ++v) use(row, static_cast<int>(column) + v * lanes, sums[row][v]);
    }
  });
}

/// One thread's few pixels, as floats, and their logits.
template <class T>
struct SlotLogits {
  const kernel::ExternalAttention<T> k;
  const int pitch = round_up(k.slots, lanes);
  float* const pixels = scratch<float>(Scratch::input, attention_pixels* k.channels);
  float* const logits = scratch<float>(Scratch::second_input, attention_pixels* pitch);

  /// `first` counts through the batch. Rows past `count` are those of black pixels.
  void compute(Index first, int count) const {
    const T* in = k.in + first * k.channels;
    const int values = count * k.channels, room = attention_pixels * k.channels;
    read_ahead(in, room);
    for (int i = 0; i < room; i += lanes) store(pixels + i, i < values ? load(in + i, values - i) : Vec{}, room - i);
    multiply_rows(pixels, k.channels, k.keys, k.channels, k.slots,
                  [&](int row, int slot, Vec sums) FORGERY_INLINE_LAMBDA { store(at(row, slot), sums); });
  }
  FORGERY_INLINE float* at(int row, int slot) const { return logits + Index{row} * pitch + slot; }
};

/// For each slot, the greatest logit of these pixels, and the sum of exp(logit - greatest).
template <class T>
void sum_slot_powers(const SlotLogits<T> block, Index first, Index end, Vec* tops, Vec* totals) {
  for (int v = 0; v < block.pitch / lanes; ++v) tops[v] = splat(-__FLT_MAX__), totals[v] = Vec{};
  for (; first < end; first += attention_pixels) {
    const auto count = static_cast<int>(smaller<Index>(attention_pixels, end - first));
    block.compute(first, count);
    for (int v = 0; v < block.pitch / lanes; ++v) {
      Vec top = tops[v];
      for (int row = 0; row < count; ++row) top = larger(top, load(block.at(row, v * lanes)));
      Vec total = totals[v] * Math<T>::exp(tops[v] - top);
      for (int row = 0; row < count; ++row) total += Math<T>::exp(load(block.at(row, v * lanes)) - top);
      tops[v] = top, totals[v] = total;
    }
  }
}

template <class T>
void read_slots(const SlotLogits<T> block, Index first, Index end, const Vec* tops, const Vec* shares) {
  const kernel::ExternalAttention<T>& k = block.k;
  for (; first < end; first += attention_pixels) {
    const auto count = static_cast<int>(smaller<Index>(attention_pixels, end - first));
    block.compute(first, count);
    Vec scales[attention_pixels] = {};
    for (int row = 0; row < count; ++row) {
      Vec total{};
      for (int v = 0; v < block.pitch / lanes; ++v) {
        const Vec attention = Math<T>::exp(load(block.at(row, v * lanes)) - tops[v]) * shares[v];
        store(block.at(row, v * lanes), attention);
        total += attention;
      }
      scales[row] = splat(1 / (lane_sum(total)[0] + static_cast<float>(kernel::attention_epsilon)));
    }
    const auto finish = [&](Index row, int c, Vec sums) FORGERY_INLINE_LAMBDA {
      const Index i = row * k.channels + c, left = k.channels - c;
      if (row < count) store(k.out + first * k.channels + i, load(block.pixels + i, left) + sums * scales[row], left);
    };
    multiply_rows(block.logits, block.pitch, k.values, k.slots, k.channels, finish);
  }
}

template <class T>
void run(Backend& backend, const kernel::ExternalAttention<T>& k) {
  const Runs runs(k.pixels, k.slots, attention_pixels);
  const Index vectors = divide_up(k.slots, lanes), per_image = runs.count * vectors;
  Vec* tops = scratch<Vec>(Scratch::partials, 2 * k.batch * per_image);
  Vec* totals = tops + k.batch * per_image;
  parallel_for(backend, k.batch * runs.count, [&](int task) {
    const Index start = task / runs.count * k.pixels, run = task % runs.count;
    sum_slot_powers<T>({k}, start + runs.first(run), start + runs.end(run), tops + task * vectors,
                       totals + task * vectors);
  });
  // Each image's first run takes the results of all, with the total inverted.
  for (Index i = 0; i < k.batch * vectors; ++i) {
    const Index first = i / vectors * per_image + i % vectors, end = first + per_image;
    Vec top = tops[first], total{};
    for (Index at = first; at < end; at += vectors) top = larger(top, tops[at]);
    for (Index at = first; at < end; at += vectors) total += totals[at] * Math<T>::exp(tops[at] - top);
    tops[first] = top;
    totals[first] = keep_first(1 / total, static_cast<int>(k.slots - i % vectors * lanes));
  }
  parallel_for(backend, k.batch * runs.count, [&](int task) {
    const Index image = task / runs.count, start = image * k.pixels, run = task % runs.count;
    read_slots<T>({k}, start + runs.first(run), start + runs.end(run), tops + image * per_image,
                  totals + image * per_image);
  });
}

}  // namespace
}  // namespace forgery::cpu
