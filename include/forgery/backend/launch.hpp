#pragma once

#include <forgery/backend/kernels.hpp>
#include <forgery/core/tensor.hpp>
#include <string_view>

namespace forgery {

/// Queues one kernel on a device.
template <template <class> class Launch, class T>
void launch(const Device& device, const Launch<T>& arguments) {
  const auto run = device->kernels<T>().template entry<Launch<T>>();
  if (run == nullptr) fail(ErrorCode::invalid_argument, device->name(), " has no kernels for this element type");
  run(*device, arguments);
}

/// The device of `first`, after checking that those of `others` that are present live there too.
template <class T, class... Others>
const Device& common_device(std::string_view op, const Tensor<T>& first, const Tensor<Others>&... others) {
  const Device& device = first.device();
  require(((!others || others.device() == device) && ...), op, ": the tensors are on different devices");
  return device;
}

template <class T>
kernel::Extent extent_of(std::string_view op, const Tensor<T>& map) {
  const Shape& shape = map.shape();
  require(shape.rank() == 4, op, ": expected [batch, height, width, channels], got ", shape);
  require(shape.count(0, 3) < (Index{1} << 31) && shape[3] < (1 << 24), op, ": the shape ", shape, " is too large");
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
}

template <class T>
int channels_of(const Tensor<T>& map) {
  return static_cast<int>(map.shape()[-1]);
}

/// Checks the shape of a tensor that may be absent.
template <class T>
void require_shape(std::string_view op, std::string_view name, const Tensor<T>& tensor, const Shape& expected) {
  require(!tensor || tensor.shape() == expected, op, ": ", name, " has the shape ", tensor.shape(), ", not ", expected);
}

}  // namespace forgery
