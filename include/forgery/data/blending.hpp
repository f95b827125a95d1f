#pragma once

#include <forgery/image/image.hpp>

// In each function, all the images have one size, and `region` is wherever it is not 0.

namespace forgery::synthesis {

/// Lays `content` over `background`, as opaque as `opacity` says.
Image blend(const Image& background, const Image& content, const GreyImage& opacity);

/// Moves the mean colour of `content` in `region` toward that of `background`, all the way at a `strength` of 1.
void match_colour(Image& content, const Image& background, const GreyImage& region, double strength);

/// Poisson blending: `content` keeps its gradients in `region`, and meets `background` around it without a step.
/// Solved coarse to fine with a few sweeps on each level, which is close to the exact solution and linear in time.
void match_seam(Image& content, const Image& background, const GreyImage& region);

}  // namespace forgery::synthesis
