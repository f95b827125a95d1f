#include <forgery/detector.hpp>

#include <forgery/backend/devices.hpp>
#include <forgery/core/sha256.hpp>
#include <forgery/image/view.hpp>
#include <forgery/models/input.hpp>
#include <forgery/models/model_file.hpp>
#include <forgery/ops/elementwise.hpp>
#include <forgery/ops/repeated.hpp>
#include <mutex>

#include "detector/conclusion.hpp"
#include "detector/label_pool.hpp"
#include "detector/overview.hpp"
#include "detector/score.hpp"
#include "detector/tiling.hpp"

namespace forgery {
namespace {

constexpr int edge_stride = 4;

/// One tile's results, on the host.
struct TileResult {
  float logit;
  std::vector<float> map, edges, features;
  LabelTree::Levels<std::vector<float>> classes;
};

/// Adds a tile's probabilities, whose pixels are `stride` apart, to the whole image's.
void blend_tile(ProbabilityMap& whole, const std::vector<float>& tile, int stride, int left, int top,
                const std::vector<float>& column_shares, const std::vector<float>& row_shares) {
  const int pitch = static_cast<int>(column_shares.size()) / stride;
  const int columns = std::min(pitch, whole.width() - left / stride);
  const int rows = std::min(static_cast<int>(row_shares.size()) / stride, whole.height() - top / stride);
  for (int y = 0; y < rows; ++y) {
    float* to = whole.row(top / stride + y) + left / stride;
    const float* from = &tile[static_cast<std::size_t>(y) * pitch];
    const float row_share = row_shares[y * stride];
    for (int x = 0; x < columns; ++x) to[x] = std::min(to[x] + from[x] * row_share * column_shares[x * stride], 1.F);
  }
}

}  // namespace

class Detector::Engine {
public:
  explicit Engine(const DetectorOptions& options)
      : file_(open_model(options.model)),
        card_(read_card(file_)),
        device_(open_device(options.device, options.threads)),
        network_(load_network(file_, device_, options.precision)),
        memory_budget_(options.memory_budget),
        raw_(options.raw) {
    network_->freeze();
    card_.tile_size = options.tile_size.value_or(card_.tile_size);
    card_.overview_size = options.overview_size.value_or(card_.overview_size);
    if (raw_) card_.calibration = {.inconclusive_from = 0.5F, .forged_from = 0.5F};
    card_.calibration.map_share = options.map_share.value_or(card_.calibration.map_share);
    check(card_);
  }

  Detection detect(const ImageView& image, const DetectOptions& options) {
    validate(image);
    const AxisTiles across(image.width, card_.tile_size), down(image.height, card_.tile_size);
    check_budget(image, Index{across.length()} * down.length());
    const Calibration& c = card_.calibration;
    // Before the map exists, so that the two never take memory together.
    const auto duplicates = c.copy_probability > 0 ? find_duplicates(image) : std::vector<Duplicate>();
    Detection found{.map = ProbabilityMap(image.width, image.height)};
    std::vector<float> logits;
    std::optional<LabelPool> labels;
    if (const LabelTree* tree = network_->label_tree()) labels.emplace(*tree);
    for (int row = 0; row < down.count(); ++row) {
      for (int column = 0; column < across.count(); ++column) {
        const int left = across.start(column), top = down.start(row);
        TileResult tile = examine(image, left, top, across.length(), down.length(), options.stop);
        const std::vector<float> column_shares = across.shares(column), row_shares = down.shares(row);
        blend_tile(found.map, tile.map, 1, left, top, column_shares, row_shares);
        if (!tile.edges.empty()) {
          if (found.edges.empty())
            found.edges = ProbabilityMap((image.width - 1) / edge_stride + 1, (image.height - 1) / edge_stride + 1);
          blend_tile(found.edges, tile.edges, edge_stride, left, top, column_shares, row_shares);
        }
        const float peak = peak_logit(tile.map, across.length(), image.width - left, image.height - top, c);
        const float logit = std::lerp(tile.logit, peak, c.map_share);
        if (logits.empty() || logit > std::ranges::max(logits)) found.features = std::move(tile.features);
        logits.push_back(logit);
        if (labels) labels->add(tile.logit, tile.classes);
        if (options.progress) options.progress(static_cast<double>(logits.size()) / across.count() / down.count());
      }
    }
    if (const int factor = overview_factor(image, card_.overview_size); factor > 1) {
      const Image small = shrink(image, factor);
      const auto width = static_cast<int>(Network<float>::padded(small.width()));
      const auto height = static_cast<int>(Network<float>::padded(small.height()));
      const TileResult overview = examine(view_of(small), 0, 0, width, height, options.stop);
      raise_to_overview(found.map, confirmed_regions(found.map, overview.map, width, factor), width, factor);
    }
    found.score = 1 / (1 + std::exp(-c.score_slope * pooled_logit(logits) - c.score_offset));
    add_copies(found, duplicates, c.copy_probability);
    if (!raw_) reconcile(found, c);
    conclude(found, c);
    if (labels) found.labels = labels->labels(found.score);
    return found;
  }

  ModelIdentity identity() const {
    return {file_.name(), architecture_of(card_.config), sha256_hex(file_.bytes()), card_.calibration.inconclusive_from,
            card_.calibration.forged_from};
  }

private:
  /// The tile size belongs to the model, since it changes the answer. So a budget can refuse a photo, never alter it.
  void check_budget(const ImageView& image, Index tile_pixels) const {
    constexpr double per_pixel = sizeof(float) * (1 + 1.0 / (edge_stride * edge_stride));
    const double per_tile_pixel =
        std::visit([](const auto& config) { return config.working_bytes_per_pixel(); }, card_.config);
    const double needed = per_pixel * image.width * image.height + per_tile_pixel * tile_pixels;
    if (needed <= static_cast<double>(memory_budget_)) return;
    fail(ErrorCode::too_large, "a ", image.width, "x", image.height, " image needs about ", std::ceil(needed / 0x1p20),
         " MB, and the memory budget is ", memory_budget_ >> 20, " MB");
  }

  /// Concurrent calls take turns tile by tile, each with all of the detector's threads.
  TileResult examine(const ImageView& image, int left, int top, int width, int height, const std::stop_token& stop) {
    const std::lock_guard lock(mutex_);
    if (stop.stop_requested()) fail(ErrorCode::cancelled, "the detection was cancelled");
    const Tape::Pause pause;
    const Prediction<float> logits = predict_({to_tensor(device_, crop(image, left, top, width, height))},
                                              [&](const auto& inputs) { return network_->predict(inputs[0]); });
    const Calibration& c = card_.calibration;
    TileResult tile{logits.score.item(), sigmoid(linear(logits.mask, c.map_slope, c.map_offset)).download(),
                    logits.edges ? sigmoid(logits.edges).download() : std::vector<float>(), logits.features.download()};
    for (int level = 0; level < LabelTree::depth; ++level) {
      if (logits.classes[level]) tile.classes[level] = logits.classes[level].download();
    }
    if (!std::isfinite(tile.logit)) fail(ErrorCode::bad_model, file_.name(), ": its output is not finite");
    return tile;
  }

  TensorFile file_;
  ModelCard card_;
  Device device_;
  std::unique_ptr<Network<float>> network_;
  Repeated<float, Prediction<float>> predict_;
  std::size_t memory_budget_;
  bool raw_;
  std::mutex mutex_;
};

Detector::Detector(const DetectorOptions& options) : engine_(std::make_shared<Engine>(options)) {}

Detection Detector::detect(const ImageView& image, const DetectOptions& options) const try {
  return engine_->detect(image, options);
} catch (const std::bad_alloc&) {
  fail(ErrorCode::out_of_memory, "out of memory for a ", image.width, "x", image.height, " image");
}

std::vector<Detection> Detector::detect(std::span<const ImageView> images, const DetectOptions& options) const {
  std::vector<Detection> results;
  DetectOptions each{.stop = options.stop};
  if (options.progress) {
    each.progress = [&](double done) {
      options.progress((static_cast<double>(results.size()) + done) / std::ssize(images));
    };
  }
  for (const ImageView& image : images) results.push_back(detect(image, each));
  return results;
}

ModelIdentity Detector::model() const { return engine_->identity(); }

}  // namespace forgery
