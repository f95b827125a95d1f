#pragma once

#include <forgery/core/tensor.hpp>
#include <forgery/image/image.hpp>

namespace forgery {

/// Images of one size as a network's input: [batch, height, width, 3], from 0 to 1.
Tensor<float> to_tensor(const Device& device, std::span<const Image* const> images);

inline Tensor<float> to_tensor(const Device& device, const Image& image) {
  return to_tensor(device, std::array{&image});
}

}  // namespace forgery
