#pragma once

// Fixed filters that bring out an image's noise and compression traces.

#include <forgery/ops/elementwise.hpp>

namespace forgery {

/// The taps of a filter that is not learned.
class Stencil {
public:
  /// `weights` holds rows of `width` values around a centre, and each is multiplied by `gain`.
  Stencil(int width, std::initializer_list<int> weights, double gain = 1, int dilation = 1) {
    const int count = static_cast<int>(weights.size());
    require(width > 0 && count % width == 0 && count % 2 == 1 && count <= kernel::max_taps,
            "a stencil has odd sides and at most ", kernel::max_taps, " taps");
    for (int i = 0; const int weight : weights) {
      const int down = i / width - count / width / 2, right = i % width - width / 2;
      if (weight != 0) taps_.push_back({down * dilation, right * dilation, weight * gain});
      ++i;
    }
  }

  const std::vector<kernel::Tap<double>>& taps() const { return taps_; }

private:
  std::vector<kernel::Tap<double>> taps_;
};

inline Stencil laplacian(double gain, int dilation = 1) { return {3, {0, 1, 0, 1, -4, 1, 0, 1, 0}, gain, dilation}; }

/// Three high-pass filters of the spatial rich model (Fridrich and Kodovsky 2012).
inline std::array<Stencil, 3> srm_filters(double gain) {
  return {
      Stencil(3, {-1, 2, -1, 2, -4, 2, -1, 2, -1}, gain / 4),
      Stencil(5, {-1, 2, -2, 2, -1, 2, -6, 8, -6, 2, -2, 8, -12, 8, -2, 2, -6, 8, -6, 2, -1, 2, -2, 2, -1}, gain / 12),
      Stencil(3, {1, -2, 1}, gain / 2)};
}

namespace detail {

template <class T>
Tensor<T> filter(const Tensor<Real<T>>& x, const Stencil& stencil, kernel::FixedFilter<T> k) {
  Tensor<T> out(x.device(), x.shape());
  k.extent = extent_of("fixed_filter", x);
  k.channels = channels_of(x);
  for (const auto& tap : stencil.taps())
    k.taps[k.tap_count++] = {tap.down, tap.right, static_cast<Real<T>>(tap.weight)};
  k.in = x.data();
  k.out = out.data();
  launch(x.device(), k);
  return out;
}

}  // namespace detail

/// Filters each channel in full precision, with the border repeated, and stores the response as T.
template <class T>
Tensor<T> fixed_filter(const Tensor<Real<T>>& x, const Stencil& stencil, Response response = Response::linear,
                       double limit = 0) {
  using R = Real<T>;
  Tensor<T> out = detail::filter<T>(x, stencil, {.response = response, .limit = static_cast<R>(limit)});
  if (recording(x)) {
    on_backward(out, [=](const Tensor<T>& outer) {
      Tensor<R> g = cast<R>(outer);
      if (response != Response::linear) {
        const Tensor<R> plain = detail::filter<R>(x, stencil, {});
        g = g * (response == Response::clamped ? 1 - greater(abs(plain), limit) : sign(plain) / (abs(plain) + 1));
      }
      GradientOf(x).add(detail::filter<R>(g, stencil, {.transposed = true}));
    });
  }
  return out;
}

/// How much rarer each value's magnitude is, within its image and channel, than some larger one (kernel::Rarity).
/// A histogram has no useful slope, so this has no gradient.
template <class T>
Tensor<T> rarity(const Tensor<Real<T>>& x) {
  const kernel::Extent extent = extent_of("rarity", x);
  Tensor<T> out(x.device(), x.shape());
  launch(x.device(), kernel::Rarity<T>{extent.batch, x.shape().count(1, 3), channels_of(x), x.data(), out.data()});
  return out;
}

}  // namespace forgery
