#pragma once

#include <forgery/image/image.hpp>

namespace forgery {

/// The map rounded to 8 bits. A level is 128 or more exactly where the probability is 0.5 or more.
GreyImage to_grey(const ProbabilityMap& map);

/// The photo under its heat map, which must have the same size. The photo fades towards grey so that its own colours
/// cannot pass for heat. Below 0.5 the heat is a faint blue; from 0.5 it runs from red to yellow.
Image overlay(const Image& photo, const ProbabilityMap& map);

}  // namespace forgery
