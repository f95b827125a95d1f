#pragma once

// Each task reduces a fixed run of rows, and the runs are then combined in order.

#include "cpu/elementwise.hpp"

namespace forgery::cpu {
namespace {

/// Sums stay in registers for this many rows at a time, few enough to be read as streams.
constexpr Index pixels_per_strip = 8;

/// Reduces `rows` rows of `columns` values into `out`.
template <class T, class Combine>
void reduce_rows(const T* in, Index rows, Index columns, float* out, float identity, Combine combine) {
  if (columns == 1) {
    Vec total = splat(identity);
    Index row = 0;
    for (; row + lanes <= rows; row += lanes) total = combine(total, load(in + row));
    if (row < rows) total = keep_first(splat(1), rows - row) > 0 ? combine(total, load(in + row, rows - row)) : total;
    *out = across_lanes(total, combine)[0];
    return;
  }
  for (Index first = 0; first < rows; first += pixels_per_strip) {
    read_ahead(in + first * columns, smaller(rows - first, pixels_per_strip) * columns);
    for (Index c = 0; c < columns; c += lanes) {
      Vec total = splat(identity);
      for (Index row = first; row < smaller(rows, first + pixels_per_strip); ++row) {
        total = combine(total, load(in + row * columns + c, columns - c));
      }
      store(out + c, first == 0 ? total : combine(total, load(out + c, columns - c)), columns - c);
    }
  }
}

template <class T>
void sum_rows(const T* in, Index rows, Index columns, float* out) {
  reduce_rows(in, rows, columns, out, 0, [](Vec a, Vec b) { return a + b; });
}

template <class T>
void reduce_rows(kernel::Reduction reduction, const T* in, Index rows, Index columns, float* out) {
  if (reduction == kernel::Reduction::sum) return sum_rows(in, rows, columns, out);
  reduce_rows(in, rows, columns, out, -__builtin_inff(), [](Vec a, Vec b) { return larger(a, b); });
}

template <class T>
void run(Backend& backend, const kernel::Reduce<T>& k) {
  const Runs runs(k.length, k.inner, lanes);
  float* partials = runs.count > 1 ? scratch<float>(Scratch::partials, k.outer * runs.count * k.inner) : k.out;
  parallel_for(backend, Runs(k.outer * runs.count, runs.length * k.inner), [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) {
      const Index outer = runs.count > 1 ? i / runs.count : i, run = i - outer * runs.count;
      reduce_rows(k.reduction, k.in + (outer * k.length + runs.first(run)) * k.inner, runs.end(run) - runs.first(run),
                  k.inner, partials + i * k.inner);
    }
  });
  for (Index outer = 0; runs.count > 1 && outer < k.outer; ++outer) {
    reduce_rows(k.reduction, partials + outer * runs.count * k.inner, runs.count, k.inner, k.out + outer * k.inner);
  }
}

template <class T>
void sum_pixels(const kernel::ChannelSums<T> k, Index group, Index first, Index end, float* sums, float* products) {
  for (Index strip = first; strip < end; strip += pixels_per_strip) {
    const Index offset = (group * k.pixels + strip) * k.channels, values = pixels_per_strip * k.channels;
    read_ahead(k.x + offset, values);
    if (k.gradient) read_ahead(k.gradient + offset, values);
    if (k.gate) read_ahead(k.gate + offset, values);
    for (Index c = 0; c < k.channels; c += lanes) {
      const Index count = k.channels - c;
      const Vec centre = k.centre ? load(k.centre + group * k.channels + c, count) : Vec{};
      Vec sum{}, product{};
      for (Index pixel = strip; pixel < smaller(end, strip + pixels_per_strip); ++pixel) {
        const Index i = (group * k.pixels + pixel) * k.channels + c;
        const Vec v = load(k.x + i, count) - centre;
        Vec u = k.gradient ? load(k.gradient + i, count) : v;
        if (k.gate) u = load(k.gate + i, count) > 0 ? u : Vec{};
        sum += u;
        product += u * v;
      }
      store(sums + c, strip == first ? sum : sum + load(sums + c, count), count);
      store(products + c, strip == first ? product : product + load(products + c, count), count);
    }
  }
}

template <class T>
void run(Backend& backend, const kernel::ChannelSums<T>& k) {
  const Runs runs(k.pixels, k.channels, pixels_per_strip);
  const Index per_group = runs.count * k.channels;
  float* sums = scratch<float>(Scratch::partials, 2 * k.groups * per_group);
  float* products = sums + k.groups * per_group;
  parallel_for(backend, k.groups * runs.count, [&](int task) {
    const Index run = task % runs.count;
    sum_pixels(k, task / runs.count, runs.first(run), runs.end(run), sums + task * k.channels,
               products + task * k.channels);
  });
  for (Index group = 0; group < k.groups; ++group) {
    sum_rows(sums + group * per_group, runs.count, k.channels, k.sums + group * k.channels);
    sum_rows(products + group * per_group, runs.count, k.channels, k.products + group * k.channels);
  }
}

/// One histogram per lane, so a task takes one vector of channels.
template <class T>
void rarity_of_channels(const float* in, T* out, Index positions, Index stride, Index count) {
  constexpr int bins = kernel::rarity_range + 2;
  Vec counts[bins] = {}, peaks[bins] = {};
  const auto locate = [&](Index position, Ints& bin) {
    const Vec x = load(in + position * stride, count), magnitude = larger(x, -x);
    const Vec kept = magnitude < kernel::rarity_range ? magnitude : splat(kernel::rarity_range);
    bin = __builtin_convertvector(kept, Ints);
    return kept - __builtin_convertvector(bin, Vec);
  };
  Ints bin;
  for (Index position = 0; position < positions; ++position) {
    const Vec beyond = locate(position, bin);
    for (int lane = 0; lane < lanes; ++lane) {
      counts[bin[lane]][lane] += 1 - beyond[lane];
      counts[bin[lane] + 1][lane] += beyond[lane];
    }
  }
  counts[kernel::rarity_range] = Vec{};
  for (int i = kernel::rarity_range; i >= 0; --i) peaks[i] = larger(counts[i], peaks[i + 1]);
  for (Index position = 0; position < positions; ++position) {
    const Vec beyond = locate(position, bin);
    const auto height = [&](const Vec* histogram) {
      Vec low, high;
      for (int lane = 0; lane < lanes; ++lane) {
        low[lane] = histogram[bin[lane]][lane];
        high[lane] = histogram[bin[lane] + 1][lane];
      }
      return low + (high - low) * beyond + kernel::rarity_prior;
    };
    store(out + position * stride, Math<T>::log(height(peaks) / height(counts)), count);
  }
}

template <class T>
void run(Backend& backend, const kernel::Rarity<T>& k) {
  const Index vectors = divide_up(k.channels, lanes);
  parallel_for(backend, k.batch * vectors, [&](int task) {
    const Index c = task % vectors * lanes, first = task / vectors * k.positions * k.channels + c;
    rarity_of_channels(k.in + first, k.out + first, k.positions, k.channels, k.channels - c);
  });
}

}  // namespace
}  // namespace forgery::cpu
