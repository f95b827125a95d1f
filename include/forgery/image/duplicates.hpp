#pragma once

#include <forgery/image/image.hpp>
#include <vector>

namespace forgery {

/// An area whose pixels stand again elsewhere in the same image. Which of the two is the copy, it cannot tell.
struct Duplicate {
  static constexpr int cell_size = 4;

  int x = 0;  ///< The corner of `cells`, in pixels.
  int y = 0;
  GreyImage cells;  ///< 255 for each cell that belongs to the area.
  int right = 0;    ///< From this area to its twin, in pixels.
  int down = 0;
};

/// Finds areas that were copied and moved, without scaling or turning, even after JPEG compression. It passes over flat
/// areas, drawings and repeating patterns, which match themselves by nature. Time and memory are linear in the pixels.
std::vector<Duplicate> find_duplicates(const ImageView& image);

}  // namespace forgery
