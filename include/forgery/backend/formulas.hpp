#pragma once

// The arithmetic that every back end shares, so that each formula is written once.

#include <forgery/core/scalar.hpp>

namespace forgery {

/// Functions of one value from each operand, `a` and `b`, and of two constants.
enum class Formula {
  constant,  ///< alpha
  linear,    ///< alpha a + beta
  clamp,     ///< a, kept within [alpha, beta]
  abs,
  sign,
  sqrt,
  exp,
  log,
  relu,
  gelu,
  sigmoid,
  softplus,
  add,  ///< alpha a + beta b
  multiply,
  divide,
  gate,             ///< a sigmoid(b)
  exp_difference,   ///< exp(a - b)
  relu_difference,  ///< a - b, or 0 if that is less
  greater,          ///< 1 where a > b, else 0
  equal,            ///< 1 where a = b, else 0
  relu_slope,       ///< a times ReLU's slope where it gave b
  gelu_slope,       ///< a times GELU's slope at b
  sigmoid_slope,    ///< a times the sigmoid's slope where it gave b
  sqrt_slope,       ///< a times the square root's slope where it gave b, and 0 at 0
};
inline constexpr int formula_count = static_cast<int>(Formula::sqrt_slope) + 1;

/// `Value` is a number or a vector of them. `Math` has its exp, log, sqrt, normal_cdf and normal_density.
template <class Math, class Value>
FORGERY_INLINE Value evaluate(Formula formula, Value a, Value b = Value(), Value alpha = Value(),
                              Value beta = Value()) {
  const Value zero{};
  const Value one = zero + 1;
  switch (formula) {
    case Formula::constant:
      return alpha;
    case Formula::linear:
      return alpha * a + beta;
    case Formula::clamp:
      return a < alpha ? alpha : a > beta ? beta : a;
    case Formula::abs:
      return a < zero ? -a : a;
    case Formula::sign:
      return a < zero ? -one : a > zero ? one : zero;
    case Formula::sqrt:
      return Math::sqrt(a);
    case Formula::exp:
      return Math::exp(a);
    case Formula::log:
      return Math::log(a);
    case Formula::relu:
      return a < zero ? zero : a;
    case Formula::gelu:
      return a * Math::normal_cdf(a);
    case Formula::sigmoid:
      return one / (one + Math::exp(-a));
    case Formula::softplus:
      return (a < zero ? zero : a) + Math::log(one + Math::exp(a < zero ? a : -a));
    case Formula::add:
      return alpha * a + beta * b;
    case Formula::multiply:
      return a * b;
    case Formula::divide:
      return a / b;
    case Formula::gate:
      return a / (one + Math::exp(-b));
    case Formula::exp_difference:
      return Math::exp(a - b);
    case Formula::relu_difference:
      return a < b ? zero : a - b;
    case Formula::greater:
      return a > b ? one : zero;
    case Formula::equal:
      return a == b ? one : zero;
    case Formula::relu_slope:
      return b > zero ? a : zero;
    case Formula::gelu_slope:
      return a * (Math::normal_cdf(b) + b * Math::normal_density(b));
    case Formula::sigmoid_slope:
      return a * b * (one - b);
    case Formula::sqrt_slope:
      return b > zero ? a / (b + b) : zero;
  }
  return zero;
}

enum class Activation { none, relu, gelu };

template <class Math, class Value>
FORGERY_INLINE Value activate(Activation activation, Value x) {
  if (activation == Activation::gelu) return evaluate<Math>(Formula::gelu, x);
  return activation == Activation::relu ? evaluate<Math>(Formula::relu, x) : x;
}

/// What follows a fixed filter.
enum class Response {
  linear,
  clamped,        ///< Kept within plus and minus a limit.
  log_magnitude,  ///< log(1 + |x|)
};

template <class Math, class Value>
FORGERY_INLINE Value respond(Response response, Value x, Value limit) {
  if (response == Response::clamped) return evaluate<Math>(Formula::clamp, x, x, -limit, limit);
  return response == Response::log_magnitude ? Math::log(evaluate<Math>(Formula::abs, x) + 1) : x;
}

enum class Resampling {
  bilinear,  ///< With pixel centres aligned, as PyTorch's align_corners=False.
  average,   ///< Over the bins of PyTorch's adaptive average pooling.
};

/// The run of input positions that one output position reads along an axis.
template <class R>
struct Footprint {
  int first;
  int count;
  R first_weight;
  R other_weight;
};

template <class R>
FORGERY_INLINE Footprint<R> footprint(Resampling mode, Index position, Index from, Index to) {
  if (mode == Resampling::average) {
    const auto first = static_cast<int>(position * from / to);
    const auto count = static_cast<int>(((position + 1) * from + to - 1) / to) - first;
    return {first, count, R(1) / R(count), R(1) / R(count)};
  }
  const Index centre = (2 * position + 1) * from - to;  // in units of 1 / (2 to), so that it is exact
  const auto first = static_cast<int>(centre < 0 ? 0 : centre / (2 * to));
  if (centre <= 0 || first == from - 1) return {first, 1, R(1), R(0)};
  const R beyond = R(centre % (2 * to)) / R(2 * to);
  return {first, 2, 1 - beyond, beyond};
}

}  // namespace forgery
