#pragma once

#include <forgery/image/image.hpp>
#include <string>

namespace forgery {

/// One image to train on, with its answer.
struct Sample {
  Image image;
  GreyImage mask;     ///< 255 where forged and 0 elsewhere; empty when unknown.
  std::string label;  ///< "real", or a path that starts with "forged".
  /// The part that is image. Right of it and below it is padding, which counts in no loss.
  int valid_width = 0;
  int valid_height = 0;
};

}  // namespace forgery
