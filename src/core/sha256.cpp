#include <nettle/base16.h>
#include <nettle/sha2.h>

#include <array>
#include <cstdint>
#include <forgery/core/sha256.hpp>

namespace forgery {

std::string sha256_hex(std::string_view bytes) {
  sha256_ctx state{};
  sha256_init(&state);
  if (!bytes.empty()) sha256_update(&state, bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
  std::array<std::uint8_t, SHA256_DIGEST_SIZE> digest{};
  sha256_digest(&state, digest.size(), digest.data());
  std::string hex(2 * digest.size(), '\0');
  base16_encode_update(hex.data(), digest.size(), digest.data());
  return hex;
}

}  // namespace forgery
