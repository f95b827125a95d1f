// make_fixtures.py wrote the inputs and scikit-learn's figures for them.

#include <forgery/eval/evaluate.hpp>
#include <nlohmann/json.hpp>

#include "support/small_dataset.hpp"

using namespace forgery;

namespace {

nlohmann::json fixture(const char* name) {
  return nlohmann::json::parse(read_file(test::source_path("tests/eval/scikit_learn.json"))).at(name);
}

template <class Value>
Raster<Value, 1> raster_of(const nlohmann::json& values, Value divisor = 1) {
  Raster<Value, 1> raster(6, 4);
  for (std::size_t i = 0; i < raster.pixel_count(); ++i) raster.samples()[i] = values.at(i).get<Value>() / divisor;
  return raster;
}

void check_figure(double ours, const nlohmann::json& theirs) {
  CAPTURE(ours);
  CAPTURE(theirs.dump());
  CHECK((theirs.is_null() ? std::isnan(ours) : std::abs(ours - theirs.get<double>()) < 1e-12));
}

void check_curve(const std::vector<PlotPoint>& ours, const nlohmann::json& theirs) {
  REQUIRE(ours.size() == theirs.size());
  for (std::size_t i = 0; i < ours.size(); ++i) {
    check_figure(ours[i].x, theirs[i][0]);
    check_figure(ours[i].y, theirs[i][1]);
  }
}

}  // namespace

TEST_CASE("one map's figures equal scikit-learn's") {
  const nlohmann::json cases = fixture("maps");
  REQUIRE(cases.size() == 9);
  for (const nlohmann::json& one : cases) {
    CAPTURE(one["name"].dump());
    const ProbabilityMap map = raster_of<float>(one["map"]);
    const GreyImage mask = raster_of<std::uint8_t>(one["mask"]);
    const Confusion counts = count_pixels(map, mask);
    check_figure(counts.f1(), one.at("f1"));
    check_figure(counts.iou(), one.at("iou"));
    check_figure(counts.accuracy(), one.at("accuracy"));
    check_figure(counts.all_marked().f1(), one.at("floor_f1"));
    check_figure(pixel_auc(map, mask), one.at("auc"));
    // These two have scores close enough to share a bin. evaluate_test.cpp bounds that error.
    if (one["name"] == "smooth" || one["name"] == "inverted") continue;
    PixelHistogram histogram;
    histogram.add(map, mask);
    check_figure(roc_auc(histogram.ranking()), one.at("auc"));
    check_figure(average_precision(histogram.ranking()), one.at("average_precision"));
  }
}

TEST_CASE("a dataset's figures and curves equal scikit-learn's") {
  const nlohmann::json data = fixture("dataset");
  const test::TemporaryFolder folder;
  std::vector<Example> examples;
  for (std::size_t i = 0; i < data["forged"].size(); ++i) {
    const auto file = test::put_image(folder / std::to_string(i), raster_of<std::uint8_t>(data["masks"][i]));
    examples.push_back(data["forged"][i] ? Example{file, file, "forged"} : Example{file, {}, "real"});
  }
  const Evaluation ours = evaluate(examples, [&](const Image&, const Example& example) {
    const int i = std::stoi(example.image.filename());
    const float score = data["scores"][i];
    const Verdict verdict = score >= 0.75  ? Verdict::forged
                            : score >= 0.5 ? Verdict::inconclusive
                                           : Verdict::no_evidence;
    return Detection{.score = score, .verdict = verdict, .map = raster_of<float>(data["levels"][i], 255)};
  });
  for (const FigureName& name : figure_names) {
    const std::string key(name.key);
    CAPTURE(key);
    check_figure(ours.figures.*name.member, data["expected"].at(key));
  }
  check_curve(ours.image_curves.roc, data["image_roc"]);
  check_curve(ours.image_curves.precision_recall, data["image_precision_recall"]);
  CHECK(ours.counts.empty_mask == 1);
}

TEST_CASE("the figures of each label level equal scikit-learn's") {
  const nlohmann::json data = fixture("labels");
  LabelPairs pairs;
  for (std::size_t i = 0; i < data["truths"].size(); ++i) {
    ++pairs[{data["truths"][i].get<std::string>(), data["guesses"][i].get<std::string>()}];
  }
  const std::vector<LevelFigures> ours = level_figures(pairs, data["leaves"].get<std::vector<std::string>>());
  const std::vector<LevelFigures> without_tree = level_figures(pairs);
  REQUIRE(ours.size() == 4);
  for (std::size_t level = 0; level < ours.size(); ++level) {
    const nlohmann::json& theirs = data["levels"][level];
    CHECK(nlohmann::json(ours[level].classes) == theirs["classes"]);
    CHECK(nlohmann::json(ours[level].confusion) == theirs["confusion"]);
    CHECK(ours[level].unknown == theirs["unknown"].get<int>());
    check_figure(ours[level].accuracy, theirs["accuracy"]);
    check_figure(ours[level].f1, theirs["f1"]);
    check_figure(without_tree[level].f1, theirs["f1"]);
  }
}
