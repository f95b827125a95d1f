#pragma once

#include <forgery/core/precision.hpp>
#include <forgery/models/config.hpp>
#include <forgery/nn/module.hpp>

namespace forgery {

/// What any of the networks says about a batch, as logits.
template <class R>
struct Prediction {
  Tensor<R> score;     ///< [batch, 1, 1, 1]
  Tensor<R> mask;      ///< [batch, height, width, 1]
  Tensor<R> edges;     ///< At stride 4, if the network predicts them.
  Tensor<R> features;  ///< [batch, 1, 1, any]: what the score was computed from.
  /// [batch, 1, 1, classes] for each level of the label tree that the network predicts.
  LabelTree::Levels<Tensor<R>> classes;
};

template <class R>
struct Targets {
  Tensor<R> mask;    ///< [batch, height, width, 1], 1 where forged and 0 elsewhere.
  Tensor<R> forged;  ///< [batch, 1, 1, 1], likewise.
  Tensor<R> weight;  ///< Optional, like the mask: 0 for padding, and for images whose mask is unknown.
  /// Each image's, such as "forged/partial". A network with a label tree finds its classes on every level from them.
  std::vector<std::string> labels;
};

/// What the Detector and the Trainer need from a network. Images are RGB in [0, 1], with sides that are multiples
/// of 32.
template <class R>
class Network : public BasicModule<R> {
public:
  static constexpr int side_multiple = 32;
  static constexpr Index padded(Index side) { return (side + side_multiple - 1) / side_multiple * side_multiple; }

  virtual Prediction<R> predict(const Tensor<R>& images) const = 0;
  /// The prediction, and its loss.
  virtual std::pair<Prediction<R>, Tensor<R>> assess(const Tensor<R>& images, const Targets<R>& targets) const = 0;

  /// Null for a network that tells only whether an image is forged.
  virtual const LabelTree* label_tree() const { return nullptr; }
  /// Tells the network how it did in a validation.
  virtual void feed_back(double /*accuracy*/, double /*pixel_f1*/) {}

protected:
  static void check_images(std::string_view network, const Tensor<R>& images) {
    const kernel::Extent extent = extent_of(network, images);
    require(channels_of(images) == 3 && extent.height % side_multiple == 0 && extent.width % side_multiple == 0,
            network, ": expected RGB images with sides that are multiples of ", side_multiple, ", got ",
            images.shape());
  }
};

/// What `Precision::automatic` comes to on a device.
inline Precision resolve(Precision precision, const Backend& device) {
  if (precision != Precision::automatic) return precision;
  return device.has_native_bf16() ? Precision::bf16 : Precision::f32;
}

/// A network without weights yet, whose activations have the given, resolved precision.
std::unique_ptr<Network<float>> make_network(const NetworkConfig& config, Precision precision);

}  // namespace forgery
