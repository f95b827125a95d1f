#include <algorithm>
#include <forgery/data/dataset.hpp>
#include <forgery/data/photo_pool.hpp>
#include <forgery/data/shuffle.hpp>
#include <map>

namespace forgery::synthesis {
namespace {

namespace fs = std::filesystem;

/// Every image at or below `path`, in name order, but for hidden files and folders.
std::vector<fs::path> photos_below(const fs::path& path) {
  std::error_code error;
  if (fs::is_regular_file(path, error)) return {path};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator entry(path, fs::directory_options::follow_directory_symlink, error);
       !error && entry != fs::end(entry); entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (has_image_extension(entry->path())) {
      files.push_back(entry->path());
    }
  }
  if (error) fail(ErrorCode::io, path.string(), ": ", error.message());
  std::ranges::sort(files);
  return files;
}

/// The name, without extension, that the object mask of `photo` would have: its innermost folder `images` becomes
/// `masks`, or `X-Image` becomes `X-Mask`. Empty when it is in no such folder.
fs::path object_mask_stem(const fs::path& photo) {
  for (fs::path folder = photo.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    const std::string name = folder.filename();
    if (name != "images" && !name.ends_with("-Image")) continue;
    const std::string masks = name == "images" ? "masks" : name.substr(0, name.rfind('-')) + "-Mask";
    return (folder.parent_path() / masks / photo.lexically_relative(folder)).replace_extension();
  }
  return {};
}

bool in_mask_folder(const fs::path& relative) {
  return std::ranges::any_of(relative.parent_path(), [](const fs::path& folder) {
    return folder == "masks" || folder.string().ends_with("-Mask");
  });
}

PhotoSource open_photo_folder(const fs::path& path) {
  PhotoSource source;
  std::map<std::string, fs::path> masks;
  for (const fs::path& file : photos_below(path)) {
    if (in_mask_folder(file.lexically_relative(path))) {
      masks.emplace(fs::path(file).replace_extension(), file);
    } else {
      source.photos.push_back({.image = file, .label = "real"});
    }
  }
  for (Example& photo : source.photos) {
    if (const auto mask = masks.find(object_mask_stem(photo.image)); mask != masks.end()) photo.mask = mask->second;
  }
  if (source.photos.empty()) fail(ErrorCode::bad_dataset, path.string(), ": holds no photos");
  return source;
}

PhotoSource open_forged_source(const fs::path& path) {
  PhotoSource source;
  for (Example& example : open_dataset(path).examples) {
    if (has_forged_region(example)) {
      source.photos.push_back(std::move(example));
    } else if (!example.forged()) {
      source.authentic.push_back({.image = example.image, .label = "real"});
    }
  }
  if (source.photos.empty()) std::swap(source.photos, source.authentic);
  if (source.photos.empty()) {
    fail(ErrorCode::bad_dataset, path.string(), ": holds no authentic image, and no forged one with a mask");
  }
  return source;
}

bool is_forged_source(const PhotoSource& source) { return source.photos.front().forged(); }

std::size_t count_images(const std::vector<PhotoSource>& sources) {
  std::size_t count = 0;
  for (const PhotoSource& source : sources) count += source.photos.size();
  return count;
}

/// With `authentic`, among the sources that have authentic photos, if any has.
const PhotoSource& draw_source(const std::vector<PhotoSource>& sources, bool authentic, Random& random) {
  const PhotoSource* chosen = nullptr;
  double total = 0;
  for (const PhotoSource& source : sources) {
    if (authentic && is_forged_source(source) && source.authentic.empty()) continue;
    const double weight = std::sqrt(source.photos.size());
    total += weight;
    if (random.chance(weight / total)) chosen = &source;
  }
  return chosen != nullptr ? *chosen : draw_source(sources, false, random);
}

const Example& draw_image(const std::vector<PhotoSource>& sources, Random& random) {
  const std::vector<Example>& images = draw_source(sources, false, random).photos;
  return images[random.bits() % images.size()];
}

int shorter_side(const Example& example) {
  const ImageSize size = read_image_size(example.image);
  return std::min(size.width, size.height);
}

/// A generated image as it would be had it been saved the way `photo` was.
Photo saved_like(const Example& generated, const Example& photo) {
  Photo saved = load_photo(generated);
  if (const auto jpeg = read_jpeg_options(photo.image)) saved.image = jpeg_round_trip(saved.image, *jpeg);
  return saved;
}

}  // namespace

PhotoSource open_photo_source(const fs::path& path) {
  return looks_like_dataset(path) ? open_forged_source(path) : open_photo_folder(path);
}

bool has_forged_region(const Example& example) {
  return example.forged() && !example.mask.empty() && !example.wholly_forged();
}

Photo load_photo(const Example& example) {
  Photo photo{.image = load_image(example.image), .label = example.label, .keep_pixels = example.forged()};
  if (example.mask.empty()) return photo;
  photo.read_mask = [&example, width = photo.image.width(), height = photo.image.height()] {
    GreyImage mask = load_mask(example);
    if (mask.width() != width || mask.height() != height) {
      fail(ErrorCode::bad_dataset, example.mask.string(), ": is ", mask.width(), "x", mask.height(), ", but ",
           example.image.string(), " is ", width, "x", height);
    }
    return mask;
  };
  return photo;
}

PhotoPool::PhotoPool(const std::vector<fs::path>& sources, const std::vector<GeneratedSource>& generated,
                     double generated_share)
    : generated_share_(generated.empty() ? 0 : generated_share) {
  require(generated_share >= 0 && generated_share <= 1, "the generated share must be from 0 to 1, not ",
          generated_share);
  require(generated.empty() || !sources.empty(), "generated images need photos to go with them");
  for (const fs::path& path : sources) sources_.push_back(open_photo_source(path));
  for (const GeneratedSource& source : generated) {
    for (Example& image : generated_.emplace_back(open_photo_folder(source.folder)).photos) {
      image = {.image = image.image, .label = "forged/full/" + source.label};
    }
  }
}

std::size_t PhotoPool::size() const { return count_images(sources_); }
std::size_t PhotoPool::generated_count() const { return count_images(generated_); }

std::vector<std::string> PhotoPool::labels() const {
  std::vector<std::string> labels =
      sources_.empty() || generated_share_ == 1 ? std::vector<std::string>() : manual_labels();
  for (const PhotoSource& source : sources_) {
    for (const Example& photo : source.photos) {
      if (photo.forged()) labels.push_back(photo.label);
    }
  }
  if (generated_share_ == 0) return labels;
  for (const PhotoSource& source : generated_) {
    labels.push_back(source.photos.front().label);
    labels.push_back(partial_label(labels.back()));
  }
  return labels;
}

Sample PhotoPool::draw(const Options& options, std::uint64_t seed, std::uint64_t index, Random& random) const {
  require(!sources_.empty(), "there are no photos to synthesize from");
  const PhotoSource& source = draw_source(sources_, options.rounds == 0, random);
  const auto& hosts = options.rounds == 0 && !source.authentic.empty() ? source.authentic : source.photos;
  const Example& example = hosts[shuffled_index(index, hosts.size(), ~seed)];

  // Every sample draws a photo and a generated image before its class, and takes the same history from the two: the
  // photo's compression and the smaller one's size. Otherwise a network would learn to tell file formats apart.
  Options chosen = options;
  const Example* generated = generated_share_ > 0 ? &draw_image(generated_, random) : nullptr;
  bool full = false;
  if (generated != nullptr) {
    if (options.processing) {
      chosen.side_limit = std::min(shorter_side(example), shorter_side(*generated));
      chosen.shrunk_share = 0.5;
    }
    const double kind = random.uniform();
    chosen.paint = options.rounds > 0 && kind < generated_share_;
    full = chosen.paint && kind < 0.3 * generated_share_;
    if (full) chosen.rounds = 0;
  }
  Photo host = !full                ? load_photo(example)
               : options.processing ? saved_like(*generated, example)
                                    : load_photo(*generated);
  host.keep_pixels = is_forged_source(source);  // a dataset's authentic images are treated like its forged ones

  const auto draw_donor = [&](Random& random) {
    if (generated != nullptr && chosen.paint) return load_photo(*generated);
    const Example* donor = nullptr;
    do {
      donor = &draw_image(sources_, random);
    } while (donor == &example && size() > 1);
    return load_photo(*donor);
  };
  return synthesize(host, draw_donor, chosen, random);
}

}  // namespace forgery::synthesis
