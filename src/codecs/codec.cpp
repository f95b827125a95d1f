#include "codecs/codec.hpp"

#include <algorithm>
#include <limits>

namespace forgery::codecs {

ImageSize Source::admit(std::int64_t width, std::int64_t height) const {
  if (width <= 0 || height <= 0) damaged("it has no pixels");
  constexpr std::int64_t longest_side = std::numeric_limits<int>::max();
  if (width > max_pixels / height || std::max(width, height) > longest_side) {
    fail(ErrorCode::too_large, width, "x", height, " pixels is past the limit of ",
         static_cast<double>(max_pixels) / 1e6, " megapixels");
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

std::string Source::peek(std::int64_t offset, std::int64_t count) const {
  std::string bytes(std::max<std::int64_t>(0, std::min(count, size - offset)), '\0');
  const off_t position = ftello(file);
  bytes.resize(fseeko(file, offset, SEEK_SET) == 0 ? std::fread(bytes.data(), 1, bytes.size(), file) : 0);
  fseeko(file, position, SEEK_SET);
  return bytes;
}

}  // namespace forgery::codecs
