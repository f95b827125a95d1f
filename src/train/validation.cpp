#include "train/validation.hpp"

#include <forgery/data/loader.hpp>
#include <forgery/ops/elementwise.hpp>
#include <forgery/train/batch.hpp>

namespace forgery {
namespace {

/// What is summed over crops.
enum Tally : std::uint8_t { losses, right_calls, pixel_f1s, forged_crops, tally_count };

void add_batch(std::vector<float>& tally, const Network<float>& network, const Batch& batch) {
  const Targets<float>& targets = batch.targets;
  const auto [prediction, loss] = network.assess(batch.images, targets);
  const auto crops = static_cast<float>(batch.images.shape()[0]);
  tally[losses] += loss.item() * crops;
  tally[right_calls] += crops - sum(abs(greater(prediction.score, 0) - targets.forged)).item();

  const auto count = [&](const Tensor<float>& pixels) {
    return sum(targets.weight ? pixels * targets.weight : pixels, over_pixels).download();
  };
  const Tensor<float> marks = greater(prediction.mask, 0);
  const std::vector<float> hit = count(marks * targets.mask), marked = count(marks), forged = count(targets.mask);
  for (std::size_t crop = 0; crop < forged.size(); ++crop) {
    if (forged[crop] == 0) continue;
    tally[pixel_f1s] += 2 * hit[crop] / (marked[crop] + forged[crop]);
    ++tally[forged_crops];
  }
}

}  // namespace

Validation validate(const Network<float>& network, const Device& device, const Sampler& sampler, const Recipe& recipe,
                    int loader_threads, Ranks& ranks) {
  const int size = std::min(recipe.batch, recipe.micro_batch);
  const Index crops = recipe.validation_crops > 0 ? recipe.validation_crops : static_cast<Index>(sampler.size());
  const auto draw = [&](std::uint64_t own) {
    return sampler.draw((own / size * ranks.size() + ranks.rank()) * size + own % size);
  };
  Loader loader(draw, 0, loader_threads, 2 * size);
  std::vector<float> tally(tally_count);
  for (Index first = Index{size} * ranks.rank(); first < crops; first += Index{size} * ranks.size()) {
    std::vector<Sample> samples(std::min<Index>(size, crops - first));
    for (Sample& sample : samples) sample = loader.next();
    add_batch(tally, network, make_batch(device, samples));
  }
  const Tensor<float> joined(device, {tally_count}, tally);
  ranks.add_up(joined);
  tally = joined.download();
  return {.loss = tally[losses] / static_cast<double>(crops),
          .pixel_f1 = tally[pixel_f1s] / std::max<double>(tally[forged_crops], 1),
          .accuracy = tally[right_calls] / static_cast<double>(crops)};
}

}  // namespace forgery
