#pragma once

#include <forgery/backend/reference/spatial.hpp>
#include <forgery/core/eigen.hpp>
#include <numeric>

namespace forgery::reference {

using Matrix = RowMatrix<double>;

/// Absent values give zeros.
template <class T>
Matrix matrix_of(const T* values, Index rows, Index columns) {
  Matrix matrix(rows, columns);
  for (Index i = 0; i < matrix.size(); ++i) matrix.data()[i] = get(values, i);
  return matrix;
}

template <class T>
void put(T* values, const Matrix& matrix) {
  for (Index i = 0; i < matrix.size(); ++i) put(values, i, matrix.data()[i]);
}

/// One row per pixel, holding its window over all sources.
template <class T>
Matrix windows_of(const kernel::ConvInput<T>& in) {
  const int channels = std::accumulate(in.channels, in.channels + in.source_count, 0);
  Matrix windows = Matrix::Zero(pixel_count(in.extent), in.size * in.size * channels);
  for_each_tap(in.extent, in.size, [&](Index window, int tap, Index pixel) {
    const Index image = pixel / in.extent.height / in.extent.width;
    double* next = &windows(window, tap * channels);
    for (int source = 0; source < in.source_count; ++source) {
      for (int c = 0; c < in.channels[source]; ++c) {
        const double value = get(in.sources[source], pixel * in.channels[source] + c);
        *next++ = value * get(in.scale, image * channels + c, 1) + get(in.shift, c);
      }
    }
  });
  return windows;
}

/// The packed form is a [taps x inputs, outputs] matrix of T.
template <class T>
void run(const kernel::PackWeights<T>& k) {
  const Index taps = k.size * k.size;
  if (k.packed == nullptr) {
    *k.bytes = taps * k.input_count * k.outputs * sizeof(T);
    return;
  }
  for (Index tap = 0; tap < taps; ++tap) {
    for (Index input = 0; input < k.input_count; ++input) {
      for (Index output = 0; output < k.outputs; ++output) {
        const Index to = k.transposed ? ((taps - 1 - tap) * k.outputs + output) * k.input_count + input
                                      : (tap * k.input_count + input) * k.outputs + output;
        put(static_cast<T*>(k.packed), to, k.weight[(tap * k.inputs + k.first_input + input) * k.outputs + output]);
      }
    }
  }
}

template <class T>
void run(const kernel::Conv<T>& k) {
  const Matrix windows = windows_of(k.in);
  const Matrix products = windows * matrix_of(static_cast<const T*>(k.packed), windows.cols(), k.outputs);
  Matrix squares = Matrix::Zero(k.in.extent.batch, k.outputs);
  for (Index i = 0; i < products.size(); ++i) {
    const double sum = products.data()[i] + get(k.bias, i % k.outputs) + get(k.addend, i);
    const double value = activate<Math>(k.activation, sum);
    put(k.before_activation, i, sum);
    put(k.out, i, value);
    squares(i / (products.size() / squares.rows()), i % k.outputs) += value * value;
  }
  put(k.square_sums, squares);
}

template <class T>
void run(const kernel::ConvWeightGradient<T>& k) {
  const Matrix windows = windows_of(k.in).transpose();
  const Matrix products = windows * matrix_of(k.gradient, windows.cols(), k.outputs);
  for (Index i = 0; i < products.size(); ++i) put(k.weight_gradient, i, k.weight_gradient[i] + products.data()[i]);
}

/// Gives each row a mean of 0 and a variance of 1, and returns the factors that did it.
inline std::vector<double> standardize_rows(Matrix& x) {
  std::vector<double> factors;
  for (Index row = 0; row < x.rows(); ++row) {
    x.row(row).array() -= x.row(row).mean();
    factors.push_back(1 / std::sqrt(x.row(row).squaredNorm() / x.cols() + kernel::layer_norm_epsilon));
    x.row(row) *= factors.back();
  }
  return factors;
}

template <class T>
void put_normalized(T* out, Matrix x, const Real<T>* weight, const Real<T>* bias) {
  standardize_rows(x);
  for (Index i = 0; i < x.size(); ++i) put(out, i, x.data()[i] * weight[i % x.cols()] + bias[i % x.cols()]);
}

template <class T>
void run(const kernel::LayerNorm<T>& k) {
  put_normalized(k.out, matrix_of(k.in, k.pixels, k.channels), k.weight, k.bias);
}

template <class T>
void run(const kernel::LayerNormGradient<T>& k) {
  Matrix x = matrix_of(k.in, k.pixels, k.channels), gradient = matrix_of(k.gradient, k.pixels, k.channels);
  Matrix parameters = Matrix::Zero(2, k.channels);
  const Matrix weight = matrix_of(k.weight, 1, k.channels);
  const std::vector<double> factors = standardize_rows(x);
  for (Index pixel = 0; pixel < k.pixels; ++pixel) {
    auto g = gradient.row(pixel).array();
    parameters.row(0).array() += g * x.row(pixel).array();
    parameters.row(1).array() += g;
    g *= weight.row(0).array();
    g = factors[pixel] * (g - g.mean() - x.row(pixel).array() * (g * x.row(pixel).array()).mean());
  }
  put(k.in_gradient, gradient);
  put(k.parameter_gradients, parameters);
}

template <class T>
void run(const kernel::Depthwise<T>& k) {
  Matrix sums = matrix_of(k.addend, pixel_count(k.extent), k.channels);
  for (Index i = 0; i < sums.size(); ++i) sums.data()[i] += get(k.bias, i % k.channels);
  for_each_tap(k.extent, kernel::depthwise_size, [&](Index window, int tap, Index pixel) {
    if (k.flipped) tap = kernel::depthwise_size * kernel::depthwise_size - 1 - tap;
    for (int c = 0; c < k.channels; ++c) {
      sums(window, c) += get(k.in, pixel * k.channels + c) * k.weight[tap * k.channels + c];
    }
  });
  put(k.norm_weight ? k.before_norm : k.out, sums);
  if (k.norm_weight) put_normalized(k.out, sums, k.norm_weight, k.norm_bias);
}

template <class T>
void run(const kernel::DepthwiseWeightGradient<T>& k) {
  Matrix sums = matrix_of(k.weight_gradient, kernel::depthwise_size * kernel::depthwise_size, k.channels);
  for_each_tap(k.extent, kernel::depthwise_size, [&](Index window, int tap, Index pixel) {
    for (int c = 0; c < k.channels; ++c) {
      sums(tap, c) += get(k.in, pixel * k.channels + c) * get(k.gradient, window * k.channels + c);
    }
  });
  put(k.weight_gradient, sums);
}

}  // namespace forgery::reference
