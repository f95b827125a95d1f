#pragma once

#include <forgery/data/camera.hpp>
#include <functional>

// The ways of forging. Each proposes a patch and changes nothing itself.

namespace forgery::synthesis {

/// New pixels for a part of the picture. When the edit found no room, `box` is empty.
struct Patch {
  Box box;
  Image pixels;
  GreyImage opacity;
};

/// A picture to take content from.
struct Source {
  Box bounds;
  std::function<Image(const Box&)> pixels;
  Outline object;  ///< What to cut out. When it is empty, a free-form region is.
};

/// Pastes about `area` pixels of another photo.
Patch splice(const Image& picture, const Source& donor, double area, Random& random);

/// Pastes about `area` pixels from elsewhere in the same photo, of which `picture` is the part at the origin.
Patch copy_move(const Image& picture, const Source& photo, double area, Random& random);

/// Removes `object`, or else a region of about `area` pixels, and fills the hole.
Patch inpaint(const Image& picture, const Outline& object, double area, Random& random);

/// Repaints `object`, or else a region of about `area` pixels, with a part of a generated image, as a generative
/// model's inpainting would: at any scale, and mostly without a seam.
Patch paint(const Image& picture, const Image& generated, const Outline& object, double area, Random& random);

}  // namespace forgery::synthesis
