#pragma once

#include <forgery/data/dataset.hpp>
#include <forgery/eval/figures.hpp>
#include <forgery/eval/levels.hpp>
#include <functional>
#include <stop_token>

namespace forgery {

/// Gives a map of the image's size. It is called for one image at a time, on the caller's thread.
using Predictor = std::function<Detection(const Image& image, const Example& example)>;

struct EvaluationOptions {
  int resave_jpeg = 0;  ///< If not 0, every image is first saved as a JPEG of this quality.
  int resize = 0;       ///< If not 0, every image and mask is then scaled to a square with this side.
  bool robustness = false;
  int bootstrap_resamples = 1000;
  int embedded_images = 0;              ///< The most images, drawn at random, to place with t-SNE.
  std::vector<std::string> label_tree;  ///< The model's leaves; see level_figures().
  std::function<void(const Example&, const Detection&, const ImageResult&)> on_image;  ///< Not called in the sweeps.
  std::function<void(std::int64_t done, std::int64_t total)> progress;
  std::stop_token stop;  ///< When it is triggered, the call throws ErrorCode::cancelled.
};

struct ImageCounts {
  std::int64_t forged = 0;
  std::int64_t authentic = 0;
  std::int64_t without_mask = 0;  ///< Forged, and left out of the pixel figures.
  std::int64_t empty_mask = 0;    ///< Forged, but with no forged pixel: their F1 is 0.
};

struct Curves {
  std::vector<PlotPoint> roc;
  std::vector<PlotPoint> precision_recall;
};

/// The figures as one kind of damage grows.
struct Sweep {
  struct Step {
    double amount = 0;
    Figures figures;
  };

  std::string name;  ///< "jpeg", "blur" or "resize".
  std::string amount_name;
  std::vector<Step> steps;
};

struct Evaluation {
  ImageCounts counts;
  Figures figures;
  Intervals intervals;
  Curves pixel_curves;  ///< Pooled.
  Curves image_curves;
  std::vector<LevelFigures> levels;  ///< Empty unless the predictor gives labels.
  std::vector<Sweep> sweeps;
  std::map<std::string, std::vector<PlotPoint>> embedding;  ///< By true label.
  std::vector<Problem> failed;                              ///< Images that could not be scored.
  std::vector<std::string> protocol;                        ///< How the figures were made, in sentences.
};

/// Scores `predict` on `examples`, decoding each image while it works on the one before. About 50 bytes are kept of an
/// image. A file that cannot be read goes to Evaluation::failed, and the rest go on.
Evaluation evaluate(std::span<const Example> examples, const Predictor& predict, const EvaluationOptions& options = {});

}  // namespace forgery
