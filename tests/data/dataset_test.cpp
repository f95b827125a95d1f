#include <forgery/data/dataset.hpp>
#include <forgery/image/filters.hpp>

#include "support/small_dataset.hpp"

using namespace forgery;

namespace {

struct DatasetFolder : test::TemporaryFolder {
  DatasetFolder(std::initializer_list<std::string_view> images) {
    for (const std::string_view name : images) test::put_image(*this / name);
  }

  /// "image mask label" for each example, a line each.
  std::string listed(const DatasetOptions& options = {}, std::string_view manifest = "") const {
    std::string text;
    for (const Example& example : open_dataset(*this / manifest, options).examples) {
      const std::string mask = example.mask.empty() ? "-" : example.mask.lexically_relative(path()).string();
      text += example.image.lexically_relative(path()).string() + ' ' + mask + ' ' + example.label + '\n';
    }
    return text;
  }
};

using Colour = std::array<std::uint8_t, 3>;

Image coloured_band(Colour inside, Colour outside) {
  Image image(16, 8);
  for (int y = 0; y < 8; ++y) {
    for (int x = 0; x < 16; ++x) std::ranges::copy(x < 4 ? inside : outside, &image.at(x, y));
  }
  return image;
}

}  // namespace

TEST_CASE("a manifest's paths and labels are resolved in any letter case") {
  const DatasetFolder folder{"Photos/a.JPG", "Photos/b.jpg", "Photos/c.jpg", "Photos/d.jpg", "m/a.png"};
  test::put_file(folder / "Manifest.csv",
                 "image,mask,label\nphotos\\A.jpg,M\\a.png,\nPhotos/b.jpg,,\nPhotos/c.jpg,,Fake / Full/GAN\n"
                 "Photos/d.jpg,,Splice\n");
  CHECK(looks_like_dataset(folder.path()));
  test::check_error(ErrorCode::bad_dataset, "line 5: the label \"Splice\"", [&] { folder.listed(); });
  CHECK(folder.listed({.labels = {{"splice", "forged/partial"}}}) ==
        "Photos/a.JPG m/a.png forged\nPhotos/b.jpg - real\nPhotos/c.jpg - forged/full/gan\n"
        "Photos/d.jpg - forged/partial\n");
  test::check_error(ErrorCode::invalid_argument, "must be real", [&] { folder.listed({.labels = {{"a", "b"}}}); });

  test::put_file(folder / "lists/all.txt", "Photos/a.JPG m/a.png 1\n");
  CHECK(folder.listed({.root = folder.path()}, "lists/all.txt") == "Photos/a.JPG m/a.png forged\n");
}

TEST_CASE("every problem is listed with its line, and skipped only on request") {
  const DatasetFolder folder{"a.png", "m.png"};
  test::put_image(folder / "wide.png", test::band(4, 255, 0, 20));
  test::put_file(folder / "text.png", "not an image");
  test::put_file(folder / "manifest.csv",
                 "image,mask,label\na.png,m.png\ngone.png,lost.png\na.png,wide.png\ntext.png\na.png,m.png,real\n");
  for (const char* words : {"4 of 5 entries", "line 3: ", "gone.png: No such", "lost.png: No such", "line 4: the mask",
                            "is 20x8, but its image is 16x8", "line 5: ", "line 6: is labelled real"}) {
    test::check_error(ErrorCode::bad_dataset, words, [&] { open_dataset(folder.path()); });
  }
  const Dataset rest = open_dataset(folder.path(), {.skip_bad = true});
  CHECK(rest.examples.size() == 1);
  CHECK(rest.skipped.size() == 4);
}

TEST_CASE("CASIA's and IMDLBenCo's folders are paired by name") {
  const DatasetFolder casia{"Au/a.jpg",
                            "Modified Tp/Sp/s.jpg",
                            "Modified Tp/CM/s.jpg",
                            "Au/._a.jpg",
                            "CASIA 1.0 groundtruth/CM/s_gt.png",
                            "CASIA 1.0 groundtruth/Sp/s_gt.png"};
  CHECK(looks_like_dataset(casia.path()));
  CHECK(casia.listed() ==
        "Au/a.jpg - real\nModified Tp/CM/s.jpg CASIA 1.0 groundtruth/CM/s_gt.png forged\n"
        "Modified Tp/Sp/s.jpg CASIA 1.0 groundtruth/Sp/s_gt.png forged\n");

  const DatasetFolder gaps{"Tp/1.jpg", "Tp/10.jpg", "Tp/2.jpg", "Gt/10.png", "Gt/2.png", "Gt/3.png"};
  test::check_error(ErrorCode::bad_dataset, "1.jpg: its mask is missing", [&] { gaps.listed(); });
  test::check_error(ErrorCode::bad_dataset, "3.png: this mask's image is missing", [&] { gaps.listed(); });
  CHECK(gaps.listed({.skip_bad = true}) == "Tp/10.jpg Gt/10.png forged\nTp/2.jpg Gt/2.png forged\n");
}

TEST_CASE("Columbia, COVERAGE and NIST have masks of their own") {
  const DatasetFolder columbia{"4cam_auth/a.tif", "4cam_auth/edgemask/a_edgemask.jpg", "4cam_splc/s.tif",
                               "4cam_splc/edgemask/s_edgemask_3.jpg"};
  test::put_file(columbia / "4cam_splc/edgemask/s_edgemask.jpg", encode_jpeg(coloured_band({0, 200, 0}, {255, 0, 0})));
  CHECK(columbia.listed() == "4cam_auth/a.tif - real\n4cam_splc/s.tif 4cam_splc/edgemask/s_edgemask.jpg forged\n");
  CHECK(load_mask(open_dataset(columbia.path()).examples[1]) == test::band(4));

  const DatasetFolder coverage{"image/7.tif", "image/7t.tif", "mask/7forged.tif", "mask/7copy.tif", "mask/7paste.tif"};
  CHECK(looks_like_dataset(coverage.path()));
  CHECK(coverage.listed() == "image/7.tif - real\nimage/7t.tif mask/7forged.tif forged\n");

  const DatasetFolder nist{"probe/a.jpg", "probe/b.jpg"};
  test::put_image(nist / "reference/manipulation/mask/a.png", test::band(4, 0, 255));
  test::put_file(nist / "reference/manipulation/NC2016-manipulation-ref.csv",
                 "ProbeFileName|ProbeMaskFileName|IsTarget\nprobe/a.jpg|reference/manipulation/mask/a.png|Y\n"
                 "probe/b.jpg||N\n");
  CHECK(nist.listed() == "probe/a.jpg reference/manipulation/mask/a.png forged\nprobe/b.jpg - real\n");
  CHECK(load_mask(open_dataset(nist.path()).examples[0]) == test::band(4));
  CHECK(load_mask(open_dataset(nist.path(), {.mask_style = MaskStyle::bright_is_forged}).examples[0]) ==
        test::band(4, 0, 255));
}

TEST_CASE("class folders take their labels from the user") {
  const DatasetFolder folder{"glide/ai/1.png", "glide/nature/1.png", "vqdm/ai/1.png"};
  CHECK(!looks_like_dataset(folder.path()));
  test::check_error(ErrorCode::bad_dataset, "--label ai=", [&] { folder.listed(); });
  test::check_error(ErrorCode::bad_dataset, "nature: its images have no label", [&] {
    folder.listed({.labels = {{"ai", "forged"}}});
  });
  CHECK(folder.listed({.labels = {{"ai", "forged/full"}, {"glide/ai", "forged/full/glide"}, {"Nature", "real"}}}) ==
        "glide/ai/1.png - forged/full/glide\nglide/nature/1.png - real\nvqdm/ai/1.png - forged/full\n");
}

TEST_CASE("photos with object masks are no dataset") {
  CHECK(!looks_like_dataset(DatasetFolder{"a.jpg", "trip/b.jpg"}.path()));
  CHECK(!looks_like_dataset(DatasetFolder{"images/a.jpg", "masks/a.png"}.path()));
  CHECK(!looks_like_dataset(DatasetFolder{"X-Image/a.jpg", "X-Mask/a.png"}.path()));
  CHECK(!looks_like_dataset("/no/such/folder"));
}

TEST_CASE("masks of every encoding mark the same pixels") {
  const Colour black{0, 0, 0};
  for (const Colour inside : {Colour{1, 1, 1}, {255, 255, 255}, {128, 0, 0}, {0, 0, 255}}) {
    CHECK(binarize_mask(coloured_band(inside, black)) == test::band(4));
  }
  CHECK(binarize_mask(coloured_band({253, 231, 36}, {68, 1, 84})) == test::band(4));  // As matplotlib saves one.
  CHECK(binarize_mask(jpeg_round_trip(coloured_band({255, 255, 255}, black), {.quality = 30})) == test::band(4));
  CHECK(binarize_mask(coloured_band(black, {1, 1, 1}), MaskStyle::dark_is_forged) == test::band(4));
  CHECK(binarize_mask(coloured_band({255, 0, 0}, {255, 255, 255}), MaskStyle::dark_is_forged) == test::band(4));
  CHECK(binarize_mask(coloured_band(black, black)) == test::band(0));
}

TEST_CASE("without a file, a mask follows from the label or is unknown") {
  const DatasetFolder folder{"a.png"};
  CHECK(load_mask({folder / "a.png", {}, "real"}) == test::band(0));
  CHECK(load_mask({folder / "a.png", {}, "forged/full/gan"}) == test::band(16));
  test::check_error(ErrorCode::bad_dataset, "has no mask", [&] { load_mask({folder / "a.png", {}, "forged/fully"}); });
}
