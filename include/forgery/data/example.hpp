#pragma once

#include <filesystem>
#include <string>

namespace forgery {

/// How a dataset's mask files mark the forged pixels.
enum class MaskStyle { bright_is_forged, dark_is_forged, green_is_forged };

/// One entry of a dataset.
struct Example {
  std::filesystem::path image;
  std::filesystem::path mask;  ///< Empty when there is none.
  std::string label;           ///< A path such as "forged/partial/diffusion", or "real". Never empty.
  MaskStyle mask_style = MaskStyle::bright_is_forged;

  bool forged() const { return label != "real"; }
};

}  // namespace forgery
