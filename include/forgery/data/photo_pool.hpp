#pragma once

#include <filesystem>
#include <forgery/data/example.hpp>
#include <forgery/data/synthesis.hpp>
#include <vector>

namespace forgery::synthesis {

/// The files of one source. A real example's mask, if it has one, marks its objects.
struct PhotoSource {
  std::vector<Example> photos;     ///< To forge and to take parts of.
  std::vector<Example> authentic;  ///< For authentic samples, when `photos` are forged already.
};

/// Lists a folder of photos with or without object masks, a single photo, or a forged dataset.
PhotoSource open_photo_source(const std::filesystem::path& path);

/// Whether more can be forged on top of an example, and its forged region be pasted elsewhere.
bool has_forged_region(const Example& example);

/// Reads the image, and the mask when it is asked for. `example` must outlive the result.
Photo load_photo(const Example& example);

/// Several sources, each drawn in proportion to the square root of its size, so that small ones add their variety.
class PhotoPool {
public:
  explicit PhotoPool(const std::vector<std::filesystem::path>& sources);

  std::size_t size() const;

  /// Sample `index` of `seed`. While a source has photos left that the nearby indices have not used, none repeats.
  Sample draw(const Options& options, std::uint64_t seed, std::uint64_t index, Random& random) const;

private:
  /// With `authentic`, among the sources that have authentic photos, if any has.
  const PhotoSource& draw_source(bool authentic, Random& random) const;

  std::vector<PhotoSource> sources_;
};

}  // namespace forgery::synthesis
