#pragma once

#include <forgery/core/random.hpp>
#include <forgery/image/image.hpp>

// `hole` has the image's size, and is wherever it is not 0. Nothing that was in the hole is read.

namespace forgery::synthesis {

/// Lets the colours around the hole flow into it.
Image inpaint_smoothly(const Image& image, const GreyImage& hole);

/// Fills the hole from its edge inward with patches from around it that continue what is already there.
Image inpaint_with_patches(const Image& image, const GreyImage& hole, Random& random);

}  // namespace forgery::synthesis
