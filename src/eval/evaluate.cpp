#include <forgery/eval/evaluate.hpp>

#include <algorithm>
#include <cmath>
#include <forgery/core/random.hpp>
#include <forgery/eval/tsne.hpp>
#include <forgery/image/filters.hpp>
#include <future>
#include <set>

namespace forgery {
namespace {

constexpr double curve_spacing = 0.002;
constexpr int largest_resize = 16'000;

struct Damage {
  std::string name;
  std::string amount_name;
  std::vector<double> amounts;
  Image (*apply)(const Image&, double amount);
};

std::vector<Damage> robustness_damages() {
  const auto compress = [](const Image& image, double quality) {
    return jpeg_round_trip(image, {.quality = static_cast<int>(quality)});
  };
  const auto blur = [](const Image& image, double size) {
    return gaussian_blur_with_kernel(image, static_cast<int>(size));
  };
  const auto shrink = [](const Image& image, double scale) {
    const auto side = [scale](int length) { return std::max(1, static_cast<int>(std::lround(length * scale))); };
    return resize(image, side(image.width()), side(image.height()));
  };
  return {{"jpeg", "JPEG quality", {100, 90, 80, 70, 60, 50}, compress},
          {"blur", "Gaussian kernel size", {3, 7, 11, 15, 19}, blur},
          {"resize", "Scale", {0.75, 0.5, 0.25}, shrink}};
}

struct TestImage {
  Image image;
  GreyImage mask;  ///< Empty when it is unknown.
};

using Alteration = std::function<Image(const Image&)>;

TestImage load_test_image(const Example& example, const EvaluationOptions& options, const Alteration& alter) {
  Image image = load_image(example.image);
  GreyImage mask = example.mask_known() ? load_mask(example) : GreyImage();
  if (!mask.empty() && (mask.width() != image.width() || mask.height() != image.height())) {
    fail(ErrorCode::bad_dataset, "its mask ", example.mask.string(), " has another size");
  }
  if (options.resave_jpeg > 0) image = jpeg_round_trip(image, {.quality = options.resave_jpeg});
  if (options.resize > 0) {
    image = resize(image, options.resize, options.resize);
    if (!mask.empty()) mask = resize(mask, options.resize, options.resize, Interpolation::nearest);
  }
  return {alter ? alter(image) : std::move(image), std::move(mask)};
}

/// Brings the map to the mask's size, which a sweep over scales leaves as it was.
ImageResult score_detection(const Example& example, const TestImage& test, Detection& found) {
  require(found.score >= 0 && found.score <= 1, "the score for ", example.image.string(), " is not from 0 to 1");
  ImageResult result{.forged = example.forged(), .verdict = found.verdict, .score = found.score};
  if (test.mask.empty()) return result;
  require(found.map.width() == test.image.width() && found.map.height() == test.image.height(), "the map for ",
          example.image.string(), " does not have the image's size");
  if (found.map.width() != test.mask.width() || found.map.height() != test.mask.height()) {
    found.map = resize(found.map, test.mask.width(), test.mask.height(), Interpolation::bilinear);
  }
  result.pixels = count_pixels(found.map, test.mask);
  if (result.pixels.positives() > 0) result.pixel_auc = pixel_auc(found.map, test.mask);
  return result;
}

bool concerns_one_file(ErrorCode code) {
  return code == ErrorCode::io || code == ErrorCode::bad_image || code == ErrorCode::bad_dataset ||
         code == ErrorCode::too_large;
}

struct Pass {
  std::vector<ImageResult> results;
  PixelHistogram pixels;

  Figures figures() const {
    Figures all = figures_of(results);
    all.pooled_pixel_auc = roc_auc(pixels.ranking());
    all.pooled_pixel_average_precision = average_precision(pixels.ranking());
    return all;
  }
};

/// Goes through the examples, once for each kind and amount of damage.
class PassRunner {
public:
  using Observer = decltype(EvaluationOptions::on_image);

  PassRunner(std::span<const Example> examples, const Predictor& predict, const EvaluationOptions& options, int passes)
      : examples_(examples), predict_(predict), options_(options), total_(passes * std::ssize(examples)) {}

  Pass run(const Alteration& alter, const Observer& observe) {
    const auto start_loading = [&](std::size_t index) {
      if (index == examples_.size()) return std::future<TestImage>();
      return std::async(std::launch::async, [&, index] { return load_test_image(examples_[index], options_, alter); });
    };
    Pass pass;
    std::future<TestImage> next = start_loading(0);
    for (std::size_t index = 0; index < examples_.size(); ++index) {
      if (options_.progress) options_.progress(done_++, total_);
      if (options_.stop.stop_requested()) fail(ErrorCode::cancelled, "the evaluation was cancelled");
      const Example& example = examples_[index];
      next.wait();
      std::future<TestImage> loaded = std::exchange(next, start_loading(index + 1));
      if (failed_indices_.contains(index)) continue;
      TestImage test;
      Detection found;
      try {
        test = loaded.get();
        found = predict_(test.image, example);
      } catch (const Error& error) {
        if (!concerns_one_file(error.code())) throw;
        note_failure(index, error.what());
        continue;
      }
      pass.results.push_back(score_detection(example, test, found));
      if (!test.mask.empty()) pass.pixels.add(found.map, test.mask);
      if (observe) observe(example, found, pass.results.back());
    }
    if (options_.progress && done_ == total_) options_.progress(done_, total_);
    return pass;
  }

  const std::vector<Problem>& failed() const { return failed_; }

private:
  void note_failure(std::size_t index, std::string cause) {
    const std::string place = examples_[index].image.string();
    if (cause.starts_with(place + ": ")) cause.erase(0, place.size() + 2);
    failed_indices_.insert(index);
    failed_.push_back({place, std::move(cause)});
  }

  std::span<const Example> examples_;
  const Predictor& predict_;
  const EvaluationOptions& options_;
  std::int64_t total_;
  std::int64_t done_ = 0;
  std::set<std::size_t> failed_indices_;
  std::vector<Problem> failed_;
};

/// Keeps the features of a fixed number of images, each as likely to be among them as any other.
class FeatureReservoir {
public:
  explicit FeatureReservoir(int capacity) : capacity_(capacity) {}

  void offer(const std::string& label, const std::vector<float>& features) {
    if (features.empty()) return;
    if (++offered_ <= capacity_) {
      labels_.push_back(label);
      features_.push_back(features);
    } else if (const std::size_t place = random_.bits() % offered_; place < capacity_) {
      labels_[place] = label;
      features_[place] = features;
    }
  }

  std::map<std::string, std::vector<PlotPoint>> embed() const {
    std::map<std::string, std::vector<PlotPoint>> by_label;
    const std::vector<PlotPoint> places = tsne(features_);
    for (std::size_t i = 0; i < places.size(); ++i) by_label[labels_[i]].push_back(places[i]);
    return by_label;
  }

private:
  std::size_t capacity_;
  std::size_t offered_ = 0;
  Random random_{0};
  std::vector<std::string> labels_;
  std::vector<std::vector<float>> features_;
};

ImageCounts count_images(std::span<const ImageResult> results) {
  ImageCounts counts;
  for (const ImageResult& result : results) {
    ++(result.forged ? counts.forged : counts.authentic);
    if (result.forged && result.pixels.positives() == 0) {
      ++(result.has_pixel_figures() ? counts.empty_mask : counts.without_mask);
    }
  }
  return counts;
}

Curves curves_of(const Ranking& ranking) {
  return {roc_curve(ranking, curve_spacing), precision_recall_curve(ranking, curve_spacing)};
}

std::vector<std::string> describe_protocol(const EvaluationOptions& options, const ImageCounts& counts) {
  using std::to_string;
  std::vector<std::string> lines;
  const auto say = [&lines](bool applies, std::string line) {
    if (applies) lines.push_back(std::move(line));
  };
  say(options.resave_jpeg == 0 && options.resize == 0, "Images are scored as they are, at their own size.");
  say(options.resave_jpeg > 0,
      "Every image was first saved as a JPEG of quality " + to_string(options.resave_jpeg) + '.');
  say(options.resize > 0, "Images (bicubic) and masks (nearest) were scaled to " + to_string(options.resize) + 'x' +
                              to_string(options.resize) + '.');
  say(true, "A pixel or a score counts as forged from 0.5. No map is inverted, and no boundary pixel is ignored.");
  say(true, "Pooled figures include authentic images; their AUC and curves come from a fine histogram.");
  say(options.bootstrap_resamples > 0, "Intervals hold 95% of " + to_string(options.bootstrap_resamples) +
                                           " resamples of the images, forged and authentic ones drawn apart.");
  say(counts.without_mask > 0,
      "Forged images without a mask, left out of the pixel figures: " + to_string(counts.without_mask) + '.');
  say(counts.empty_mask > 0,
      "Forged images whose mask marks nothing, with an F1 of 0 and no AUC: " + to_string(counts.empty_mask) + '.');
  return lines;
}

}  // namespace

Evaluation evaluate(std::span<const Example> examples, const Predictor& predict, const EvaluationOptions& options) {
  require(options.resave_jpeg >= 0 && options.resave_jpeg <= 100, "a JPEG quality must be from 1 to 100");
  require(options.resize >= 0 && options.resize <= largest_resize, "a side must be from 1 to ", largest_resize);
  require(options.bootstrap_resamples >= 0 && options.embedded_images >= 0, "a count cannot be negative");
  const std::vector<Damage> damages = options.robustness ? robustness_damages() : std::vector<Damage>();
  int passes = 1;
  for (const Damage& damage : damages) passes += static_cast<int>(damage.amounts.size());

  PassRunner runner(examples, predict, options, passes);
  LabelPairs label_pairs;
  FeatureReservoir reservoir(options.embedded_images);
  const Pass plain = runner.run({}, [&](const Example& example, const Detection& found, const ImageResult& result) {
    if (!found.labels.empty()) ++label_pairs[{example.label, found.labels.back().name}];
    reservoir.offer(example.label, found.features);
    if (options.on_image) options.on_image(example, found, result);
  });

  Evaluation evaluation{
      .counts = count_images(plain.results),
      .figures = plain.figures(),
      .intervals = bootstrap_intervals(plain.results, options.bootstrap_resamples),
      .pixel_curves = curves_of(plain.pixels.ranking()),
      .image_curves = curves_of(rank_images(plain.results)),
      .levels = level_figures(label_pairs, options.label_tree),
      .embedding = reservoir.embed(),
  };
  for (const Damage& damage : damages) {
    Sweep& sweep = evaluation.sweeps.emplace_back(Sweep{damage.name, damage.amount_name});
    for (const double amount : damage.amounts) {
      const auto alter = [&](const Image& image) { return damage.apply(image, amount); };
      sweep.steps.push_back({amount, runner.run(alter, {}).figures()});
    }
  }
  evaluation.failed = runner.failed();
  evaluation.protocol = describe_protocol(options, evaluation.counts);
  return evaluation;
}

}  // namespace forgery
