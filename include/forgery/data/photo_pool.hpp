#pragma once

#include <filesystem>
#include <forgery/data/example.hpp>
#include <forgery/data/generated.hpp>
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
  /// `generated_share` of the forgeries use `generated`, if there is any: three in ten of those show an image whole.
  explicit PhotoPool(const std::vector<std::filesystem::path>& sources,
                     const std::vector<GeneratedSource>& generated = {}, double generated_share = 0);

  /// How many photos there are.
  std::size_t size() const;
  std::size_t generated_count() const;

  /// The labels that draw() can give, apart from their ancestors and "real". Some may repeat.
  std::vector<std::string> labels() const;

  /// Sample `index` of `seed`. While a source has photos left that the nearby indices have not used, none repeats.
  Sample draw(const Options& options, std::uint64_t seed, std::uint64_t index, Random& random) const;

private:
  std::vector<PhotoSource> sources_, generated_;
  double generated_share_;
};

}  // namespace forgery::synthesis
