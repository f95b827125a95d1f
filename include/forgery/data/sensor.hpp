#pragma once

#include <forgery/core/random.hpp>
#include <forgery/image/image.hpp>

// The marks that a camera leaves in its pixels.

namespace forgery::synthesis {

/// Standard deviations at mid-grey, in levels.
struct SensorNoise {
  double luma = 0;    ///< Shared by a pixel's three channels.
  double chroma = 0;  ///< Of each channel alone.
  double slope = 0;   ///< From -1 to 1: the noise is 1 + slope times as strong at white, and 1 - slope times at black.
};

void add_noise(Image& image, const SensorNoise& noise, Random& random);

enum class Demosaicing { bilinear, colour_difference, edge_directed };

/// Keeps one colour of each pixel and interpolates the other two. `phase`, 0 to 3, picks the red one of a 2x2 block.
Image through_bayer_filter(const Image& image, int phase, Demosaicing method);

/// Each pixel becomes the mean of those within `radius` that are like it, to about `levels`. Edges stay sharp.
Image without_grain(const Image& image, int radius, float levels);

/// An unsharp mask.
void sharpen(Image& image, double sigma, double amount);

/// Each channel becomes `gain` * (value ^ `gamma` - `black`), on a scale from 0 to 1, and then more or less colourful.
struct ToneCurve {
  double gamma = 1;
  double gain[3] = {1, 1, 1};
  double black = 0;
  double saturation = 1;
};

void apply_tone_curve(Image& image, const ToneCurve& curve);

}  // namespace forgery::synthesis
