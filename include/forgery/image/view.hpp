#pragma once

#include <forgery/image/image.hpp>

namespace forgery {

/// Throws ErrorCode::invalid_argument unless the view has pixels, a known format, and rows that do not overlap.
void validate(const ImageView& view);

/// An RGB copy of a rectangle. Where it reaches outside the view, it repeats the border.
Image crop(const ImageView& view, int x, int y, int width, int height);

/// An RGB copy of the whole view.
inline Image to_image(const ImageView& view) { return crop(view, 0, 0, view.width, view.height); }

}  // namespace forgery
