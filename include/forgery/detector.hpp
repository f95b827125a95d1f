#pragma once

#include <cstddef>
#include <forgery/core/precision.hpp>
#include <forgery/detection.hpp>
#include <forgery/image/io.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

namespace forgery {

struct DetectorOptions {
  std::string model = "edge";  ///< The name of a bundled model, or the path of a model file.
  std::string device = "cpu";  ///< "cpu", "cuda" or "cuda:N".
  Precision precision = Precision::automatic;
  int threads = 0;  ///< 0 takes one per core.
  /// Bytes for one image's work and result. An image that needs more is refused with ErrorCode::too_large.
  std::size_t memory_budget = std::size_t{2} << 30;
  /// The network's own probabilities, as a paper would report them: no calibration, and no search for copies.
  bool raw = false;
  /// For experiments: these replace the model's own, which its thresholds were fitted to. See ModelCard.
  std::optional<int> tile_size, overview_size;
  std::optional<float> map_share;
};

struct DetectOptions {
  std::function<void(double done)> progress;  ///< Called on the caller's thread with the share done, up to 1.
  std::stop_token stop;                       ///< When it is triggered, the call throws ErrorCode::cancelled.
};

/// Which model a result came from, and how its scores become verdicts.
struct ModelIdentity {
  std::string name;          ///< The bundled model's name, or the file's path.
  std::string architecture;  ///< "edge" or "hpunet".
  std::string sha256;        ///< Of the model file.
  float inconclusive_from = 0;
  float forged_from = 0;
};

/// Tells whether a photo was tampered with, and where. One Detector may serve many threads at once.
class Detector {
public:
  Detector() : Detector(DetectorOptions{}) {}
  explicit Detector(const DetectorOptions& options);

  Detection detect(const ImageView& image, const DetectOptions& options = {}) const;
  Detection detect(const Image& image, const DetectOptions& options = {}) const {
    return detect(view_of(image), options);
  }
  std::vector<Detection> detect(std::span<const ImageView> images, const DetectOptions& options = {}) const;

  ModelIdentity model() const;

private:
  class Engine;
  std::shared_ptr<Engine> engine_;
};

}  // namespace forgery
