#pragma once

#include <algorithm>
#include <cmath>
#include <forgery/backend/kernels.hpp>
#include <numbers>
#include <vector>

namespace forgery::reference {

/// The reference works in double whatever it stores.
struct Math {
  static double exp(double x) { return std::exp(x); }
  static double log(double x) { return std::log(x); }
  static double sqrt(double x) { return std::sqrt(x); }
  static double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }
  static double normal_density(double x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi); }
};

/// A value of an array that may be absent.
template <class T>
double get(const T* values, Index index, double otherwise = 0) {
  return values == nullptr ? otherwise : static_cast<Real<T>>(values[index]);
}

template <class T>
void put(T* values, Index index, double value) {
  if (values != nullptr) values[index] = T(static_cast<Real<T>>(value));
}

template <class T>
void run(const kernel::Map<T>& k) {
  for (Index i = 0; i < k.sizes[0] * k.sizes[1] * k.sizes[2] * k.sizes[3]; ++i) {
    Index a = 0, b = 0, out = 0;
    for (Index axis = 3, rest = i; rest > 0; rest /= k.sizes[axis--]) {
      a += rest % k.sizes[axis] * k.a_strides[axis];
      b += rest % k.sizes[axis] * k.b_strides[axis];
      out += rest % k.sizes[axis] * k.out_strides[axis];
    }
    put(k.out, out, evaluate<Math, double>(k.formula, get(k.a, a), get(k.b, b), k.alpha, k.beta));
  }
}

template <class T>
void run(const kernel::Narrow<T>& k) {
  for (Index i = 0; i < k.count; ++i) put(k.out, i, k.in[i]);
}

template <class T>
void run(const kernel::Widen<T>& k) {
  for (Index i = 0; i < k.count; ++i) put(k.out, i, get(k.in, i));
}

template <class T>
void run(const kernel::Reduce<T>& k) {
  for (Index i = 0; i < k.outer * k.inner; ++i) {
    const T* column = k.in + i / k.inner * k.length * k.inner + i % k.inner;
    double result = get(column, 0);
    for (Index row = 1; row < k.length; ++row) {
      const double value = get(column, row * k.inner);
      result = k.reduction == kernel::Reduction::sum ? result + value : std::max(result, value);
    }
    put(k.out, i, result);
  }
}

template <class T>
void run(const kernel::ChannelSums<T>& k) {
  for (Index c = 0; c < k.groups * k.channels; ++c) {
    double sum = 0, product = 0;
    for (Index pixel = 0; pixel < k.pixels; ++pixel) {
      const Index i = (c / k.channels * k.pixels + pixel) * k.channels + c % k.channels;
      const double v = get(k.x, i) - get(k.centre, c);
      const double u = get(k.gate, i, 1) > 0 ? get(k.gradient, i, v) : 0;
      sum += u;
      product += u * v;
    }
    put(k.sums, c, sum);
    put(k.products, c, product);
  }
}

template <class T>
void run(const kernel::ChannelAffine<T>& k) {
  for (Index i = 0; i < k.groups * k.pixels * k.channels; ++i) {
    const Index c = i / (k.pixels * k.channels) * k.channels + i % k.channels;
    const double a = get(k.gate, i, 1) > 0 ? get(k.a, i) : 0;
    const double sum = a * get(k.a_scale, c, 1) + get(k.b, i) * get(k.b_scale, c, 1) + get(k.shift, c);
    const double value = activate<Math>(k.activation, sum);
    put(k.out, i, k.gelu_input ? evaluate<Math>(Formula::gelu_slope, value, get(k.gelu_input, i)) : value);
  }
}

template <class T>
void run(const kernel::Rarity<T>& k) {
  for (Index c = 0; c < k.batch * k.channels; ++c) {
    const Index first = c / k.channels * k.positions * k.channels + c % k.channels;
    const auto locate = [&](Index position) {
      const double magnitude = std::fmin(std::abs(k.in[first + position * k.channels]), kernel::rarity_range);
      return std::pair(static_cast<int>(magnitude), magnitude - std::floor(magnitude));
    };
    std::vector<double> counts(kernel::rarity_range + 2);
    for (Index position = 0; position < k.positions; ++position) {
      const auto [bin, beyond] = locate(position);
      counts[bin] += 1 - beyond;
      counts[bin + 1] += beyond;
    }
    counts[kernel::rarity_range] = 0;
    std::vector<double> peaks = counts;
    for (int bin = kernel::rarity_range; bin >= 0; --bin) peaks[bin] = std::max(peaks[bin], peaks[bin + 1]);
    for (Index position = 0; position < k.positions; ++position) {
      const auto [bin, beyond] = locate(position);
      const double peak = std::lerp(peaks[bin], peaks[bin + 1], beyond);
      const double count = std::lerp(counts[bin], counts[bin + 1], beyond);
      put(k.out, first + position * k.channels,
          std::log((peak + kernel::rarity_prior) / (count + kernel::rarity_prior)));
    }
  }
}

template <class T>
void run(const kernel::ExternalAttention<T>& k) {
  for (Index first = 0; first < k.batch * k.pixels; first += k.pixels) {
    std::vector<double> totals(k.pixels, kernel::attention_epsilon), read(k.pixels * k.channels);
    for (Index slot = 0; slot < k.slots; ++slot) {
      std::vector<double> powers(k.pixels);
      for (Index i = 0; i < k.pixels * k.channels; ++i) {
        powers[i / k.channels] += get(k.in, first * k.channels + i) * k.keys[i % k.channels * k.slots + slot];
      }
      const double top = std::ranges::max(powers);
      double sum = 0;
      for (double& power : powers) sum += power = std::exp(power - top);
      for (Index pixel = 0; pixel < k.pixels; ++pixel) totals[pixel] += powers[pixel] / sum;
      for (Index i = 0; i < k.pixels * k.channels; ++i) {
        read[i] += powers[i / k.channels] / sum * k.values[slot * k.channels + i % k.channels];
      }
    }
    for (Index i = 0, at = first * k.channels; i < k.pixels * k.channels; ++i, ++at) {
      put(k.out, at, get(k.in, at) + read[i] / totals[i / k.channels]);
    }
  }
}

template <class T>
void run(const kernel::AdamW<T>& k) {
  for (Index i = 0; i < k.count; ++i) {
    const double gradient = get(k.gradients, i) * *k.gradient_scale;
    put(k.mean, i, k.beta1 * get(k.mean, i) + (1 - k.beta1) * gradient);
    put(k.variance, i, k.beta2 * get(k.variance, i) + (1 - k.beta2) * gradient * gradient);
    const double step = k.mean[i] / k.mean_correction / (std::sqrt(k.variance[i] / k.variance_correction) + k.epsilon);
    put(k.values, i, k.values[i] - k.rate * (k.decay * get(k.values, i) + step));
  }
}

}  // namespace forgery::reference
