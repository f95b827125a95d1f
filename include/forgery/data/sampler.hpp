#pragma once

#include <cstdint>
#include <filesystem>
#include <forgery/data/example.hpp>
#include <forgery/data/photo_pool.hpp>
#include <forgery/data/sample.hpp>
#include <vector>

namespace forgery {

struct SamplerOptions {
  std::vector<Example> examples;              ///< Labelled data, which is cropped and flipped.
  std::vector<std::filesystem::path> photos;  ///< Folders of photos, or forged datasets, to synthesize from.
  int crop = 256;                             ///< The side of every sample; 0 keeps each image whole.
  /// The most rounds of forging in one sample. With 0, examples get none, and photos one.
  int rounds = 3;
  bool rotate = false;            ///< Gives examples random quarter turns too.
  double authentic_share = 0.25;  ///< Of the samples made from photos.
  std::uint64_t seed = 0;
  bool processing = true;                  ///< Gives the samples made from photos a random camera and way of saving.
  std::vector<GeneratedSource> generated;  ///< Shown whole, and pasted into the photos.
  double generated_share = 0.85;           ///< Of the forgeries made from photos, if there are generated images.
};

/// An endless, repeatable stream of training samples. It keeps the files' names in memory, and nothing else.
class Sampler {
public:
  explicit Sampler(SamplerOptions options);

  /// Depends on nothing but the options and `index`. Safe to call from many threads.
  Sample draw(std::uint64_t index) const;

  /// The length of an epoch, which holds each example once, and as many synthesized samples as there are photos.
  std::size_t size() const { return options_.examples.size() + pool_.size(); }
  std::size_t generated_count() const { return pool_.generated_count(); }

  /// The labels of the examples and of what is synthesized, in order and each once.
  std::vector<std::string> labels() const;

private:
  Sample draw_example(const Example& example, Random& random) const;

  SamplerOptions options_;
  synthesis::PhotoPool pool_;
  std::vector<std::size_t> donors_;  ///< The examples that have a forged region to splice into others.
};

}  // namespace forgery
