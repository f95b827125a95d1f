#include <forgery/core/files.hpp>
#include <forgery/core/random.hpp>
#include <forgery/core/sha256.hpp>
#include <forgery/detector.hpp>
#include <forgery/image/overlay.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support/process.hpp"

using namespace forgery;

namespace {

/// Tests tell photos apart by their widths.
std::string put_photo(const std::filesystem::path& path, int width = 32) {
  Random random(width);
  Image photo(width, 24);
  for (std::uint8_t& sample : photo.samples()) sample = random.integer(0, 255);
  create_directories(path.parent_path());
  write_file(path, encode_png(photo));
  return path;
}

std::vector<nlohmann::json> detect_as_json(std::vector<std::string> arguments, int status = 0) {
  arguments.insert(arguments.begin(), {"detect", "--json"});
  const test::Finished run = test::run_command(arguments);
  CHECK_MESSAGE(run.status == status, run.errors);
  std::vector<nlohmann::json> results;
  std::istringstream lines(run.output);
  for (std::string line; std::getline(lines, line);) results.push_back(nlohmann::json::parse(line));
  return results;
}

bool mentions(std::string_view text, std::string_view words) { return text.find(words) != std::string_view::npos; }

}  // namespace

TEST_CASE("detect prints and draws what the library finds") {
  const test::TemporaryFolder folder;
  const std::string path = put_photo(folder / "photo.png");
  const Image photo = load_image(path);
  const Detection found = Detector({.precision = Precision::f32, .threads = 1}).detect(photo);
  const auto results = detect_as_json({path, "--out", folder / "out", "--precision", "f32", "--threads", "1"});
  REQUIRE(results.size() == 1);
  const nlohmann::json& result = results[0];
  CHECK(result.at("path") == path);
  CHECK(result.at("width") == 32);
  CHECK(result.at("height") == 24);
  CHECK(result.at("score").get<float>() == found.score);
  CHECK(result.at("verdict") == std::string(name_of(found.verdict)));
  CHECK(result.at("forged_fraction").get<float>() == found.forged_fraction);
  CHECK(result.at("regions").is_array());
  CHECK(result.at("regions").size() == found.regions.size());
  CHECK(result.contains("labels") == !found.labels.empty());
  CHECK(result.at("map") == (folder / "out/photo.png.map.png").string());
  CHECK(read_file(result.at("map").get<std::string>()) == encode_png(to_grey(found.map)));
  CHECK(load_image(result.at("overlay").get<std::string>()) == overlay(photo, found.map));
}

TEST_CASE("detect walks folders in order, past loops, other files and failures") {
  const test::TemporaryFolder folder;
  put_photo(folder / "c/recovered");
  put_photo(folder / "a.JPG");
  put_photo(folder / "d.png", 64);
  write_file(folder / "b.png", read_file(folder / "a.JPG").substr(0, 100));
  write_file(folder / "._a.JPG", "attributes");
  write_file(folder / "notes.txt", "text");
  create_directory_symlink(folder.path(), folder / "c/loop");
  std::string seen;
  for (const auto& result : detect_as_json({folder.path(), folder / "absent", "--max-megapixels", "0.001"}, 1)) {
    seen += result.at("path").get<std::string>().substr(folder.path().native().size() + 1) + ": " +
            result.value("error", "done") + "\n";
  }
  CHECK(seen == R"(a.JPG: done
b.png: truncated PNG file
c/recovered: done
d.png: 64x24 pixels is past the limit of 0.001 megapixels
absent: No such file or directory
)");
}

TEST_CASE("detect gives each photo its own map, and overwrites no input") {
  const test::TemporaryFolder folder;
  const std::vector<std::string> paths = {
      put_photo(folder / "a/x.png", 20), put_photo(folder / "b/x.png", 21), put_photo(folder / "a/x.png.map.png", 22),
      put_photo(folder / "a/x.png-2.overlay.png", 23), put_photo(folder / "b" / (std::string(240, 'n') + ".png"), 24)};
  const auto results = detect_as_json({folder / "a", folder / "b", "--out", folder / "b/../a"});
  REQUIRE(results.size() == paths.size());
  for (const auto& result : results)
    CHECK(read_image_size(result.at("map").get<std::string>()).width == result.at("width"));
  for (int i = 0; i < 5; ++i) CHECK(read_file(paths[i]) == read_file(put_photo(folder / "again.png", 20 + i)));

  for (const char* option : {"--report", "--csv"}) {
    const std::string bare = put_photo(folder / "no-extension");
    CHECK(test::run_command({"detect", option, paths[0], paths[1]}).status == 2);
    CHECK(test::run_command({"detect", option, bare, paths[1]}).status == 2);
    write_file(folder / "damaged", "evidence");
    CHECK(test::run_command({"detect", folder / "damaged", option, folder / "a/../damaged"}).status == 2);
    CHECK(read_file(folder / "damaged") == "evidence");
  }
}

TEST_CASE("detect does not examine its own earlier pictures") {
  const test::TemporaryFolder folder;
  put_photo(folder / "x.png");
  const auto first = detect_as_json({folder.path(), "--out", folder / "out"});
  CHECK(first.size() == 1);
  CHECK(detect_as_json({folder.path(), "--out", folder / "out"}) == first);
}

TEST_CASE("detect keeps file names as text in every output") {
  const test::TemporaryFolder folder;
  const std::string path = put_photo(folder / "in/<b>\"写\",\n\x1b[2J\xff.png");
  const auto results = detect_as_json({path, "--out", folder / "out"});
  CHECK(results.at(0).at("path") == (folder / "in/<b>\"写\",\n\x1b[2J\uFFFD.png").string());
  CHECK(std::filesystem::exists(results.at(0).at("map").get<std::string>()));

  const test::Finished run =
      test::run_command({"detect", path, "=1+1", "--report", folder / "new/r.html", "--csv", folder / "r.csv"});
  CHECK(run.status == 1);
  CHECK(mentions(run.output, R"(<b>"写",\x0a\x1b[2J\xff.png: )"));
  CHECK(mentions(run.errors, "forgery: =1+1: No such file"));
  const std::string table = read_file(folder / "r.csv");
  CHECK(mentions(table, R"(<b>""写"",\x0a\x1b[2J\xff.png",32,24,)"));
  CHECK(mentions(table, "\r\n\"'=1+1\",,,,,,,,,,\"No such file"));
  const std::string page = read_file(folder / "new/r.html");
  CHECK(mentions(page, R"(&lt;b&gt;&quot;写&quot;,\x0a)"));
  for (const std::string& text : {table, page}) CHECK(mentions(text, sha256_hex(read_file(path))));
}

TEST_CASE("detect's exit status tells failure from wrong usage") {
  const test::TemporaryFolder folder;
  const test::Finished nothing = test::run_command({"detect", folder.path()});
  CHECK(nothing.status == 1);
  CHECK(mentions(nothing.errors, "no images found"));
  const std::string path = put_photo(folder / "x.png");
  CHECK(test::run_command({"detect", path, "--model", folder / "absent.safetensors"}).status == 1);
  CHECK(test::run_command({"detect", path, "--out", path}).status == 1);
  CHECK(test::run_command({"detect"}).status == 2);
  CHECK(test::run_command({"detect", path, "--memory-budget", "0"}).status == 2);
  CHECK(test::run_command({"detect", path, "--report", folder / "r", "--csv", folder / "./r"}).status == 2);
}

TEST_CASE("the bundled hpunet gives a map and one path of four labels, at any size") {
  const test::TemporaryFolder folder;
  for (const int width : {1, 33, 900}) {
    const auto results =
        detect_as_json({put_photo(folder / "photo.png", width), "--model=hpunet", "--out", folder / "out"});
    REQUIRE(results.size() == 1);
    CHECK(load_image(results[0].at("map").get<std::string>()).width() == width);
    const nlohmann::json& labels = results[0].at("labels");
    REQUIRE(labels.size() == 4);
    CHECK(labels[0].at("name") == (results[0].at("score") >= 0.5 ? "forged" : "real"));
    for (int level = 1; level < 4; ++level) {
      CHECK(labels[level].at("name").get<std::string>().starts_with(labels[level - 1].at("name").get<std::string>()));
      CHECK(labels[level].at("probability") <= labels[level - 1].at("probability"));
    }
  }
}
