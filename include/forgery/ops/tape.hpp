#pragma once

#include <forgery/ops/strided.hpp>
#include <functional>

namespace forgery {

/// While a Tape lives, its thread's ops on tracked tensors record how to go backward.
///
///     Tape tape;
///     const auto loss = sum(layer.forward(x));
///     tape.backward(loss);  // now each parameter has a gradient()
class Tape {
public:
  Tape() : outer_(std::exchange(active(), this)) {}
  Tape(const Tape&) = delete;
  Tape& operator=(const Tape&) = delete;
  ~Tape() { active() = outer_; }

  /// Suspends recording while it lives.
  class Pause {
  public:
    Pause() : paused_(std::exchange(active(), nullptr)) {}
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { active() = paused_; }

  private:
    Tape* paused_;
  };

  static Tape*& active() {
    thread_local Tape* tape = nullptr;
    return tape;
  }

  void record(std::function<void()> step) { steps_.push_back(std::move(step)); }

  /// Adds the gradient of `weight` times the sum of `output` to the tracked tensors, and empties the tape.
  template <class T>
  void backward(const Tensor<T>& output, double weight = 1) {
    require(output.tracked(), "backward: the output depends on no tracked tensor");
    const Pause pause;
    *output.gradient_slot() = {full<T>(output.device(), output.shape(), weight)};
    // Dropping each step as it is done frees its activations for the gradients still to come.
    for (; !steps_.empty(); steps_.pop_back()) steps_.back()();
  }

private:
  Tape* outer_;
  std::vector<std::function<void()>> steps_;
};

/// A backward step's handle on an input's gradient. It does not keep the input's values alive.
template <class T>
class GradientOf {
public:
  explicit GradientOf(const Tensor<T>& tensor) : slot_(tensor.gradient_slot()), shape_(tensor.shape()) {}

  /// Whether the gradient is wanted.
  explicit operator bool() const { return slot_ != nullptr; }
  const Shape& shape() const { return shape_; }

  void add(const Tensor<T>& part) const {
    if (!slot_) return;
    const Tensor<T> shaped = part.view(shape_);
    if (slot_->writable) {
      blend(slot_->sum, 1, shaped, 1);
    } else {
      slot_->sum = slot_->sum ? map("backward", Formula::add, slot_->sum, shaped) : shaped;
    }
  }

  /// For a kernel that can add while it writes: `compute(addend)` gives its part plus the addend, which may be absent.
  template <class Compute>
  void add_fused(Compute&& compute) const {
    if (slot_) add(compute(slot_->writable ? Tensor<T>() : take()));
  }

  /// The sum so far, for a kernel to add to in place.
  const Tensor<T>& buffer(const Device& device) const {
    if (!slot_->writable) {
      *slot_ = {slot_->sum ? map(Formula::linear, slot_->sum, 1) : full<T>(device, shape_, 0), true};
    }
    return slot_->sum;
  }

  Tensor<T> take() const { return std::exchange(*slot_, {}).sum; }

private:
  std::shared_ptr<GradientSlot<T>> slot_;
  Shape shape_;
};

/// Whether an op on these inputs must record its backward step.
template <class... Inputs>
bool recording(const Inputs&... inputs) {
  return Tape::active() != nullptr && (inputs.tracked() || ...);
}

/// Tracks `output`, and records that `step` is to be called with its gradient.
template <class T, class Step>
void on_backward(Tensor<T>& output, Step step) {
  Tape::active()->record([gradient = GradientOf(output.track()), step = std::move(step)] {
    if (const Tensor<T> sum = gradient.take()) step(sum);
  });
}

}  // namespace forgery
