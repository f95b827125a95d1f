#pragma once

// Two inputs that neither paper has. They show an encoder the traces that its patchifying stem would average away.

#include <forgery/nn/norms.hpp>
#include <forgery/ops/filters.hpp>

namespace forgery {

/// Each branch's output starts faint, so that it does not drown a pretrained encoder's features.
inline constexpr ConvNormOptions faint_hint{.relu = false, .first_weight = 0.1};

/// Sensor noise: high-pass residuals of an RGB image in [0, 1], through three small convolutions to stride 4.
template <class T>
class NoiseBranch : public Module<T> {
public:
  NoiseBranch(int width, int outputs)
      : first_({36, width}), middle_({width, width, 3}), last_({width, outputs, 2, 2}, faint_hint) {
    this->add_child("first", first_);
    this->add_child("middle", middle_);
    this->add_child("last", last_);
  }

  Tensor<T> forward(const Tensor<Real<T>>& image) const {
    constexpr double levels = 6;  // larger residuals are the scene's edges, not noise
    Sources<T> patches;
    for (const Stencil& filter : srm_filters(255)) {
      patches.push_back(unfold(fixed_filter<T>(image, filter, Response::clamped, levels), 2, 2));
    }
    return last_.forward(middle_.forward(first_.forward(patches)));
  }

private:
  ConvNorm<T> first_, middle_, last_;
};

/// JPEG history, from the pixels alone, at stride 8. Compression leaves each frequency of the 8x8 blocks on a few
/// values, and later saves keep those peaks. Pasted blocks fall between them, which rarity() brings out.
template <class T>
class BlockSpectrumBranch : public Module<T> {
  using R = Real<T>;

public:
  BlockSpectrumBranch(int width, int outputs) : first_({2 * 64, width}), last_({width, outputs}, faint_hint) {
    this->add_child("first", first_);
    this->add_child("last", last_);
  }

  Tensor<T> forward(const Tensor<R>& image) const {
    const Tensor<R> spectrum = conv({unfold(image, 8, 8)}, transform_);
    return last_.forward(first_.forward(Sources<T>{cast<T>(log(abs(spectrum) + 1)), rarity<T>(spectrum)}));
  }

private:
  /// JPEG's transform of the luma of a block of RGB pixels.
  void on_device(const Device& device) override {
    std::array<double, 64> basis{};
    for (int i = 0; i < 64; ++i) {
      const int position = i / 8, frequency = i % 8;
      basis[i] =
          frequency == 0 ? std::sqrt(0.125) : std::cos((2 * position + 1) * frequency * std::numbers::pi / 16) / 2;
    }
    std::vector<R> weight, bias(64);
    for (int pixel = 0; pixel < 64; ++pixel) {
      for (const double luma : {0.299, 0.587, 0.114}) {
        for (int f = 0; f < 64; ++f)
          weight.push_back(255 * luma * basis[pixel / 8 * 8 + f / 8] * basis[pixel % 8 * 8 + f % 8]);
      }
    }
    bias[0] = -8 * 128;
    transform_ = ConvWeights<R>(Tensor<R>(device, {1, 1, 64 * 3, 64}, weight), Tensor<R>(device, {64}, bias));
  }

  ConvWeights<R> transform_;
  ConvNorm<T> first_, last_;
};

}  // namespace forgery
