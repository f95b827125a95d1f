#pragma once

#include <forgery/data/dataset.hpp>
#include <forgery/detection.hpp>

namespace forgery {

/// Another tool's probability maps, as a Predictor. A map is a grey image named after its photo, in which 255 is 1.
/// An image's score is its map's maximum.
class MapFolder {
public:
  /// Finds each example's map. Examples without exactly one, or with one of another size unless `resize_maps` is set,
  /// move to `dataset.skipped`.
  MapFolder(const std::filesystem::path& folder, Dataset& dataset, bool resize_maps = false);

  Detection operator()(const Image& image, const Example& example) const;

private:
  std::map<std::string, std::string> map_by_image_;
};

}  // namespace forgery
