#pragma once

#include <forgery/ops/strided.hpp>
#include <functional>

namespace forgery {

/// A computation that runs again and again. Once its inputs have had the same shapes a few times in a row, a device
/// that can (Backend::record) replays its kernels as one launch. Elsewhere this only calls it.
///
/// It must launch the same kernels for the same shapes, and other tensors that it uses must stay where they are.
/// Inputs may be absent, except for the first. A call may overwrite the result of the one before.
template <class T, class Result = Tensor<T>>
class Repeated {
public:
  using Tensors = std::vector<Tensor<T>>;

  template <class Compute>
  Result operator()(const Tensors& inputs, Compute&& compute) try {
    const Device& device = inputs.front().device();
    if (!device->can_record()) return compute(inputs);
    const std::vector<Shape> shapes = shapes_of(inputs);
    streak_ = shapes == last_shapes_ ? streak_ + 1 : 1;
    last_shapes_ = shapes;
    if (streak_ == calls_to_record && shapes != shapes_of(recording_.inputs)) record(inputs, compute);
    if (!recording_.replay || shapes != shapes_of(recording_.inputs)) return compute(inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) assign(recording_.inputs[i], inputs[i]);
    }
    recording_.replay();
    return recording_.result;
  } catch (...) {
    *this = {};  // frees the recording's memory, in case that is what was lacking
    throw;
  }

  bool recorded() const { return static_cast<bool>(recording_.replay); }

private:
  /// The first call makes the libraries' plans, and two alike are often chance.
  static constexpr Index calls_to_record = 3;

  static std::vector<Shape> shapes_of(const Tensors& tensors) {
    std::vector<Shape> shapes;
    for (const Tensor<T>& tensor : tensors) shapes.push_back(tensor ? tensor.shape().padded() : Shape());
    return shapes;
  }

  template <class Compute>
  void record(const Tensors& inputs, Compute& compute) {
    const Device& device = inputs.front().device();
    recording_ = {};
    for (const Tensor<T>& input : inputs) recording_.inputs.push_back(input ? Tensor<T>(device, input.shape()) : input);
    recording_.replay = device->record([&] { recording_.result = compute(recording_.inputs); });
  }

  struct Recording {
    Tensors inputs;
    Result result;
    std::function<void()> replay;
  } recording_;
  std::vector<Shape> last_shapes_;
  Index streak_ = 0;
};

}  // namespace forgery
