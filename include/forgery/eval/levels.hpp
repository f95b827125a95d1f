#pragma once

#include <cstdint>
#include <forgery/eval/metrics.hpp>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace forgery {

/// How well the classes of one level of a label tree were told apart.
struct LevelFigures {
  std::vector<std::string> classes;                  ///< Those that are true or predicted for some image.
  std::vector<std::vector<std::int64_t>> confusion;  ///< By true class, then by predicted class.
  std::vector<double> class_f1;
  std::int64_t images = 0;
  std::int64_t unknown = 0;  ///< Left out: their label stops above this level, or is not in the tree.
  double accuracy = undefined;
  double f1 = undefined;  ///< The mean of `class_f1`.
};

/// The number of images for each true label and predicted last-level label.
using LabelPairs = std::map<std::pair<std::string, std::string>, std::int64_t>;

/// One entry per level. `tree` holds the model's leaves; if it is empty, the labels in `pairs` make the tree.
std::vector<LevelFigures> level_figures(const LabelPairs& pairs, std::span<const std::string> tree = {});

}  // namespace forgery
