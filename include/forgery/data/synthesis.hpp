#pragma once

#include <forgery/data/camera.hpp>
#include <forgery/data/sample.hpp>
#include <functional>
#include <vector>

namespace forgery::synthesis {

/// Something to forge, or to take a part of.
struct Photo {
  Image image;
  /// Gives a mask of the image's size: its objects, or what is forged in it. Most samples never need it, so it is read
  /// on demand. Unset when there is none.
  std::function<GreyImage()> read_mask;
  std::string label = "real";
  bool keep_pixels = false;  ///< Gives it no camera, which would wipe out a dataset's own traces.
};

using DrawDonor = std::function<Photo(Random&)>;

struct Options {
  int size = 0;    ///< Of a square crop; 0 keeps the whole photo.
  int rounds = 1;  ///< 0 makes an authentic sample.
  /// Cameras before the forging, and saving after it. Without them, all but the forged regions is the host's own
  /// pixels.
  bool processing = true;
  /// If set, the host counts as a square of at most this side, so that a larger one is scaled and cut no differently.
  int side_limit = 0;
  double shrunk_share = 0;  ///< How often the camera is History::shrunk.
  bool paint = false;       ///< The donors are generated images, and every round paints with one.
};

/// The labels that rounds without `paint` give.
std::vector<std::string> manual_labels();

/// The label of a sample that is partly from an image labelled "forged/full/...".
std::string partial_label(const std::string& full);

/// From 1 to `most`, each number a third as likely as the one before.
int draw_round_count(int most, Random& random);

/// Algorithm 1 of the edge-guided paper: each round splices, copy-moves or inpaints, and adds to the mask and label.
/// `sample` shows the part `window` of `shot`, a shot of `host`; donors get a camera of the kind `history`.
/// With `paint`, each round instead paints with a donor, whose label says what generated it.
/// A round that finds no region within 60% of the sample in all is left out.
void tamper(Sample& sample, const Photo& host, const Shot& shot, const Box& window, const DrawDonor& draw_donor,
            History history, int rounds, Random& random, bool paint = false);

/// A camera, the rounds of forging, and saving. Only the middle step differs between forged and authentic samples.
Sample synthesize(const Photo& host, const DrawDonor& draw_donor, const Options& options, Random& random);

}  // namespace forgery::synthesis
