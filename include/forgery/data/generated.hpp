#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace forgery {

/// Images that one model generated, without masks. Samples made of them are labelled "forged/full/`label`" or
/// "forged/partial/`label`".
struct GeneratedSource {
  std::string label;  ///< A family and a generator, such as "diffusion/glide", or only one name.
  std::filesystem::path folder;
};

/// From texts such as "diffusion/glide=images/glide". A label may also be given whole, from "forged/full/" on.
std::vector<GeneratedSource> parse_generated_sources(const std::vector<std::string>& texts);

}  // namespace forgery
