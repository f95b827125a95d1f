#pragma once

#include <forgery/data/outline.hpp>
#include <forgery/data/sensor.hpp>
#include <forgery/image/filters.hpp>
#include <optional>

namespace forgery::synthesis {

/// Boxes whose corner is at a multiple of this keep a JPEG's blocks in place, those of subsampled chroma too.
inline constexpr int jpeg_grid = 16;

/// A made-up history for a photo, in the order of its steps. The default leaves the pixels as they are.
struct Camera {
  double scale = 1;
  Interpolation interpolation = Interpolation::bicubic;
  bool flip = false;
  std::optional<ToneCurve> tone;
  double blur = 0;  ///< Sigma.
  std::optional<SensorNoise> noise;
  std::optional<Demosaicing> demosaicing;
  int bayer_phase = 0;
  double sharpening = 0;  ///< Amount.
  std::optional<JpegOptions> jpeg;
};

enum class History {
  none,          ///< The file's own pixels.
  any,           ///< Any camera, and at times none.
  crisp,         ///< Shrunk far and sharpened, as for a web page or a catalogue.
  uncompressed,  ///< A camera that saves without loss.
  shrunk,        ///< Made smaller for the web or a generative model, and perhaps grainy or sharpened.
};

/// A camera that makes `photo` at least as large as `needed`, as far as doubling its size can.
Camera draw_camera(History history, ImageSize photo, ImageSize needed, Random& random);

/// A photo as a camera would have taken it. Only the parts that are asked for are ever computed.
class Shot {
public:
  /// `photo` must outlive the shot.
  Shot(const Image& photo, const Camera& camera) : photo_(&photo), camera_(camera) {}

  Box bounds() const;

  /// The pixels of `box`. Beyond the bounds lies the photo's mirror image.
  Image develop(const Box& box, Random& random) const;

  /// The part of the photo's `mask` that lies under `box`.
  GreyImage frame_mask(const GreyImage& mask, const Box& box) const;

  /// Where an outline in the photo lies in the shot.
  Outline locate(Outline outline) const;

private:
  template <class Picture>
  Picture frame(const Picture& picture, const Box& box) const;

  const Image* photo_;
  Camera camera_;
};

/// What happens to a finished picture, forged or not: perhaps an edit of the whole of it, and then saving.
struct Saving {
  int cut_left = 0;
  int cut_top = 0;
  double scale = 1;
  double blur = 0;  ///< Sigma.
  std::optional<SensorNoise> noise;
  std::optional<JpegOptions> jpeg;

  /// The size of the picture that comes out as `saved`.
  ImageSize size_before(ImageSize saved) const;
};

/// With `keep_size`, the edit is never a cut or a rescaling.
Saving draw_saving(bool keep_size, Random& random);

/// Edits and saves `image`, which then has the size `saved`. Its `mask` moves with it.
void apply_saving(const Saving& saving, ImageSize saved, Image& image, GreyImage& mask, Random& random);

}  // namespace forgery::synthesis
