#pragma once

#include <forgery/data/example.hpp>
#include <forgery/models/safetensors.hpp>

#include "synthesis/photos.hpp"

namespace forgery::test {

/// The settings that make a preset quick to train.
inline std::vector<std::string> tiny_settings(std::string_view preset) {
  if (preset.starts_with("hpunet")) return {"width=4", "dice=1"};
  return {"depths=[1,1,1,1]", "widths=[4,6,8,8]", "decoder_width=8",
          "edge_width=4",     "noise_width=4",    "spectrum_width=4"};
}

/// Writes eight dark pictures, half of them with a bright "forged" patch, and manifest.csv. Two of them need padding
/// in a crop of 32.
inline std::vector<Example> write_tiny_dataset(const std::filesystem::path& folder) {
  std::vector<Example> examples;
  std::string manifest = "image,mask\n";
  for (int i = 0; i < 8; ++i) {
    const int width = i < 2 ? 28 : 40;
    const bool forged = i % 2 == 1;
    Image image = textured_photo(width, 32, i);
    const GreyImage mask = rectangle_mask(width, 32, 4 + i, 2 + i, 20 + i, 20 + i);
    for (std::size_t at = 0; at < image.samples().size(); ++at) {
      image.samples()[at] = image.samples()[at] / 4 + (forged && mask.samples()[at / 3] > 0 ? 180 : 0);
    }
    const std::string name = std::to_string(i) + ".png", mask_name = forged ? "masks/" + name : "";
    examples.push_back(
        {save_png(folder / name, image), forged ? save_png(folder / mask_name, mask) : "", forged ? "forged" : "real"});
    manifest.append(name).append(",").append(mask_name).append("\n");
  }
  write_file(folder / "manifest.csv", manifest);
  return examples;
}

/// Whether two runs' folders hold the same model, and the same bits in every tensor of their checkpoints.
inline bool same_run(const std::filesystem::path& first, const std::filesystem::path& second) {
  const TensorFile a(first / "checkpoint.safetensors"), b(second / "checkpoint.safetensors");
  const auto bytes = [](const auto& entry) { return entry.second.bytes; };
  return std::ranges::equal(a.entries(), b.entries(), {}, bytes, bytes) &&
         read_file(first / "model.safetensors") == read_file(second / "model.safetensors");
}

/// The checkpoint's tensors whose names hold `part`, one after another.
inline std::vector<double> checkpoint_values(const std::filesystem::path& run, std::string_view part) {
  const TensorFile file(run / "checkpoint.safetensors");
  std::vector<double> all;
  for (const auto& [name, entry] : file.entries()) {
    if (name.find(part) != std::string::npos)
      std::ranges::copy(file.values<double>(name, entry.shape), std::back_inserter(all));
  }
  REQUIRE(!all.empty());
  return all;
}

}  // namespace forgery::test
