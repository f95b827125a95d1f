#pragma once

#include <forgery/data/example.hpp>
#include <forgery/detector.hpp>
#include <forgery/models/model_file.hpp>

namespace forgery {

struct CalibrationOptions {
  double false_alarms = 0.03;  ///< The share of any one dataset's authentic images that may be called forged.
  double doubts = 0.3;         ///< The share of all authentic images that may be called inconclusive or worse.
  std::function<void(std::size_t done)> progress;
};

/// Fits a model's probabilities and thresholds to datasets that it was not trained on, each of which counts equally.
/// The thresholds hold for the images as they are and saved again as JPEG, since a file's format is no evidence.
/// The map is shifted so that 0.5 gives the best mean pixel F1.
Calibration calibrate(DetectorOptions detector, const std::vector<std::vector<Example>>& datasets,
                      const CalibrationOptions& options = {});

}  // namespace forgery
