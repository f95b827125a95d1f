// The assembler copies each model file into the library; as a C++ array it would take minutes to compile.

#include <forgery/models/model_file.hpp>

#define FORGERY_EMBED(name, path)                                                                        \
  asm(".pushsection .rodata\n.balign 64\nforgery_" #name "_begin:\n.incbin \"" path "\"\nforgery_" #name \
      "_end:\n.popsection");                                                                             \
  extern "C" [[gnu::visibility("hidden")]] const char forgery_##name##_begin[], forgery_##name##_end[]

#ifdef FORGERY_EDGE_MODEL
FORGERY_EMBED(edge, FORGERY_EDGE_MODEL);
#endif
#ifdef FORGERY_HPUNET_MODEL
FORGERY_EMBED(hpunet, FORGERY_HPUNET_MODEL);
#endif

namespace forgery {
namespace {

std::map<std::string, std::string_view> bundled_models() {
  return {
#ifdef FORGERY_EDGE_MODEL
      {"edge", {forgery_edge_begin, forgery_edge_end}},
#endif
#ifdef FORGERY_HPUNET_MODEL
      {"hpunet", {forgery_hpunet_begin, forgery_hpunet_end}},
#endif
  };
}

}  // namespace

std::vector<std::string> bundled_model_names() {
  std::vector<std::string> names;
  for (const auto& model : bundled_models()) names.push_back(model.first);
  return names;
}

TensorFile open_model(const std::string& name) {
  const auto models = bundled_models();
  if (const auto found = models.find(name); found != models.end()) return {name, found->second};
  if (name == "edge" || name == "hpunet") {
    fail(ErrorCode::bad_model, "this build has no bundled model '", name, "'; give the path of a model file");
  }
  return TensorFile(name);
}

}  // namespace forgery
