#pragma once

// A second look at a large photo: all of it at once, shrunk. See ModelCard::overview_size.

#include <forgery/image/image.hpp>

namespace forgery {

/// By how much to shrink the image, or 1 if it needs no overview.
int overview_factor(const ImageView& image, int overview_size);

/// The means of `factor` by `factor` blocks.
Image shrink(const ImageView& image, int factor);

/// The overview with only those of its regions that `map` has marked a part of, such as the rim. A shrunk photo has
/// lost its traces, so by itself the overview would mark any object that stands out. A region that covers most of
/// the photo is left out too.
std::vector<float> confirmed_regions(const ProbabilityMap& map, const std::vector<float>& overview, int pitch,
                                     int factor);

/// Raises each pixel of `map` to the enlarged overview's, whose rows are `pitch` long.
void raise_to_overview(ProbabilityMap& map, const std::vector<float>& overview, int pitch, int factor);

}  // namespace forgery
