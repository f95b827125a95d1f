#include <forgery/eval/calibration.hpp>

#include <forgery/data/dataset.hpp>
#include <forgery/image/filters.hpp>

namespace forgery {
namespace {

constexpr double logit_range = 16;
constexpr int logit_bins = 128;

double logit_of(double p) { return std::clamp(std::log(p / (1 - p)), -logit_range, logit_range); }
double bin_start(double bin) { return (2 * bin / logit_bins - 1) * logit_range; }

struct Observation {
  double logit;
  bool forged;
  double weight;
};

/// The `x` from `low` to `high` at which a convex function is least.
template <class Function>
double minimize(double low, double high, const Function& function) {
  while (high - low > 1e-4) {
    const double left = std::lerp(low, high, 0.4), right = std::lerp(low, high, 0.6);
    function(left) < function(right) ? high = right : low = left;
  }
  return low;
}

double log_loss(const std::vector<Observation>& observations, double slope, double offset) {
  double loss = 0;
  for (const auto& [logit, forged, weight] : observations)
    loss += weight * std::log1p(std::exp((forged ? -1 : 1) * (slope * logit + offset)));
  return loss;
}

/// What the uncalibrated model made of the datasets.
class Evidence {
public:
  void add_score(double score, bool forged, double weight) { scores_.push_back({logit_of(score), forged, weight}); }

  /// Ends a group of images whose authentic ones must stay under the false-alarm rate by themselves.
  void end_group(double false_alarms) {
    forged_from_ = std::max(forged_from_, authentic_quantile(group_start_, 1 - false_alarms));
    group_start_ = scores_.size();
  }

  void add_map(const ProbabilityMap& map, const GreyImage& mask, double weight) {
    std::array<std::array<double, 2>, logit_bins> counts{};
    for (std::size_t i = 0; i < map.pixel_count(); ++i) {
      const int bin = static_cast<int>((logit_of(map.samples()[i]) / logit_range + 1) * logit_bins / 2);
      ++counts[std::min(bin, logit_bins - 1)][mask.samples()[i] != 0];
    }
    const auto forged = static_cast<double>(std::ranges::count(mask.samples(), 255));
    double hit = 0, marked = 0;
    for (int bin = logit_bins - 1; bin >= 0; --bin) {
      hit += counts[bin][1];
      marked += counts[bin][0] + counts[bin][1];
      if (hit > 0) f1_[bin] += weight * 2 * hit / (marked + forged);
      for (const int side : {0, 1})
        pixels_[bin][side] += weight * counts[bin][side] / static_cast<double>(map.pixel_count());
    }
  }

  Calibration fit(Calibration calibration, double doubts) const {
    const auto best_offset = [&](double slope) {
      return minimize(-20, 20, [&](double offset) { return log_loss(scores_, slope, offset); });
    };
    const double slope = minimize(0.05, 4, [&](double trial) { return log_loss(scores_, trial, best_offset(trial)); });
    const double offset = best_offset(slope);
    const auto score_at = [&](double logit) {
      return static_cast<float>(1 / (1 + std::exp(-slope * (logit + 1e-3) - offset)));
    };
    calibration.score_slope = slope;
    calibration.score_offset = offset;
    calibration.forged_from = std::max(score_at(forged_from_), 0.5F);
    calibration.inconclusive_from = std::min({score_at(authentic_quantile(0, 1 - doubts)), 0.5F});

    const auto best = std::ranges::max_element(f1_);
    if (*best == 0) return calibration;  // there were no masks
    const double threshold = bin_start(best - f1_.begin());
    std::vector<Observation> pixels;
    pixels.reserve(2 * logit_bins);
    for (int i = 0; i < 2 * logit_bins; ++i)
      pixels.push_back(
          {bin_start(i % logit_bins + 0.5) - threshold, i >= logit_bins, pixels_[i % logit_bins][i / logit_bins]});
    calibration.map_slope = minimize(0.2, 4, [&](double trial) { return log_loss(pixels, trial, 0); });
    calibration.map_offset = -calibration.map_slope * threshold;
    return calibration;
  }

private:
  double authentic_quantile(std::size_t first, double share) const {
    std::vector<double> logits;
    for (const Observation& score : std::span(scores_).subspan(first)) {
      if (!score.forged) logits.push_back(score.logit);
    }
    std::ranges::sort(logits);
    return logits.empty() ? -logit_range : logits[std::max(std::ceil(share * std::ssize(logits)), 1.0) - 1];
  }

  std::vector<Observation> scores_;
  std::size_t group_start_ = 0;
  double forged_from_ = -logit_range;
  std::array<double, logit_bins> f1_{};  // with the threshold at each bin's start
  std::array<std::array<double, 2>, logit_bins> pixels_{};
};

}  // namespace

Calibration calibrate(DetectorOptions detector_options, const std::vector<std::vector<Example>>& datasets,
                      const CalibrationOptions& options) {
  require(options.false_alarms >= 0 && options.false_alarms <= options.doubts && options.doubts < 1,
          "the share of false alarms must be at most that of doubts, which must be below 1");
  std::array<double, 2> datasets_with{};  // authentic images, and forged ones
  for (const auto& examples : datasets) {
    for (const bool forged : {false, true})
      datasets_with[forged] += std::ranges::count(examples, forged, &Example::forged) > 0;
  }
  if (datasets_with[0] * datasets_with[1] == 0)
    fail(ErrorCode::bad_dataset, "calibration needs both forged and authentic images");

  // The head and the map err on different photos. Equal shares did as well as any, so this is not fitted.
  const float map_share = detector_options.map_share.value_or(0.5F);
  detector_options.map_share = map_share;
  detector_options.raw = true;
  const Detector detector(detector_options);
  Evidence evidence;
  for (std::size_t done = 0; const auto& examples : datasets) {
    const auto forged_count = std::ranges::count(examples, true, &Example::forged);
    for (const bool resave : {false, true}) {
      for (const Example& example : examples) {
        const Image image = load_image(example.image);
        const Detection found = detector.detect(resave ? jpeg_round_trip(image, {.quality = 95}) : image);
        const double weight = 1 / datasets_with[example.forged()] /
                              (example.forged() ? forged_count : std::ssize(examples) - forged_count);
        evidence.add_score(found.score, example.forged(), weight);
        if (!resave && example.forged() && !example.mask.empty())
          evidence.add_map(found.map, load_mask(example), weight);
        if (options.progress) options.progress(++done / 2);
      }
      evidence.end_group(options.false_alarms);
    }
  }
  const float copy_probability = read_card(open_model(detector_options.model)).calibration.copy_probability;
  return evidence.fit({.map_share = map_share, .copy_probability = copy_probability}, options.doubts);
}

}  // namespace forgery
