#pragma once

// Arithmetic value by value. Two operands broadcast as NumPy's do.

#include <forgery/ops/reduce.hpp>

namespace forgery {
namespace detail {

/// `backward(g, x, y)` gives the gradient of x from that of y = formula(x).
template <class T, class Backward>
Tensor<T> unary(Formula formula, const Tensor<T>& x, Backward backward, double alpha = 0, double beta = 0) {
  Tensor<T> out = map(formula, x, alpha, beta);
  if (recording(x)) {
    on_backward(out, [=, y = out.detached()](const Tensor<T>& g) { GradientOf(x).add(backward(g, x, y)); });
  }
  return out;
}

/// Adds what `compute()` gives, summed over the axes along which the input was broadcast.
template <class T, class Compute>
void add_broadcast(const GradientOf<T>& gradient, Compute&& compute) {
  if (gradient) gradient.add(sum_to(compute(), gradient.shape()));
}

template <class T>
Tensor<T> signed_sum(std::string_view op, const Tensor<T>& a, const Tensor<T>& b, double sign) {
  Tensor<T> out = map(op, Formula::add, a, b, 1, sign);
  if (recording(a, b)) {
    on_backward(out, [da = GradientOf(a), db = GradientOf(b), sign](const Tensor<T>& g) {
      add_broadcast(da, [&] { return g; });
      add_broadcast(db, [&] { return sign > 0 ? g : map(Formula::linear, g, sign); });
    });
  }
  return out;
}

}  // namespace detail

/// scale x + shift
template <class T>
Tensor<T> linear(const Tensor<T>& x, double scale, double shift = 0) {
  Tensor<T> out = map(Formula::linear, x, scale, shift);
  if (recording(x)) {
    on_backward(out, [dx = GradientOf(x), scale](const Tensor<T>& g) { dx.add(scale == 1 ? g : linear(g, scale)); });
  }
  return out;
}

// clang-format off
template <class T> Tensor<T> operator+(const Tensor<T>& x, double number) { return linear(x, 1, number); }
template <class T> Tensor<T> operator-(const Tensor<T>& x, double number) { return linear(x, 1, -number); }
template <class T> Tensor<T> operator*(const Tensor<T>& x, double number) { return linear(x, number); }
template <class T> Tensor<T> operator/(const Tensor<T>& x, double number) { return linear(x, 1 / number); }
template <class T> Tensor<T> operator-(double number, const Tensor<T>& x) { return linear(x, -1, number); }
template <class T> Tensor<T> operator-(const Tensor<T>& x) { return linear(x, -1); }
// clang-format on

template <class T>
Tensor<T> operator+(const Tensor<T>& a, const Tensor<T>& b) {
  return detail::signed_sum("add", a, b, 1);
}

template <class T>
Tensor<T> operator-(const Tensor<T>& a, const Tensor<T>& b) {
  return detail::signed_sum("subtract", a, b, -1);
}

template <class T>
Tensor<T> operator*(const Tensor<T>& a, const Tensor<T>& b) {
  Tensor<T> out = map("multiply", Formula::multiply, a, b);
  if (recording(a, b)) {
    on_backward(out, [a, b](const Tensor<T>& g) {
      detail::add_broadcast(GradientOf(a), [&] { return g * b; });
      detail::add_broadcast(GradientOf(b), [&] { return g * a; });
    });
  }
  return out;
}

template <class T>
Tensor<T> operator/(const Tensor<T>& a, const Tensor<T>& b) {
  Tensor<T> out = map("divide", Formula::divide, a, b);
  if (recording(a, b)) {
    on_backward(out, [da = GradientOf(a), b, quotient = out.detached()](const Tensor<T>& g) {
      Tensor<T> share = g / b;
      detail::add_broadcast(da, [&] { return share; });
      if (b.tracked()) GradientOf(b).add(-sum_to(share * quotient, b.shape()));
    });
  }
  return out;
}

/// 1 where a > b and 0 elsewhere. It has no gradient, nor has sign().
template <class T>
Tensor<T> greater(const Tensor<T>& a, const Tensor<T>& b) {
  return map("greater", Formula::greater, a, b);
}

template <class T>
Tensor<T> greater(const Tensor<T>& a, double bound) {
  return greater(a, full<T>(a.device(), {}, bound));
}

template <class T>
Tensor<T> sign(const Tensor<T>& x) {
  return map(Formula::sign, x);
}

template <class T>
Tensor<T> abs(const Tensor<T>& x) {
  return detail::unary(Formula::abs, x, [](auto& g, auto& in, auto&) { return g * sign(in); });
}

template <class T>
Tensor<T> clamp(const Tensor<T>& x, double low, double high) {
  const auto backward = [](auto& g, auto& in, auto& y) { return g * map("clamp", Formula::equal, in, y); };
  return detail::unary(Formula::clamp, x, backward, low, high);
}

/// Its slope at 0 counts as 0, as that of a norm does.
template <class T>
Tensor<T> sqrt(const Tensor<T>& x) {
  return detail::unary(Formula::sqrt, x,
                       [](auto& g, auto&, auto& y) { return map("sqrt", Formula::sqrt_slope, g, y); });
}

template <class T>
Tensor<T> exp(const Tensor<T>& x) {
  return detail::unary(Formula::exp, x, [](auto& g, auto&, auto& y) { return g * y; });
}

template <class T>
Tensor<T> log(const Tensor<T>& x) {
  return detail::unary(Formula::log, x, [](auto& g, auto& in, auto&) { return g / in; });
}

template <class T>
Tensor<T> relu(const Tensor<T>& x) {
  return detail::unary(Formula::relu, x,
                       [](auto& g, auto&, auto& y) { return map("relu", Formula::relu_slope, g, y); });
}

/// The exact one, x times the normal distribution function.
template <class T>
Tensor<T> gelu(const Tensor<T>& x) {
  const auto backward = [](auto& g, auto& in, auto&) { return map("gelu", Formula::gelu_slope, g, in); };
  return detail::unary(Formula::gelu, x, backward);
}

template <class T>
Tensor<T> sigmoid(const Tensor<T>& x) {
  const auto backward = [](auto& g, auto&, auto& y) { return map("sigmoid", Formula::sigmoid_slope, g, y); };
  return detail::unary(Formula::sigmoid, x, backward);
}

/// x sigmoid(logits), in one pass.
template <class T>
Tensor<T> gate(const Tensor<T>& x, const Tensor<T>& logits) {
  Tensor<T> out = map("gate", Formula::gate, x, logits);
  if (recording(x, logits)) {
    on_backward(out, [dx = GradientOf(x), logits, y = out.detached()](const Tensor<T>& g) {
      detail::add_broadcast(dx, [&] { return gate(g, logits); });
      detail::add_broadcast(GradientOf(logits), [&] { return gate(g * y, -logits); });
    });
  }
  return out;
}

/// log(1 + exp(x)), without overflow.
template <class T>
Tensor<T> softplus(const Tensor<T>& x) {
  return detail::unary(Formula::softplus, x, [](auto& g, auto& in, auto&) { return gate(g, in); });
}

}  // namespace forgery
