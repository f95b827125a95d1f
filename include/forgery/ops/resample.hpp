#pragma once

#include <forgery/ops/tape.hpp>

namespace forgery {

template <class T>
struct ResampleOptions {
  Resampling mode = Resampling::bilinear;
  Tensor<T> addend;  ///< Added to the result in the same pass.
  int spread = 1;    ///< See kernel::Resample.
};

template <class T>
Tensor<T> resample(const Tensor<T>& x, Index height, Index width, const ResampleOptions<T>& options = {}) {
  const kernel::Extent from = extent_of("resample", x);
  const int spread = options.spread;
  require(spread > 0 && spread % 2 == 1 && channels_of(x) % (spread * spread) == 0, "resample: ", x.shape(),
          " holds no whole sets of ", spread, "x", spread, " taps");
  const Device& device = common_device("resample", x, options.addend);
  Tensor<T> out(device, {from.batch, height, width, channels_of(x) / (spread * spread)});
  require_shape("resample", "the addend", options.addend, out.shape());
  const kernel::Resample<T> forward{options.mode, from,     extent_of("resample", out), channels_of(out), spread,
                                    false,        x.data(), options.addend.data(),      out.data()};
  launch(device, forward);
  if (recording(x, options.addend)) {
    on_backward(out, [forward, dx = GradientOf(x), daddend = GradientOf(options.addend)](const Tensor<T>& g) {
      daddend.add(g);
      dx.add_fused([&](const Tensor<T>& addend) {
        Tensor<T> carried(g.device(), dx.shape());
        kernel::Resample<T> backward = forward;
        backward.transposed = true;
        backward.in = g.data();
        backward.addend = addend.data();
        backward.out = carried.data();
        launch(g.device(), backward);
        return carried;
      });
    });
  }
  return out;
}

/// Bilinear, to the height and width of `like`.
template <class T, class Other>
Tensor<T> resize_like(const Tensor<T>& x, const Tensor<Other>& like) {
  return resample(x, like.shape()[1], like.shape()[2]);
}

/// Averages over a grid of `height` by `width` bins.
template <class T>
Tensor<T> adaptive_average_pool(const Tensor<T>& x, Index height, Index width) {
  return resample(x, height, width, {.mode = Resampling::average});
}

template <class T>
Tensor<T> average_pool(const Tensor<T>& x, Index factor) {
  const kernel::Extent from = extent_of("average_pool", x);
  require(factor > 0 && from.height % factor == 0 && from.width % factor == 0, "average_pool: the sides of ", x.shape(),
          " are not multiples of ", factor);
  return factor == 1 ? x : adaptive_average_pool(x, from.height / factor, from.width / factor);
}

}  // namespace forgery
