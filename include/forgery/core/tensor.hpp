#pragma once

#include <forgery/core/device.hpp>
#include <forgery/core/shape.hpp>
#include <span>
#include <vector>

namespace forgery {

template <class T>
struct GradientSlot;

/// A contiguous array on one device. Copies share its memory, and ops never change their inputs.
template <class T>
class Tensor {
public:
  /// An absent tensor, as for an optional input that is left out.
  Tensor() = default;
  /// With undefined values.
  Tensor(const Device& device, const Shape& shape)
      : storage_(std::make_shared<Storage>(checked(device), shape.count() * sizeof(T))), shape_(shape) {}
  Tensor(const Device& device, const Shape& shape, std::span<const T> values) : Tensor(device, shape) {
    upload(values);
  }

  /// Wraps the caller's memory on `device`, which must outlive the tensor.
  static Tensor borrow(const Device& device, const Shape& shape, T* data) {
    Tensor tensor;
    tensor.storage_ = std::make_shared<Storage>(checked(device), static_cast<void*>(data));
    tensor.shape_ = shape;
    return tensor;
  }

  explicit operator bool() const { return storage_ != nullptr; }
  const Shape& shape() const { return shape_; }
  Index size() const { return shape_.count(); }
  const Device& device() const {
    require(storage_ != nullptr, "a tensor is absent; a layer needs initialize() or loaded weights before use");
    return storage_->device();
  }
  /// A device pointer, or null for an absent tensor.
  T* data() const { return storage_ ? static_cast<T*>(storage_->data()) + offset_ : nullptr; }

  void upload(std::span<const T> values) const {
    require(std::ssize(values) == size(), "upload: ", values.size(), " values for the shape ", shape_);
    device()->upload(data(), values.data(), values.size_bytes());
  }
  /// Waits for the device.
  std::vector<T> download() const {
    std::vector<T> values(size());
    device()->download(values.data(), data(), values.size() * sizeof(T));
    return values;
  }
  /// The only value. Waits for the device.
  T item() const {
    require(size() == 1, "item: the shape ", shape_, " holds more than one value");
    return download().front();
  }
  Tensor to(const Device& other) const { return other == device() ? *this : Tensor(other, shape_, download()); }

  /// Some of the same memory under another shape. Gradients do not flow through it; they do through reshape().
  Tensor view(const Shape& shape, Index offset = 0) const {
    require(offset >= 0 && offset + shape.count() <= size(), "view: ", shape, " at ", offset, " leaves ", shape_);
    Tensor part;
    part.storage_ = storage_;
    part.shape_ = shape;
    part.offset_ = offset_ + offset;
    return part;
  }
  Tensor detached() const { return view(shape_); }

  /// From now on, a Tape finds this tensor's gradient.
  Tensor& track() {
    if (!slot_) slot_ = std::make_shared<GradientSlot<T>>();
    return *this;
  }
  bool tracked() const { return slot_ != nullptr; }
  /// Absent until a backward pass has reached this tensor.
  Tensor gradient() const { return slot_ ? slot_->sum : Tensor(); }
  const std::shared_ptr<GradientSlot<T>>& gradient_slot() const { return slot_; }

private:
  static const Device& checked(const Device& device) {
    require(device != nullptr, "a tensor needs a device");
    return device;
  }

  std::shared_ptr<Storage> storage_;
  std::shared_ptr<GradientSlot<T>> slot_;
  Shape shape_;
  Index offset_ = 0;
};

/// Where the gradient of a tensor and its copies is summed.
template <class T>
struct GradientSlot {
  Tensor<T> sum;
  bool writable = false;  ///< No other tensor's gradient shares `sum`, so it may be added to in place.
};

}  // namespace forgery
