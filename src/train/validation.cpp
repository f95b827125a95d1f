#include "train/validation.hpp"

#include <forgery/data/loader.hpp>
#include <forgery/ops/elementwise.hpp>
#include <forgery/train/batch.hpp>

namespace forgery {

Validation validate(const Network<float>& network, const Device& device, const Sampler& sampler, const Recipe& recipe,
                    int loader_threads) {
  const int size = std::min(recipe.batch, recipe.micro_batch), batches = (recipe.validation_crops + size - 1) / size;
  Loader loader([&](std::uint64_t index) { return sampler.draw(index); }, 0, loader_threads, 2 * size);
  Validation result;
  int forged_crops = 0;
  for (int i = 0; i < batches; ++i) {
    std::vector<Sample> samples(size);
    for (Sample& sample : samples) sample = loader.next();
    const auto [images, targets] = make_batch(device, samples);
    const auto [prediction, loss] = network.assess(images, targets);
    result.loss += loss.item() / static_cast<double>(batches);
    result.accuracy += (1 - mean(abs(greater(prediction.score, 0) - targets.forged)).item()) / static_cast<double>(batches);

    const auto count = [&](const Tensor<float>& pixels) {
      return sum(targets.weight ? pixels * targets.weight : pixels, over_pixels).download();
    };
    const Tensor<float> marks = greater(prediction.mask, 0);
    const std::vector<float> hit = count(marks * targets.mask), marked = count(marks), forged = count(targets.mask);
    for (int crop = 0; crop < size; ++crop) {
      if (forged[crop] == 0) continue;
      result.pixel_f1 += 2 * hit[crop] / (marked[crop] + forged[crop]);
      ++forged_crops;
    }
  }
  result.pixel_f1 /= std::max(forged_crops, 1);
  return result;
}

}  // namespace forgery
