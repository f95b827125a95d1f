#include <forgery/eval/figures.hpp>

#include <algorithm>
#include <cmath>
#include <forgery/core/random.hpp>

namespace forgery {
namespace {

/// An image, and how often a resample drew it.
struct Drawn {
  const ImageResult* image;
  int times;
};

std::vector<Drawn> by_falling_score(std::span<const ImageResult> results) {
  std::vector<Drawn> sample;
  for (const ImageResult& result : results) sample.push_back({&result, 1});
  std::ranges::stable_sort(sample, std::greater{}, [](const Drawn& drawn) { return drawn.image->score; });
  return sample;
}

Ranking ranking_of(const std::vector<Drawn>& sample) {
  Ranking ranking;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (i == 0 || sample[i].image->score != sample[i - 1].image->score) ranking.emplace_back();
    (sample[i].image->forged ? ranking.back().positives : ranking.back().negatives) += sample[i].times;
  }
  return ranking;
}

/// The mean of `measure` over the images that `counts` picks and for which it is defined.
template <class Filter, class Measure>
double mean_over(const std::vector<Drawn>& sample, Filter counts, Measure measure) {
  double sum = 0;
  double number = 0;
  for (const auto [image, times] : sample) {
    if (times == 0 || !counts(*image)) continue;
    const double value = measure(*image);
    if (std::isnan(value)) continue;
    sum += times * value;
    number += times;
  }
  return number == 0 ? undefined : sum / number;
}

void add_pooled_figures(const std::vector<Drawn>& sample, Figures& figures) {
  Confusion pixels;
  Confusion images;
  for (const auto [image, times] : sample) {
    const bool forged = image->forged;
    const bool marked = image->score >= decision_threshold;
    pixels.add(image->pixels, times);
    images.add({forged && marked, !forged && marked, forged && !marked, !forged && !marked}, times);
  }
  if (pixels.total() > 0) figures.pooled_pixel_accuracy = pixels.accuracy();
  if (pixels.positives() > 0) {
    figures.pooled_pixel_f1 = pixels.f1();
    figures.pooled_pixel_iou = pixels.iou();
    figures.floor_pooled_pixel_f1 = pixels.all_marked().f1();
  }
  if (images.total() > 0) figures.image_accuracy = images.accuracy();
  if (images.positives() > 0) {
    figures.image_f1 = images.f1();
    figures.floor_image_f1 = images.all_marked().f1();
  }
}

Figures figures_of_sample(const std::vector<Drawn>& sample) {
  using Result = const ImageResult&;
  const auto masked = [](Result image) { return image.has_pixel_figures(); };
  const auto forged = [](Result image) { return image.forged; };
  const auto authentic = [](Result image) { return !image.forged; };
  const auto called_forged = [](Result image) { return image.verdict == Verdict::forged; };
  const auto suspected = [](Result image) { return image.verdict != Verdict::no_evidence; };
  const auto right = [](Result image) { return (image.score >= decision_threshold) == image.forged; };

  Figures figures{
      .pixel_f1 = mean_over(sample, masked, [](Result image) { return image.pixels.f1(); }),
      .pixel_iou = mean_over(sample, masked, [](Result image) { return image.pixels.iou(); }),
      .pixel_auc = mean_over(sample, masked, [](Result image) { return image.pixel_auc; }),
      .pixel_accuracy = mean_over(sample, masked, [](Result image) { return image.pixels.accuracy(); }),
      .floor_pixel_f1 = mean_over(sample, masked, [](Result image) { return image.pixels.all_marked().f1(); }),
      .image_auc = roc_auc(ranking_of(sample)),
      .image_balanced_accuracy = (mean_over(sample, forged, right) + mean_over(sample, authentic, right)) / 2,
      .catch_rate = mean_over(sample, forged, called_forged),
      .catch_or_inconclusive_rate = mean_over(sample, forged, suspected),
      .false_alarm_rate = mean_over(sample, authentic, called_forged),
      .false_alarm_or_inconclusive_rate = mean_over(sample, authentic, suspected),
      .authentic_marked_fraction =
          mean_over(sample, authentic, [](Result image) { return 1 - image.pixels.accuracy(); }),
  };
  add_pooled_figures(sample, figures);
  return figures;
}

double quantile(const std::vector<double>& sorted, double share) {
  if (sorted.empty()) return undefined;
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

}  // namespace

Figures figures_of(std::span<const ImageResult> results) { return figures_of_sample(by_falling_score(results)); }

Ranking rank_images(std::span<const ImageResult> results) { return ranking_of(by_falling_score(results)); }

Intervals bootstrap_intervals(std::span<const ImageResult> results, int resamples, std::uint64_t seed) {
  std::vector<Drawn> sample = by_falling_score(results);
  std::array<std::vector<Drawn*>, 2> classes;
  for (Drawn& drawn : sample) classes[drawn.image->forged ? 1 : 0].push_back(&drawn);

  Random random(seed);
  std::vector<Figures> outcomes;
  for (int round = 0; round < resamples; ++round) {
    for (Drawn& drawn : sample) drawn.times = 0;
    for (const std::vector<Drawn*>& members : classes) {
      for (std::size_t i = 0; i < members.size(); ++i) ++members[random.bits() % members.size()]->times;
    }
    outcomes.push_back(figures_of_sample(sample));
  }

  Intervals intervals;
  for (const FigureName& name : figure_names) {
    std::vector<double> values;
    for (const Figures& outcome : outcomes) {
      if (!std::isnan(outcome.*name.member)) values.push_back(outcome.*name.member);
    }
    std::ranges::sort(values);
    intervals.low.*name.member = quantile(values, 0.025);
    intervals.high.*name.member = quantile(values, 0.975);
  }
  return intervals;
}

}  // namespace forgery
