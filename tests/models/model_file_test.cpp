#include <forgery/core/files.hpp>
#include <forgery/models/weights.hpp>

#include "support/checks.hpp"
#include "support/small_model.hpp"

using namespace forgery;

namespace {

/// `bytes` with one change to its header, and the header's length put right.
std::string with_header_change(std::string bytes, std::string_view from, std::string_view to) {
  const auto at = bytes.find(from);
  REQUIRE(at != std::string::npos);
  bytes.replace(at, from.size(), to);
  std::uint64_t length = 0;
  bytes.copy(reinterpret_cast<char*>(&length), sizeof length);
  length += to.size() - from.size();
  return bytes.replace(0, sizeof length, reinterpret_cast<char*>(&length), sizeof length);
}

}  // namespace

TEST_CASE("the presets have as many parameters as PyTorch's networks") {
  for (const auto& [name, expected] :
       {std::pair("edge:atto", 4'126'271), {"edge:tiny", 37'346'631}, {"edge:base", 121'887'239}}) {
    Index count = 0;
    for (const auto& parameter : make_network(preset(name), Precision::f32)->parameters()) {
      count += parameter.trainable() ? parameter.shape.count() : 0;
    }
    CHECK(count == expected);
  }
  test::check_error(ErrorCode::invalid_argument, "there are edge:atto", [] { preset("edge:nano"); });
  test::check_error(ErrorCode::invalid_argument, "no setting is called depth",
                    [] { with_setting(preset("edge:atto"), "depth=3"); });
  CHECK(std::get<EdgeConfig>(with_setting(preset("edge:atto"), "depths=[1,2,3,4]")).depths[3] == 4);
}

TEST_CASE("saved weights are byte for byte those that PyTorch wrote, under the same names and shapes") {
  const TensorFile theirs(test::source_path("tests/fixtures/parity/edge-small-traces.safetensors"));
  const auto network = make_network(config_from_json("edge", theirs.metadata().at("config")), Precision::f32);
  load_weights(*network, theirs, cpu_device());
  TensorFileWriter writer;
  save_weights(*network, writer);
  const std::string bytes = writer.bytes();
  const TensorFile ours("ours", bytes);
  for (const auto& [name, entry] : theirs.entries()) {
    const std::string group = name.substr(0, name.find('.'));
    if (group == "input" || group == "frozen" || group == "training" || group == "gradient" || group == "after")
      continue;
    CHECK_MESSAGE((ours.entry(name, entry.shape).bytes == entry.bytes), name);
  }
}

TEST_CASE("a model file keeps its card, and a damaged one is an error that names it and the cause") {
  const test::TemporaryFolder folder;
  const std::string good = read_file(test::write_small_model(folder / "good", 320));
  const ModelCard card = read_card(open_model(folder / "good"));
  CHECK(card.config == NetworkConfig(test::small_edge_config));
  CHECK(card.tile_size == 320);
  CHECK(card.provenance.at("note") == "random");

  const Device device = cpu_device();
  const auto refused = [&](std::string_view words, const std::string& bytes) {
    for (const std::string_view expected : {words, std::string_view("some.safetensors: ")}) {
      test::check_error(ErrorCode::bad_model, expected,
                        [&] { load_network(TensorFile("some.safetensors", bytes), device, Precision::f32); });
    }
  };
  refused("does not start as one", "");
  refused("does not start as one", "<!doctype html><title>Not found</title>");
  refused("header is cut short", good.substr(0, 100));
  refused("cut short", good.substr(0, good.size() - 1));
  refused("not finite", good.substr(0, good.size() - 2) + "\xff\x7f");
  refused("format version 2", with_header_change(good, R"("format_version":"1")", R"("format_version":"2")"));
  refused("not a forgery model", with_header_change(good, "format_version", "something_else"));
  refused("decoder_width is 1e+09", with_header_change(good, R"(decoder_width\":4)", R"(decoder_width\":1000000000)"));
  refused("has the shape", with_header_change(good, R"(decoder_width\":4)", R"(decoder_width\":4000)"));
  refused("score.bias is missing", with_header_change(good, "score.bias", "score.bais"));
  refused("does not match its bytes", with_header_change(good, R"("shape":[4])", R"("shape":[4294967296,4294967296])"));
  refused("tile_size", with_header_change(good, R"("tile_size":"320")", R"("tile_size":"0")"));
  test::check_error(ErrorCode::io, "absent.safetensors", [&] { open_model(folder / "absent.safetensors"); });
}

TEST_CASE("a model file with random damage either loads or is refused") {
  const test::TemporaryFolder folder;
  const std::string good = read_file(test::write_small_model(folder / "good"));
  const Device device = cpu_device({.threads = 1});
  Random random(1);
  int refusals = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::string bytes = good;
    // Digits keep the header valid JSON, and so reach the checks behind the parser. The card is at the front.
    const auto at = bytes.find_first_of("0123456789", random.integer(0, trial % 2 == 0 ? 700 : 20'000));
    bytes[at] = random.chance(0.8) ? static_cast<char>(random.integer('0', '9')) : static_cast<char>(random.bits());
    try {
      load_network(TensorFile("damaged", bytes), device, Precision::f32)->freeze();
    } catch (const Error& error) {
      CHECK(error.code() == ErrorCode::bad_model);
      ++refusals;
    }
  }
  CHECK(refusals > 100);
}
