#include <forgery/train/batch.hpp>

#include <forgery/models/input.hpp>

namespace forgery {

Batch make_batch(const Device& device, std::span<const Sample> samples) {
  std::vector<const Image*> images;
  for (const Sample& sample : samples) images.push_back(&sample.image);
  Batch batch{to_tensor(device, images)};

  const Shape shape = batch.images.shape().with(-1, 1);
  const Index height = shape[1], width = shape[2];
  std::vector<float> mask(shape.count()), weight(shape.count()), forged;
  for (Index first = 0; const Sample& sample : samples) {
    forged.push_back(sample.label == "real" ? 0 : 1);
    if (!sample.mask.empty()) {
      require(sample.mask.width() == width && sample.mask.height() == height,
              "make_batch: a mask has another size than its image");
      std::ranges::transform(sample.mask.samples(), &mask[first], [](std::uint8_t level) { return level > 127; });
    }
    const bool mask_is_known = !sample.mask.empty() || sample.label == "real";
    for (Index y = 0; mask_is_known && y < sample.valid_height; ++y)
      std::fill_n(&weight[first + y * width], sample.valid_width, 1);
    first += height * width;
  }
  batch.targets = {Tensor<float>(device, shape, mask), Tensor<float>(device, {shape[0], 1, 1, 1}, forged)};
  for (const Sample& sample : samples) batch.targets.labels.push_back(sample.label);
  if (std::ranges::find(weight, 0) != weight.end()) batch.targets.weight = Tensor<float>(device, shape, weight);
  return batch;
}

}  // namespace forgery
