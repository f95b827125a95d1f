#pragma once

// The histograms count in fixed point: integer atomics give the same sum in any order, which floats would not.

#include "kernels/values.cuh"

namespace forgery::cuda {

inline constexpr int rarity_bins = kernel::rarity_range + 2;
inline constexpr unsigned whole_count = 1 << 24;

/// Tables are [batch, bins, channels].
struct RarityBin {
  Index entry;
  float beyond;
};

struct RarityLevel {
  float count, peak;
};

template <class T>
struct RarityBins {
  kernel::Rarity<T> k;
  Divisor channels{k.channels}, positions{k.positions};

  __device__ RarityBin operator[](unsigned i) const {
    const float magnitude = fminf(fabsf(k.in[i]), kernel::rarity_range);
    const int bin = static_cast<int>(magnitude), channel = channels.peel(i);
    return {(Index{positions.quotient(i)} * rarity_bins + bin) * k.channels + channel,
            magnitude - static_cast<float>(bin)};
  }
};

template <class T>
void rarity(Gpu& gpu, const kernel::Rarity<T>& k) {
  const Index entries = k.batch * rarity_bins * k.channels, values = k.batch * k.positions * k.channels;
  const Scratch<unsigned long long> count_memory(gpu, entries);
  const Scratch<RarityLevel> level_memory(gpu, entries);
  unsigned long long* const counts = count_memory.data();
  RarityLevel* const levels = level_memory.data();
  const RarityBins<T> bins{k};

  check(cudaMemsetAsync(counts, 0, entries * sizeof *counts, gpu.stream()), "clear memory");
  launch_each(gpu, values, [=] __device__(unsigned i) {
    const RarityBin bin = bins[i];
    const auto upper = static_cast<unsigned long long>(bin.beyond * whole_count);
    atomicAdd(counts + bin.entry, whole_count - upper);
    atomicAdd(counts + bin.entry + k.channels, upper);
  });
  launch_each(gpu, k.batch * k.channels, [=] __device__(unsigned image) {
    const int channel = bins.channels.peel(image);
    float peak = 0;
    for (int bin = rarity_bins - 1; bin >= 0; --bin) {
      const Index entry = (Index{image} * rarity_bins + bin) * k.channels + channel;
      const float count = bin < kernel::rarity_range ? static_cast<float>(counts[entry]) / whole_count : 0;
      peak = fmaxf(peak, count);
      levels[entry] = {count, peak};
    }
  });
  launch_each(gpu, values, [=] __device__(unsigned i) {
    const RarityBin bin = bins[i];
    const RarityLevel low = levels[bin.entry], high = levels[bin.entry + k.channels];
    const float peak = low.peak * (1 - bin.beyond) + high.peak * bin.beyond;
    const float count = low.count * (1 - bin.beyond) + high.count * bin.beyond;
    k.out[i] = T(logf((peak + kernel::rarity_prior) / (count + kernel::rarity_prior)));
  });
}

template <class T>
void run(Gpu& gpu, const kernel::Rarity<T>& k) {
  rarity(gpu, k);
}

}  // namespace forgery::cuda
