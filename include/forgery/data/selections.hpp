#pragma once

#include <forgery/data/outline.hpp>

// Random regions of the kinds that people select in an editor.

namespace forgery::synthesis {

/// The share of an image that one region takes: from 0.01 to 0.5, with a median of 0.07.
double draw_area_share(Random& random);

/// A blob, freehand lasso, polygon, rectangle or ellipse of `area` pixels around the origin.
Outline draw_shape(double area, Random& random);

/// A shape with about `area` pixels in `frame`. Large ones often reach in from beyond the border.
Outline draw_region(const Box& frame, double area, Random& random);

/// An object's outline as someone would cut it out: slightly too tight or too loose, or clicked as a polygon.
Outline select_by_hand(const Outline& object, Random& random);

/// Where to move the origin of `outline` so that it lies in `frame`, or sticks out a little.
Point place_inside(const Outline& outline, const Box& frame, Random& random);

/// Where to move the origin of `outline` so that it reaches into `frame` with only `area` pixels.
Point place_across_border(const Outline& outline, const Box& frame, double area, Random& random);

}  // namespace forgery::synthesis
