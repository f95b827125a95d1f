#include <forgery/eval/metrics.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace forgery {
namespace {

double ratio_or_zero(double part, double whole) { return whole == 0 ? 0 : part / whole; }

void require_comparable(const ProbabilityMap& map, const GreyImage& mask) {
  require(map.width() == mask.width() && map.height() == mask.height(), "the map is ", map.width(), "x", map.height(),
          ", but the mask is ", mask.width(), "x", mask.height());
  int outside = 0;
  for (const float p : map.samples()) outside |= static_cast<int>(!(p >= 0)) | static_cast<int>(p > 1);
  require(outside == 0, "a map's probabilities must lie from 0 to 1");
}

/// Thirty bits that are in the same order as the probabilities.
constexpr std::uint32_t ordered_bits(float probability) { return std::bit_cast<std::uint32_t>(probability) << 1 >> 1; }

void radix_sort(std::vector<std::uint32_t>& keys) {
  constexpr int digit_bits = 11;
  constexpr std::uint32_t digit_mask = (1 << digit_bits) - 1;
  std::vector<std::uint32_t> sorted(keys.size());
  for (int shift = 0; shift < 32; shift += digit_bits) {
    std::array<std::size_t, digit_mask + 1> starts{};
    for (const std::uint32_t key : keys) ++starts[key >> shift & digit_mask];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const std::uint32_t key : keys) sorted[starts[key >> shift & digit_mask]++] = key;
    keys.swap(sorted);
  }
}

/// Takes ties from the highest score down.
class AreaUnderRoc {
public:
  void add(const Tie& tie) {
    area_ += static_cast<double>(tie.negatives) * (positives_ + 0.5 * static_cast<double>(tie.positives));
    positives_ += static_cast<double>(tie.positives);
    negatives_ += static_cast<double>(tie.negatives);
  }
  double value() const { return positives_ == 0 || negatives_ == 0 ? undefined : area_ / positives_ / negatives_; }

private:
  double area_ = 0;
  double positives_ = 0;
  double negatives_ = 0;
};

/// What each distinct threshold would count, from the highest down.
std::vector<Confusion> counts_by_threshold(const Ranking& ranking) {
  Confusion counts;
  for (const Tie& tie : ranking) counts.add({.false_negatives = tie.positives, .true_negatives = tie.negatives});
  std::vector<Confusion> all;
  for (const auto [positives, negatives] : ranking) {
    if (positives + negatives == 0) continue;
    counts.add({positives, negatives, -positives, -negatives});
    all.push_back(counts);
  }
  return all;
}

std::vector<PlotPoint> thinned(const std::vector<PlotPoint>& curve, double spacing) {
  std::vector<PlotPoint> kept;
  for (const PlotPoint& point : curve) {
    const bool at_an_end = kept.empty() || &point == &curve.back();
    if (at_an_end || std::hypot(point.x - kept.back().x, point.y - kept.back().y) >= spacing) kept.push_back(point);
  }
  return kept;
}

// A float's exponent and first nine bits make bins that are finest towards 0. Those of 1 - p do so towards 1.
constexpr int bin_shift = 14;
constexpr std::uint32_t middle_bin = ordered_bits(0.5F) >> bin_shift;

std::uint32_t bin_of(float p) {
  return p >= 0.5F ? ordered_bits(1 - p) >> bin_shift : 2 * middle_bin - (ordered_bits(p) >> bin_shift);
}

}  // namespace

double Confusion::f1() const {
  return ratio_or_zero(2 * true_positives, 2 * true_positives + false_positives + false_negatives);
}

double Confusion::iou() const { return ratio_or_zero(true_positives, positives() + false_positives); }

double Confusion::accuracy() const { return ratio_or_zero(true_positives + true_negatives, total()); }

void Confusion::add(const Confusion& other, std::int64_t times) {
  true_positives += times * other.true_positives;
  false_positives += times * other.false_positives;
  false_negatives += times * other.false_negatives;
  true_negatives += times * other.true_negatives;
}

Confusion count_pixels(const ProbabilityMap& map, const GreyImage& mask) {
  require_comparable(map, mask);
  Confusion counts;
  for (int y = 0; y < map.height(); ++y) {
    const float* probabilities = map.row(y);
    const std::uint8_t* truths = mask.row(y);
    int marked = 0;
    int forged = 0;
    int both = 0;
    for (int x = 0; x < map.width(); ++x) {
      const int is_marked = probabilities[x] >= decision_threshold;
      const int is_forged = truths[x] != 0;
      marked += is_marked;
      forged += is_forged;
      both += is_marked & is_forged;
    }
    counts.add({both, marked - both, forged - both, map.width() - marked - (forged - both)});
  }
  return counts;
}

double pixel_auc(const ProbabilityMap& map, const GreyImage& mask) {
  require_comparable(map, mask);
  std::vector<std::uint32_t> keys(map.pixel_count());  // The probability, then one bit for the truth.
  std::ranges::transform(map.samples(), mask.samples(), keys.begin(), [](float p, std::uint8_t truth) {
    return ordered_bits(p) << 1 | static_cast<std::uint32_t>(truth != 0);
  });
  radix_sort(keys);
  AreaUnderRoc area;
  for (auto key = keys.rbegin(); key != keys.rend();) {
    Tie tie;
    for (const std::uint32_t score = *key >> 1; key != keys.rend() && *key >> 1 == score; ++key) {
      tie.positives += *key & 1;
      tie.negatives += ~*key & 1;
    }
    area.add(tie);
  }
  return area.value();
}

double roc_auc(const Ranking& ranking) {
  AreaUnderRoc area;
  for (const Tie& tie : ranking) area.add(tie);
  return area.value();
}

double average_precision(const Ranking& ranking) {
  const std::vector<PlotPoint> curve = precision_recall_curve(ranking);
  double sum = 0;
  double recall = 0;
  for (const PlotPoint& point : curve) {
    sum += (point.x - recall) * point.y;
    recall = point.x;
  }
  return curve.empty() ? undefined : sum;
}

std::vector<PlotPoint> roc_curve(const Ranking& ranking, double spacing) {
  if (std::isnan(roc_auc(ranking))) return {};
  std::vector<PlotPoint> curve(1);
  for (const Confusion& at : counts_by_threshold(ranking)) {
    curve.push_back(
        {ratio_or_zero(at.false_positives, at.negatives()), ratio_or_zero(at.true_positives, at.positives())});
  }
  return thinned(curve, spacing);
}

std::vector<PlotPoint> precision_recall_curve(const Ranking& ranking, double spacing) {
  std::vector<PlotPoint> curve;
  for (const Confusion& at : counts_by_threshold(ranking)) {
    if (at.positives() == 0) break;
    curve.push_back({ratio_or_zero(at.true_positives, at.positives()),
                     ratio_or_zero(at.true_positives, at.true_positives + at.false_positives)});
  }
  return thinned(curve, spacing);
}

PixelHistogram::PixelHistogram() : bins_(2 * middle_bin + 1) {}

void PixelHistogram::add(const ProbabilityMap& map, const GreyImage& mask) {
  require_comparable(map, mask);
  const std::span<const float> probabilities = map.samples();
  const std::span<const std::uint8_t> truths = mask.samples();
  for (std::size_t i = 0; i < probabilities.size(); ++i) {
    Tie& bin = bins_[bin_of(probabilities[i])];
    ++(truths[i] != 0 ? bin.positives : bin.negatives);
  }
}

}  // namespace forgery
