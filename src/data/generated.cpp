#include <algorithm>
#include <forgery/core/error.hpp>
#include <forgery/data/generated.hpp>

namespace forgery {

std::vector<GeneratedSource> parse_generated_sources(const std::vector<std::string>& texts) {
  std::vector<GeneratedSource> sources;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    require(equals != std::string::npos && equals + 1 < text.size(),
            "expected generated images as LABEL=DIR, such as diffusion/glide=images, got '", text, "'");
    std::string label = text.substr(0, equals);
    for (const std::string_view start : {"forged/full/", "forged/partial/"}) {
      if (label.starts_with(start)) label.erase(0, start.size());
    }
    require(!label.empty() && label.front() != '/' && label.back() != '/' && std::ranges::count(label, '/') <= 1,
            "generated images are labelled FAMILY or FAMILY/GENERATOR, not '", label, "'");
    sources.push_back({label, text.substr(equals + 1)});
  }
  return sources;
}

}  // namespace forgery
