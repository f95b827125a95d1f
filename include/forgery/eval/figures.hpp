#pragma once

#include <array>
#include <forgery/detection.hpp>
#include <forgery/eval/metrics.hpp>
#include <span>
#include <string_view>

namespace forgery {

/// All that is kept of one image.
struct ImageResult {
  bool forged = false;  ///< The truth.
  Verdict verdict = Verdict::no_evidence;
  float score = 0;
  Confusion pixels;  ///< All zero for a forged image without a mask.
  double pixel_auc = undefined;

  bool has_pixel_figures() const { return forged && pixels.total() > 0; }
};

/// A dataset's figures. `figure_names` says what each is.
struct Figures {
  double pixel_f1 = undefined;
  double pixel_iou = undefined;
  double pixel_auc = undefined;
  double pixel_accuracy = undefined;
  double floor_pixel_f1 = undefined;
  double pooled_pixel_f1 = undefined;
  double pooled_pixel_iou = undefined;
  double pooled_pixel_auc = undefined;
  double pooled_pixel_average_precision = undefined;
  double pooled_pixel_accuracy = undefined;
  double floor_pooled_pixel_f1 = undefined;
  double image_f1 = undefined;
  double image_auc = undefined;
  double image_accuracy = undefined;
  double image_balanced_accuracy = undefined;
  double floor_image_f1 = undefined;
  double catch_rate = undefined;
  double catch_or_inconclusive_rate = undefined;
  double false_alarm_rate = undefined;
  double false_alarm_or_inconclusive_rate = undefined;
  double authentic_marked_fraction = undefined;
};

struct FigureName {
  double Figures::*member;
  std::string_view key;
  std::string_view title;
  std::string_view group = {};  ///< The heading that starts here, if one does.
};

inline constexpr auto figure_names = std::to_array<FigureName>({
    {&Figures::pixel_f1, "pixel_f1", "F1", "Pixels, mean over forged images"},
    {&Figures::floor_pixel_f1, "floor_pixel_f1", "F1 of marking every pixel"},
    {&Figures::pixel_iou, "pixel_iou", "IoU"},
    {&Figures::pixel_auc, "pixel_auc", "AUC"},
    {&Figures::pixel_accuracy, "pixel_accuracy", "Accuracy"},
    {&Figures::pooled_pixel_f1, "pooled_pixel_f1", "F1", "Pixels, pooled over all images"},
    {&Figures::floor_pooled_pixel_f1, "floor_pooled_pixel_f1", "F1 of marking every pixel"},
    {&Figures::pooled_pixel_iou, "pooled_pixel_iou", "IoU"},
    {&Figures::pooled_pixel_auc, "pooled_pixel_auc", "AUC"},
    {&Figures::pooled_pixel_average_precision, "pooled_pixel_average_precision", "Average precision"},
    {&Figures::pooled_pixel_accuracy, "pooled_pixel_accuracy", "Accuracy"},
    {&Figures::image_f1, "image_f1", "F1", "Images, by score"},
    {&Figures::floor_image_f1, "floor_image_f1", "F1 of marking every image"},
    {&Figures::image_auc, "image_auc", "AUC"},
    {&Figures::image_accuracy, "image_accuracy", "Accuracy"},
    {&Figures::image_balanced_accuracy, "image_balanced_accuracy", "Balanced accuracy"},
    {&Figures::catch_rate, "catch_rate", "Forgeries called forged", "Catches and false alarms"},
    {&Figures::catch_or_inconclusive_rate, "catch_or_inconclusive_rate", "Forgeries called forged or inconclusive"},
    {&Figures::false_alarm_rate, "false_alarm_rate", "Authentic called forged"},
    {&Figures::false_alarm_or_inconclusive_rate, "false_alarm_or_inconclusive_rate",
     "Authentic called forged or inconclusive"},
    {&Figures::authentic_marked_fraction, "authentic_marked_fraction", "Share of an authentic image marked"},
});

/// Every figure but the pooled AUC and average precision, which need a PixelHistogram.
Figures figures_of(std::span<const ImageResult> results);

struct Intervals {
  Figures low;
  Figures high;
};

/// 95% percentile intervals. Forged and authentic images are drawn apart, so that their numbers stay the same.
Intervals bootstrap_intervals(std::span<const ImageResult> results, int resamples, std::uint64_t seed = 0);

Ranking rank_images(std::span<const ImageResult> results);

}  // namespace forgery
