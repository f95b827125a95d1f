#pragma once

#include <cstdint>
#include <forgery/image/image.hpp>
#include <limits>
#include <vector>

namespace forgery {

/// A figure that the data cannot give, such as an AUC with only one class. Test for it with std::isnan.
inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// A pixel or an image is called forged from this probability on.
inline constexpr float decision_threshold = 0.5F;

/// Counts of pixels or of images; forged is positive. With nothing marked and nothing forged, F1 and IoU are 0, as
/// they are in scikit-learn.
struct Confusion {
  std::int64_t true_positives = 0;
  std::int64_t false_positives = 0;
  std::int64_t false_negatives = 0;
  std::int64_t true_negatives = 0;

  std::int64_t positives() const { return true_positives + false_negatives; }
  std::int64_t negatives() const { return true_negatives + false_positives; }
  std::int64_t total() const { return positives() + negatives(); }

  double f1() const;
  double iou() const;
  double accuracy() const;

  /// What marking everything as forged would have counted.
  Confusion all_marked() const { return {.true_positives = positives(), .false_positives = negatives()}; }

  void add(const Confusion& other, std::int64_t times = 1);
  bool operator==(const Confusion&) const = default;
};

/// `mask` has the map's size, and is forged where it is not 0.
Confusion count_pixels(const ProbabilityMap& map, const GreyImage& mask);

/// The exact area under the ROC curve, in time linear in the pixels. `undefined` unless the mask has both classes.
double pixel_auc(const ProbabilityMap& map, const GreyImage& mask);

/// The cases that share one score.
struct Tie {
  std::int64_t positives = 0;
  std::int64_t negatives = 0;
};

/// Cases in order from the highest score to the lowest.
using Ranking = std::vector<Tie>;

struct PlotPoint {
  double x = 0;
  double y = 0;
};

/// A tie counts half.
double roc_auc(const Ranking& ranking);
double average_precision(const Ranking& ranking);

/// The true positive rate over the false positive rate; empty without both classes. Both kinds of curve leave out
/// points closer than `spacing` to the one before.
std::vector<PlotPoint> roc_curve(const Ranking& ranking, double spacing = 0);

/// Precision over recall; empty without positives.
std::vector<PlotPoint> precision_recall_curve(const Ranking& ranking, double spacing = 0);

/// Ranks the pixels of any number of maps in 2 MB. Probabilities tie when they differ by less than about 0.2% of their
/// distance from 0 or from 1, whichever is nearer. The levels of 8-bit maps never do.
class PixelHistogram {
public:
  PixelHistogram();
  void add(const ProbabilityMap& map, const GreyImage& mask);
  const Ranking& ranking() const { return bins_; }

private:
  Ranking bins_;
};

}  // namespace forgery
