#pragma once

#include <algorithm>
#include <forgery/image/regions.hpp>
#include <forgery/image/view.hpp>

namespace forgery::test {

/// `photo` with the box `from` pasted at `x`, `y`.
inline Image with_copy(Image photo, const Region& from, int x, int y) {
  const Image patch = crop(view_of(photo), from.x, from.y, from.width, from.height);
  for (int row = 0; row < from.height; ++row) std::copy_n(patch.row(row), 3 * from.width, &photo.at(x, y + row));
  return photo;
}

}  // namespace forgery::test
