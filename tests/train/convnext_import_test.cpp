// The fixtures come from bench/peers/make_convnext_fixtures.py.

#include <forgery/models/weights.hpp>
#include <forgery/nn/convnext.hpp>
#include <nlohmann/json.hpp>

#include "support/checks.hpp"
#include "support/tensors.hpp"

using namespace forgery;

namespace {

Tensor<float> stored_tensor(const TensorFile& file, const std::string& name, const Device& device) {
  const std::vector<Index>& sizes = file.entries().at(name).shape;
  return {device, {sizes[0], sizes[1], sizes[2], sizes[3]}, file.values<float>(name, sizes)};
}

/// The greatest relative error of the four stages' outputs.
double convnext_error(const ConvNextV2<float>& encoder, const TensorFile& file, const Device& device) {
  const auto stages = encoder.forward(stored_tensor(file, "test.image", device));
  double worst = 0;
  for (int i = 0; i < 4; ++i) {
    const Tensor<float> expected = stored_tensor(file, "test.stage." + std::to_string(i), device);
    const double error = test::relative_error(test::values_of(stages[i]), test::values_of(expected));
    if (!(error <= worst)) worst = error;
  }
  return worst;
}

}  // namespace

TEST_CASE("imported ConvNeXt weights, V1 and V2, compute what timm and transformers do") {
  const char* other = std::getenv("FORGERY_CONVNEXT_FIXTURES");
  const Device device = cpu_device({.threads = 1});
  int files = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(other != nullptr ? other : test::source_path("tests/fixtures/convnext"))) {
    const TensorFile file(entry.path());
    CAPTURE(file.name());
    const auto sizes = nlohmann::json::parse(file.metadata().at("sizes"));
    ConvNextV2<float> encoder(sizes.at("depths"), sizes.at("widths"));
    encoder.initialize(device);
    CHECK(convnext_error(encoder, file, device) > 0.1);
    import_convnext(encoder, file);
    const double error = convnext_error(encoder, file, device);
    CHECK(error < 1e-5);
    if (other != nullptr) MESSAGE("relative error ", error);
    ++files;
  }
  CHECK(files >= (other != nullptr ? 1 : 4));
}

TEST_CASE("ConvNeXt weights of another size are refused") {
  const TensorFile file(test::source_path("tests/fixtures/convnext/timm-v2.safetensors"));
  const auto refused = [&](Scales<int> depths, Scales<int> widths, std::string_view words) {
    ConvNextV2<float> encoder(depths, widths);
    encoder.initialize(cpu_device({.threads = 1}));
    test::check_error(ErrorCode::bad_model, words, [&] { import_convnext(encoder, file); });
  };
  refused({1, 1, 1, 1}, {4, 6, 8, 8}, "it has 5 blocks");
  refused({1, 1, 3, 1}, {4, 6, 8, 8}, "no stages.2.blocks.2");
  refused({1, 1, 2, 1}, {4, 6, 8, 10}, "stages.3");
}
