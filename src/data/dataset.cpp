#include <forgery/data/dataset.hpp>

#include <algorithm>
#include <forgery/image/io.hpp>

#include "data/layouts.hpp"

namespace forgery {
namespace {

std::string size_text(ImageSize size) { return std::to_string(size.width) + "x" + std::to_string(size.height); }

/// Everything that is wrong with an example's files, in one line; empty when they are fine.
std::string fault_in_files(const Example& example) {
  std::string fault;
  const auto attempt = [&fault](const auto& check) {
    try {
      check();
    } catch (const Error& error) {
      fault += (fault.empty() ? "" : "; ") + std::string(error.what());
    }
  };
  ImageSize image;
  ImageSize mask;
  attempt([&] { image = read_image_size(example.image); });
  if (example.mask.empty()) return fault;
  attempt([&] { mask = read_image_size(example.mask); });
  if (!fault.empty()) return fault;
  if (image != mask) {
    return "the mask " + example.mask.string() + " is " + size_text(mask) + ", but its image is " + size_text(image);
  }
  if (example.forged()) return fault;
  attempt([&] {
    const GreyImage marked = load_mask(example);
    if (std::ranges::count(marked.samples(), 255) == 0) return;
    fail(ErrorCode::bad_dataset, "is labelled real, but the mask ", example.mask.string(), " marks forged pixels");
  });
  return fault;
}

}  // namespace

Dataset open_dataset(const std::filesystem::path& path, const DatasetOptions& options) {
  for (const auto& [name, label] : options.labels) {
    require(!detail::label_for_word(label).empty(), "the label for ", name,
            " must be real, forged or forged/..., not \"", label, "\"");
  }
  std::error_code ignored;
  const std::filesystem::path manifest = is_directory(path, ignored) ? detail::manifest_in(path) : path;
  detail::Listing listing =
      manifest.empty() ? detail::list_folder(path, options) : detail::list_manifest(manifest, options);
  if (listing.entries.empty()) fail(ErrorCode::bad_dataset, path.string(), ": lists no images");

  Dataset dataset{.layout = listing.layout, .manifest = manifest};
  dataset.examples.reserve(listing.entries.size());
  for (detail::Entry& entry : listing.entries) {
    if (options.mask_style) entry.example.mask_style = *options.mask_style;
    if (entry.fault.empty()) entry.fault = fault_in_files(entry.example);
    if (entry.fault.empty()) {
      dataset.examples.push_back(std::move(entry.example));
    } else {
      if (entry.fault.starts_with(entry.place + ": ")) entry.fault.erase(0, entry.place.size() + 2);
      dataset.skipped.push_back({std::move(entry.place), std::move(entry.fault)});
    }
  }
  if (options.skip_bad || dataset.skipped.empty()) return dataset;
  std::string list;
  for (const Problem& problem : dataset.skipped) list += "\n  " + problem.place + ": " + problem.cause;
  fail(ErrorCode::bad_dataset, path.string(), ": ", dataset.skipped.size(), " of ", listing.entries.size(),
       " entries cannot be used:", list);
}

bool looks_like_dataset(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored)) return !has_image_extension(path);
  return !detail::manifest_in(path).empty() || detail::has_forged_folder(path);
}

}  // namespace forgery
