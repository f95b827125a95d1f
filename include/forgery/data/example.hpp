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
  bool wholly_forged() const { return label == "forged/full" || label.starts_with("forged/full/"); }

  /// Whether it is known which pixels are forged: from a mask file, or because none or all of them are.
  bool mask_known() const { return !mask.empty() || !forged() || wholly_forged(); }
};

}  // namespace forgery
