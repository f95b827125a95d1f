#pragma once

#include <forgery/data/outline.hpp>

namespace forgery::synthesis {

/// An editor's free transform about the origin: flip, then scale, then turn.
struct Transform {
  bool flip = false;
  double scale = 1;
  double angle = 0;  ///< Clockwise, in radians.

  Outline apply(Outline outline) const;
  Point undo(Point point) const;

  /// How large a picture must be to fill `result` once transformed.
  ImageSize source_size(ImageSize result) const;

  /// Transforms a picture of `source_size(result)` about its centre, with bicubic interpolation.
  Image apply(const Image& source, ImageSize result) const;
};

/// Half the time no change at all.
Transform draw_transform(Random& random);

}  // namespace forgery::synthesis
