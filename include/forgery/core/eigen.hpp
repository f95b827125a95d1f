#pragma once

#include <Eigen/Core>
#include <forgery/core/tensor.hpp>

namespace forgery {

template <class T>
using RowMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A tensor's own memory as a matrix with one column per channel.
template <class T>
Eigen::Map<RowMatrix<T>> as_matrix(const Tensor<T>& tensor) {
  require(tensor.device()->shares_host_memory(), "as_matrix: the tensor is on ", tensor.device()->name());
  const Index columns = tensor.shape().padded()[-1];
  return {tensor.data(), tensor.size() / columns, columns};
}

/// A matrix's own memory as a tensor. The matrix must outlive it.
template <class T>
Tensor<T> as_tensor(const Device& device, RowMatrix<T>& matrix) {
  require(device && device->shares_host_memory(), "as_tensor: the device must share the host's memory");
  return Tensor<T>::borrow(device, {matrix.rows(), matrix.cols()}, matrix.data());
}

}  // namespace forgery
