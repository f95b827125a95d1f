#pragma once

#include <forgery/models/network.hpp>
#include <forgery/nn/losses.hpp>
#include <forgery/nn/meac.hpp>
#include <forgery/nn/traces.hpp>
#include <forgery/nn/upernet.hpp>

namespace forgery {

/// A ConvNeXt V2 encoder, an edge decoder (MEAC) at each of its scales, and UperNet over both.
template <class T>
class EdgeGuidedNet : public Network<Real<T>> {
  using R = Real<T>;

public:
  struct Output : Prediction<R> {
    Scales<Tensor<R>> side_edges;
  };

  explicit EdgeGuidedNet(const EdgeConfig& config)
      : config_(config),
        encoder_(config.depths, config.widths),
        edge_fusion_({.inputs = 4 * config.edge_width, .outputs = 1, .coarse = std::vector<int>(3, config.edge_width)}),
        decoder_(decoder_inputs(config), config.decoder_width),
        score_(2 * config.decoder_width, 1) {
    this->add_child("encoder", encoder_);
    for (const int width : config.widths) this->append_child("norms", norms_, width);
    for (const int width : config.widths) this->append_child("meac", meac_, width, config.edge_width);
    this->add_child("edge_fusion", edge_fusion_);
    this->add_child("decoder", decoder_);
    this->add_child("score", score_);
    if (config.noise_width > 0) this->add_child("noise", noise_.emplace(config.noise_width, config.widths[0]));
    if (config.spectrum_width > 0)
      this->add_child("spectrum", spectrum_.emplace(config.spectrum_width, config.widths[1]));
  }

  Output forward(const Tensor<R>& images) const {
    this->check_images("EdgeGuidedNet", images);
    Scales<Tensor<T>> encoded = encoder_.forward(normalized(images), hints(images));
    const Scales<Tensor<T>> guides = edge_guides<T>(images);
    Output out;
    Sources<T> edges;
    Scales<Sources<T>> levels;
    for (int i = 0; i < 4; ++i) {
      const Tensor<T> features = norms_[i].forward(std::exchange(encoded[i], {}));
      const auto edge = meac_[i].forward(features, guides[i]);
      edges.push_back(edge.features);
      levels[i] = {features, edge.features};
      out.side_edges[i] = cast<R>(edge.logits);
    }
    out.edges = cast<R>(edge_fusion_.forward(edges));
    const auto decoded = decoder_.forward(levels);
    out.mask = resize_like(cast<R>(decoded.logits), images);
    out.features = concatenate<R>({mean(decoded.fused, over_pixels), maximum(decoded.fused, over_pixels)});
    out.score = score_.forward(out.features);
    return out;
  }

  Prediction<R> predict(const Tensor<R>& images) const override { return forward(images); }

  std::pair<Prediction<R>, Tensor<R>> assess(const Tensor<R>& images, const Targets<R>& targets) const override {
    const Output output = forward(images);
    return {output, loss(output, targets)};
  }

  /// The paper's equations 3 to 5.
  Tensor<R> loss(const Output& output, const Targets<R>& targets) const {
    const Tensor<R> band = edge_target(targets.mask);
    const auto edge_dice = [&](const Tensor<R>& logits) {
      return dice_loss(logits, shrink_any(band, logits), shrink_any(targets.weight, logits));
    };
    Tensor<R> edges = edge_dice(output.edges);
    for (const Tensor<R>& side : output.side_edges) edges = edges + edge_dice(side) / 4;
    return dice_loss(output.mask, targets.mask, targets.weight) +
           binary_cross_entropy(output.mask, targets.mask, targets.weight) * config_.pixel_loss +
           binary_cross_entropy(output.score, targets.forged) * config_.score_loss + edges * config_.edge_loss;
  }

private:
  static constexpr int run_length = 16 * 3;  // normalizing 16 pixels as one fills whole vector registers

  static std::vector<int> decoder_inputs(const EdgeConfig& config) {
    std::vector<int> inputs(config.widths.begin(), config.widths.end());
    for (int& channels : inputs) channels += config.edge_width;
    return inputs;
  }

  void on_device(const Device& device) override {
    constexpr std::array<double, 3> centre{0.485, 0.456, 0.406}, deviation{0.229, 0.224, 0.225};  // ImageNet's
    std::vector<R> scale(run_length), shift(run_length);
    for (int i = 0; i < run_length; ++i) {
      scale[i] = 1 / deviation[i % 3];
      shift[i] = -centre[i % 3] / deviation[i % 3];
    }
    normalization_ = {Tensor<R>(device, {run_length}, scale), Tensor<R>(device, {run_length}, shift)};
  }

  Tensor<T> normalized(const Tensor<R>& images) const {
    const Tensor<R> runs = reshape(images, {images.size() / run_length, run_length});
    return reshape(cast<T>(scale_channels(runs, normalization_.weight, normalization_.bias)), images.shape());
  }

  Scales<Tensor<T>> hints(const Tensor<R>& images) const {
    return {noise_ ? noise_->forward(images) : Tensor<T>(), spectrum_ ? spectrum_->forward(images) : Tensor<T>()};
  }

  EdgeConfig config_;
  Affine<R> normalization_;
  ConvNextV2<T> encoder_;
  std::deque<LayerNorm<T>> norms_;
  std::deque<Meac<T>> meac_;
  Conv2d<T> edge_fusion_;
  UperNet<T> decoder_;
  Linear<R> score_;
  std::optional<NoiseBranch<T>> noise_;
  std::optional<BlockSpectrumBranch<T>> spectrum_;
};

}  // namespace forgery
