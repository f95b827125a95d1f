#include <forgery/eval/map_folder.hpp>

#include <forgery/image/filters.hpp>

#include "data/layouts.hpp"
#include "data/table.hpp"

namespace forgery {
namespace {

namespace fs = std::filesystem;

/// "a/1" for "a/1.png" and "a/1_pred.png"; "a/1.jpg" for "a/1.jpg.png" and for our own "a/1.jpg.map.png".
std::vector<std::string> photo_names_of(fs::path map) {
  const std::string name = detail::lower_case(map.replace_extension().generic_string());
  for (const std::string_view ending : {".map", "_map", "_pred"}) {
    if (name.ends_with(ending)) return {name, name.substr(0, name.size() - ending.size())};
  }
  return {name};
}

class MapIndex {
public:
  explicit MapIndex(const fs::path& folder) {
    for (const fs::path& map : detail::images_below(folder)) {
      for (const std::string& name : photo_names_of(map)) {
        by_path_[name].push_back((folder / map).string());
        by_name_[name.substr(name.rfind('/') + 1)].push_back((folder / map).string());
      }
    }
  }

  /// The maps whose path repeats the most of the image's, or failing that, those with its name in any folder.
  std::span<const std::string> find(const fs::path& image) const {
    const std::string path = detail::lower_case(absolute(image).lexically_normal().generic_string());
    const std::size_t extension = image.extension().string().size();
    for (const auto* index : {&by_path_, &by_name_}) {
      for (std::size_t slash = 0; slash != std::string::npos; slash = path.find('/', slash + 1)) {
        const std::string tail = path.substr(slash + 1);
        for (const std::string& name : {tail, tail.substr(0, tail.size() - extension)}) {
          if (const auto found = index->find(name); found != index->end()) return found->second;
        }
      }
    }
    return {};
  }

private:
  std::map<std::string, std::vector<std::string>> by_path_;
  std::map<std::string, std::vector<std::string>> by_name_;
};

void check_map_size(const std::string& map, const fs::path& image) {
  const ImageSize found = read_image_size(map);
  const ImageSize wanted = read_image_size(image);
  if (found == wanted) return;
  fail(ErrorCode::bad_dataset, "the map ", map, " is ", found.width, "x", found.height, ", but its image is ",
       wanted.width, "x", wanted.height, "; --resize-maps scales it");
}

}  // namespace

MapFolder::MapFolder(const fs::path& folder, Dataset& dataset, bool resize_maps) {
  const MapIndex index(folder);
  std::map<std::string_view, int> claims;
  for (const Example& example : dataset.examples) {
    const std::span<const std::string> maps = index.find(example.image);
    if (maps.size() == 1 && map_by_image_.emplace(example.image.string(), maps[0]).second) ++claims[maps[0]];
  }
  std::erase_if(dataset.examples, [&](const Example& example) {
    try {
      const std::span<const std::string> maps = index.find(example.image);
      if (maps.empty()) fail(ErrorCode::bad_dataset, "has no map in ", folder.string());
      if (maps.size() > 1) fail(ErrorCode::bad_dataset, "has more than one map: ", maps[0], " and ", maps[1]);
      if (claims[maps[0]] > 1) fail(ErrorCode::bad_dataset, "the map ", maps[0], " has the name of another image too");
      if (!resize_maps) check_map_size(maps[0], example.image);
      return false;
    } catch (const Error& error) {
      dataset.skipped.push_back({example.image.string(), error.what()});
      return true;
    }
  });
}

Detection MapFolder::operator()(const Image& image, const Example& example) const {
  const auto file = map_by_image_.find(example.image.string());
  if (file == map_by_image_.end()) fail(ErrorCode::bad_dataset, example.image.string(), ": has no map");
  const Image levels = load_image(file->second);
  Detection found{.map = ProbabilityMap(levels.width(), levels.height())};
  const std::uint8_t* rgb = levels.samples().data();
  bool coloured = false;
  for (float& probability : found.map.samples()) {
    probability = static_cast<float>(rgb[1]) / 255;
    found.score = std::max(found.score, probability);
    coloured |= std::abs(rgb[0] - rgb[1]) + std::abs(rgb[2] - rgb[1]) > 8;  // Lossy codecs tint grey a little.
    rgb += 3;
  }
  if (coloured) fail(ErrorCode::bad_dataset, "the map ", file->second, " is in colour, and only grey is a probability");
  if (levels.width() != image.width() || levels.height() != image.height()) {
    found.map = resize(found.map, image.width(), image.height(), Interpolation::bilinear);
  }
  found.verdict = found.score >= 0.5F ? Verdict::forged : Verdict::no_evidence;
  return found;
}

}  // namespace forgery
