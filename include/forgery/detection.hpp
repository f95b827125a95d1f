#pragma once

#include <forgery/image/image.hpp>
#include <forgery/image/regions.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace forgery {

/// No detector can prove a photo authentic, so none of these says so.
enum class Verdict { no_evidence, inconclusive, forged };

constexpr std::string_view name_of(Verdict verdict) {
  return verdict == Verdict::forged ? "forged" : verdict == Verdict::inconclusive ? "inconclusive" : "no_evidence";
}

/// Two areas with the same content. Each one's score is the probability that it is the copy.
struct Copy {
  Region from, to;
};

struct Label {
  std::string name;       ///< The class's whole path, such as "real", "forged" or "forged/partial".
  float probability = 0;  ///< Never above that of the level before.
};

/// What a Detector found in one image.
struct Detection {
  float score = 0;  ///< From 0 to 1.
  Verdict verdict = Verdict::no_evidence;
  float forged_fraction = 0;    ///< The share of the map at 0.5 or more.
  std::vector<Region> regions;  ///< The areas at 0.5 or more, largest first.
  std::vector<Copy> copies;     ///< Areas that were copied within the image, for a model that looks for them.
  std::vector<Label> labels;    ///< One path through the label tree, level by level, for a network that has one.
  std::vector<float> features;  ///< What the network based its score on, for plots and comparisons.
  ProbabilityMap map;           ///< Each pixel's probability of being forged, at the image's size.
  ProbabilityMap edges;         ///< Likely borders of forged areas, at a quarter of that size; may be empty.
};

}  // namespace forgery
