#pragma once

#include <forgery/detection.hpp>
#include <forgery/image/duplicates.hpp>
#include <forgery/models/model_file.hpp>

namespace forgery {

/// Marks the copied one of each pair of areas in the map, lists the pairs, and raises the score to `probability`.
void add_copies(Detection& found, const std::vector<Duplicate>& duplicates, float probability);

/// Makes the score and the map agree: `forged` will always have a region to show, and `no_evidence` never one.
void reconcile(Detection& found, const Calibration& calibration);

/// Derives the verdict from the score, and the regions from the map.
void conclude(Detection& found, const Calibration& calibration);

}  // namespace forgery
