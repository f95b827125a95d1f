#include <algorithm>
#include <array>
#include <forgery/core/files.hpp>
#include <forgery/core/random.hpp>
#include <forgery/image/io.hpp>
#include <future>

#include "support/checks.hpp"
#include "support/printed_output.hpp"

using namespace forgery;
using namespace std::string_literals;

namespace {

/// Every file in samples/ holds this picture, saved by Pillow, pillow-heif or tifffile. The "turned" ones store it on
/// its side with an orientation tag, the "alpha" ones add a ramp of opacity, and "deep" has 16 bits, the low 8 all set.
Image sample_picture() {
  Image picture(24, 18);
  for (int y = 0; y < picture.height(); ++y) {
    for (int x = 0; x < picture.width(); ++x) {
      picture.at(x, y, 0) = 10 * x;
      picture.at(x, y, 1) = 14 * y;
      picture.at(x, y, 2) = 40 + 3 * x + 5 * y;
    }
  }
  return picture;
}

struct SampleFile {
  std::string name;
  double loss;  ///< The mean error that its compression may cause, in levels.
  bool built;

  std::filesystem::path path() const { return test::source_path("tests/image/samples") / name; }
};

std::vector<SampleFile> sample_files() {
  std::vector<SampleFile> files = {
      {"progressive.jpg", 2, true},
      {"cmyk.jpg", 2, true},
      {"alpha.png", 0, true},
      {"turned.png", 0, true},
      {"lzw.tif", 0, FORGERY_WITH_TIFF},
      {"jpeg.tif", 2, FORGERY_WITH_TIFF},
      {"alpha.tif", 0, FORGERY_WITH_TIFF},
      {"deep_tiled.tif", 0, FORGERY_WITH_TIFF},
      {"turned.tif", 0, FORGERY_WITH_TIFF},
      {"turned.webp", 0, FORGERY_WITH_WEBP},
      {"lossy.webp", 3, FORGERY_WITH_WEBP},
      {"animated.webp", 0, FORGERY_WITH_WEBP},
      {"plain.bmp", 0, FORGERY_WITH_BMP_GIF},
      {"animated.gif", 4, FORGERY_WITH_BMP_GIF},
      {"turned.heic", 2, FORGERY_WITH_HEIF},
      {"turned.avif", 2, FORGERY_WITH_HEIF},
  };
  std::erase_if(files, [](const SampleFile& file) {
    if (!file.built) test::check_error(ErrorCode::bad_image, "this build cannot", [&] { load_image(file.path()); });
    return !file.built;
  });
  return files;
}

double mean_level_error(const Image& first, const Image& second) {
  REQUIRE(ImageSize{first.width(), first.height()} == ImageSize{second.width(), second.height()});
  double sum = 0;
  for (std::size_t i = 0; i < first.samples().size(); ++i) sum += std::abs(first.samples()[i] - second.samples()[i]);
  return sum / static_cast<double>(first.samples().size());
}

Image static_noise(int width, int height) {
  Random random(1);
  Image noise(width, height);
  for (std::uint8_t& sample : noise.samples()) sample = random.integer(0, 255);
  return noise;
}

std::string with_orientation(std::string jpeg, char orientation) {
  return jpeg.insert(2, "\xff\xe1\0\x22"s + "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation +
                            "\0\0\0\0\0\0"s);
}

}  // namespace

TEST_CASE("every format gives the same upright picture, from a path or from memory") {
  for (const SampleFile& file : sample_files()) {
    CAPTURE(file.name);
    const Image image = load_image(file.path());
    CHECK(mean_level_error(image, sample_picture()) <= file.loss);
    CHECK(decode_image(read_file(file.path())) == image);
    CHECK(read_image_size(file.path()) == ImageSize{24, 18});
    CHECK(load_image(file.path(), {.max_pixels = 24 * 18}) == image);
    test::check_error(ErrorCode::too_large, "limit", [&] { load_image(file.path(), {.max_pixels = 24 * 18 - 1}); });
  }
}

TEST_CASE("a file cut anywhere is an error, unless no pixel is missing") {
  for (const SampleFile& file : sample_files()) {
    CAPTURE(file.name);
    const std::string bytes = read_file(file.path());
    const Image whole = decode_image(bytes);
    for (std::size_t size = 0; size < bytes.size(); size += size + 20 < bytes.size() ? 7 : 1) {
      CAPTURE(size);
      try {
        CHECK(decode_image(bytes.substr(0, size)) == whole);
      } catch (const Error& error) {
        CHECK(error.code() == ErrorCode::bad_image);
      }
    }
    test::check_error(ErrorCode::bad_image, "truncated", [&] { decode_image(bytes.substr(0, bytes.size() / 2)); });
  }
}

TEST_CASE("scrambled files give an image or an error, and print nothing") {
  const std::vector<SampleFile> files = sample_files();
  int refused = 0;
  const std::string printed = test::printed_output([&] {
    for (const SampleFile& file : files) {
      const std::string bytes = read_file(file.path());
      for (int seed = 0; seed < 40; ++seed) {
        Random random(seed);
        std::string scrambled = bytes;
        for (int i = 0; i < 3; ++i) scrambled[random.bits() % bytes.size()] = static_cast<char>(random.bits());
        try {
          decode_image(scrambled, {.max_pixels = 100'000});
        } catch (const Error&) {
          ++refused;
        }
      }
    }
  });
  CHECK(printed == "");
  CHECK(refused > 40);
}

TEST_CASE("threads decode at once") {
  const std::vector<SampleFile> files = sample_files();
  const auto load_all = [&] {
    std::vector<Image> images;
    images.reserve(files.size());
    for (const SampleFile& file : files) images.push_back(load_image(file.path()));
    return images;
  };
  std::array others = {std::async(std::launch::async, load_all), std::async(std::launch::async, load_all)};
  const std::vector<Image> here = load_all();
  for (auto& other : others) CHECK(other.get() == here);
}

TEST_CASE("each Exif orientation puts the stored corner and its neighbour in their places") {
  const std::string jpeg = encode_jpeg(static_noise(5, 3), {.quality = 100, .subsample_chroma = false});
  const Image stored = decode_image(jpeg);
  // Where the stored pixels (0, 0) and (1, 0) go. Values outside 1 to 8 change nothing.
  const std::array<std::array<int, 4>, 10> places = {{{0, 0, 1, 0},
                                                      {0, 0, 1, 0},
                                                      {4, 0, 3, 0},
                                                      {4, 2, 3, 2},
                                                      {0, 2, 1, 2},
                                                      {0, 0, 0, 1},
                                                      {2, 0, 2, 1},
                                                      {2, 4, 2, 3},
                                                      {0, 4, 0, 3},
                                                      {0, 0, 1, 0}}};
  for (char orientation = 0; orientation < 10; ++orientation) {
    CAPTURE(int{orientation});
    const Image image = decode_image(with_orientation(jpeg, orientation));
    REQUIRE(image.width() == (orientation >= 5 && orientation <= 8 ? 3 : 5));
    const auto [x0, y0, x1, y1] = places[orientation];
    CHECK(image.at(x0, y0) == stored.at(0, 0));
    CHECK(image.at(x1, y1) == stored.at(1, 0));
  }
}

TEST_CASE("cameras' harmless quirks leave a JPEG's pixels as they are") {
  const std::string jpeg = encode_jpeg(static_noise(64, 64));
  const Image clean = decode_image(jpeg);
  const std::size_t end = jpeg.size() - 2;
  const std::size_t scan = jpeg.find("\xff\xda");
  CHECK(decode_image(jpeg + "an appended video") == clean);
  CHECK(decode_image(jpeg.substr(0, end)) == clean);
  CHECK(decode_image(std::string(jpeg).insert(end, "stray bytes")) == clean);
  CHECK(decode_image(std::string(jpeg).insert(end, 9000, '\0')) == clean);
  CHECK(decode_image(std::string(jpeg).insert(scan, "a longer gap between two of the header's segments")) == clean);
  CHECK(decode_image(std::string(jpeg).replace(scan + 12, 1, 1, '\0')) == clean);  // wrong scan parameters
  CHECK(decode_image(std::string(jpeg).insert(2, "\xff\xe1\0\x0c"s + "Exif\0\0junk"s)) == clean);
}

TEST_CASE("lost picture data is an error") {
  const auto refused = [](std::string_view words, const std::string& bytes) {
    test::check_error(ErrorCode::bad_image, words, [&] { decode_image(bytes); });
  };
  const std::string jpeg = encode_jpeg(static_noise(64, 64));
  refused("truncated JPEG", jpeg.substr(0, jpeg.size() - 4));
  refused("premature end", jpeg.substr(0, 2000) + "\xff\xd9");
  refused("Corrupt JPEG", std::string(jpeg).erase(2000, 512));
  refused("Corrupt JPEG", std::string(jpeg).insert(2000, jpeg.substr(2500, 512)));
  const std::string zeroed = jpeg.substr(0, 2000) + std::string(jpeg.size() - 2000, '\0');
  refused("truncated JPEG", zeroed);
  refused("Corrupt JPEG", zeroed + "\xff\xd9");
  std::string png = encode_png(static_noise(64, 64));
  png[png.size() - 30] ^= 1;
  refused("damaged or unsupported PNG file: IDAT", png);
  if (FORGERY_WITH_BMP_GIF) {
    // Two rows of one pixel, and data for the first only.
    refused("GIF", "GIF89a\1\0\2\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\2\0\0\2\2\x44\1\0;"s);
  }
}

TEST_CASE("what cannot be decoded is named") {
  const test::TemporaryFolder folder;
  const auto refused = [](ErrorCode code, std::string_view words, const std::filesystem::path& path) {
    test::check_error(code, words, [&] { load_image(path); });
  };
  write_file(folder / "empty.jpg", "");
  write_file(folder / "page.jpg", "<html>Not found</html>");
  write_file(folder / "new.jpg", "\xff\x0a....");
  refused(ErrorCode::bad_image, "empty.jpg: the file is empty", folder / "empty.jpg");
  refused(ErrorCode::bad_image, "page.jpg: not a JPEG, PNG", folder / "page.jpg");
  refused(ErrorCode::bad_image, "JPEG XL", folder / "new.jpg");
  refused(ErrorCode::io, "absent.jpg: No such file", folder / "absent.jpg");
  refused(ErrorCode::io, "Is a directory", folder.path());
  refused(ErrorCode::io, "not a regular file", "/dev/null");
  if (FORGERY_WITH_TIFF) {
    refused(ErrorCode::bad_image, "32-bit samples", test::source_path("tests/image/samples/float.tif"));
    refused(ErrorCode::bad_image, "camera raw", test::source_path("tests/image/samples/raw.dng"));
  }
}

TEST_CASE("a huge image is refused from its header") {
  const test::TemporaryFolder folder;
  std::string jpeg = encode_jpeg(Image(8, 8));
  write_file(folder / "huge", jpeg.replace(jpeg.find("\xff\xc0") + 5, 4, "\xea\x60\xc3\x50"));
  resize_file(folder / "huge", std::uintmax_t{1} << 36);  // sparse, and too much to read whole
  test::check_error(ErrorCode::too_large, "50000x60000 pixels is past the limit of 256 megapixels",
                    [&] { load_image(folder / "huge"); });
  CHECK(read_image_size(folder / "huge") == ImageSize{50000, 60000});
}

TEST_CASE("encoded images read back, whatever the file is called") {
  const test::TemporaryFolder folder;
  const Image noise = static_noise(131, 97);
  write_file(folder / "写真 صورة.jpg", encode_png(noise));
  CHECK(load_image(folder / "写真 صورة.jpg") == noise);
  CHECK(decode_image(encode_png(GreyImage(3, 2, 77))) == Image(3, 2, 77));
  CHECK(mean_level_error(decode_image(encode_jpeg(noise, {.quality = 100, .subsample_chroma = false})), noise) < 1);
  CHECK(mean_level_error(decode_image(encode_jpeg(noise, {.quality = 100})), noise) > 20);
  test::check_error(ErrorCode::invalid_argument, "quality", [&] { encode_jpeg(noise, {.quality = 0}); });
  test::check_error(ErrorCode::invalid_argument, "Empty", [] { encode_jpeg(Image()); });
  test::check_error(ErrorCode::invalid_argument, "empty", [] { encode_png(Image()); });
  CHECK(has_image_extension("a/b.JPeG"));
  CHECK_FALSE(has_image_extension("a.jpg/notes.txt"));
}
