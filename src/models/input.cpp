#include <forgery/models/input.hpp>

namespace forgery {

Tensor<float> to_tensor(const Device& device, std::span<const Image* const> images) {
  require(!images.empty(), "to_tensor: there are no images");
  const int width = images.front()->width(), height = images.front()->height();
  Tensor<float> tensor(device, {std::ssize(images), height, width, Image::channels});
  std::vector<float> staged(device->shares_host_memory() ? 0 : tensor.size());
  float* next = staged.empty() ? tensor.data() : staged.data();
  for (const Image* image : images) {
    require(image->width() == width && image->height() == height, "to_tensor: the images differ in size");
    next = std::ranges::transform(image->samples(), next, [](std::uint8_t level) { return level / 255.F; }).out;
  }
  if (!staged.empty()) tensor.upload(staged);
  return tensor;
}

}  // namespace forgery
