#pragma once

#include <algorithm>
#include <forgery/core/files.hpp>
#include <forgery/image/io.hpp>

#include "support/checks.hpp"

namespace forgery::test {

/// Writes a file, and the folders above it.
inline std::filesystem::path put_file(const std::filesystem::path& path, std::string_view bytes) {
  create_directories(path.parent_path());
  write_file(path, bytes);
  return path;
}

/// Eight rows, whose first `columns` have the level `inside`.
inline GreyImage band(int columns, std::uint8_t inside = 255, std::uint8_t outside = 0, int width = 16) {
  GreyImage image(width, 8, outside);
  for (int y = 0; y < image.height(); ++y) std::fill_n(image.row(y), columns, inside);
  return image;
}

/// A PNG under any name: formats are recognized by content.
inline std::filesystem::path put_image(const std::filesystem::path& path, const GreyImage& image = band(4)) {
  return put_file(path, encode_png(image));
}

inline bool holds(std::string_view text, std::string_view words) { return text.find(words) != std::string_view::npos; }

}  // namespace forgery::test
