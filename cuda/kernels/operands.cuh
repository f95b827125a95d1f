#pragma once

// Brings a convolution's operands into the form that cuBLASLt and cuDNN take: one array each, with channels padded by
// zeros to whole vectors, which tensor cores need.

#include <numeric>

#include "kernels/values.cuh"

namespace forgery::cuda {

template <class T>
int padded(int channels) {
  return static_cast<int>(divide_up(channels, wide<T>)) * wide<T>;
}

template <class T>
int channel_count(const kernel::ConvInput<T>& in) {
  return std::accumulate(in.channels, in.channels + in.source_count, 0);
}

template <class T>
Index pixel_count(const kernel::ConvInput<T>& in) {
  return Index{in.extent.batch} * in.extent.height * in.extent.width;
}

/// Concatenates, scales and pads in one pass.
template <class T>
void gather(Gpu& gpu, const kernel::ConvInput<T>& in, T* out) {
  constexpr int lanes = wide<T>;
  const int channels = channel_count(in);
  unsigned in_vectors = 0;  // a bit for each source that can be read a vector at a time
  for (int source = 0, first = 0; source < in.source_count; first += in.channels[source++]) {
    in_vectors |= fits<lanes>(first | in.channels[source], in.sources[source], in.scale, in.shift) << source;
  }
  const Divisor vectors(padded<T>(channels) / lanes), image_pixels(Index{in.extent.height} * in.extent.width);
  launch_each(gpu, pixel_count(in) * padded<T>(channels) / lanes, [=] __device__(unsigned i) {
    unsigned pixel = i;
    const int channel = vectors.peel(pixel) * lanes;
    const Index scale_at = Index{image_pixels.quotient(pixel)} * channels + channel;
    int source = 0, within = channel;
    while (within >= in.channels[source]) within -= in.channels[source++];
    Floats<lanes> values = splat<lanes>(0);
    if ((in_vectors >> source & 1) != 0) {
      values = load<lanes>(in.sources[source] + Index{pixel} * in.channels[source] + within);
      const Floats<lanes> scale = load_or<lanes>(in.scale, scale_at, 1), shift = load_or<lanes>(in.shift, channel, 0);
      FORGERY_UNROLLED(j, lanes) values[j] = values[j] * scale[j] + shift[j];
    } else {
      FORGERY_UNROLLED(j, lanes) {
        if (channel + j >= channels) continue;
        if (within == in.channels[source]) within -= in.channels[source++];
        const float value = in.sources[source][Index{pixel} * in.channels[source] + within++];
        values[j] = value * load_or<1>(in.scale, scale_at + j, 1)[0] + load_or<1>(in.shift, channel + j, 0)[0];
      }
    }
    store(out + Index{i} * lanes, values);
  });
}

/// Maps as the libraries take them. One that is so already is not copied, and an absent one stays absent.
template <class T>
class Gathered {
public:
  Gathered(Gpu& gpu, const kernel::ConvInput<T>& in)
      : copy_(gpu, is_ready(in) ? 0 : pixel_count(in) * padded<T>(channel_count(in))),
        data_(is_ready(in) ? in.sources[0] : copy_.data()) {
    if (!is_ready(in)) gather(gpu, in, copy_.data());
  }
  Gathered(Gpu& gpu, kernel::Extent extent, const T* map, int channels)
      : Gathered(gpu, kernel::ConvInput<T>{extent, 1, 1, {map}, {channels}}) {}

  const T* data() const { return data_; }

private:
  static bool is_ready(const kernel::ConvInput<T>& in) {
    return !in.sources[0] ||
           (in.source_count == 1 && !in.scale && !in.shift && fits<wide<T>>(in.channels[0], in.sources[0]));
  }

  Scratch<T> copy_;
  const T* data_;
};

template <class To>
void pad_bias(Gpu& gpu, const float* bias, int count, int padded_count, To* out) {
  launch_each(gpu, padded_count,
              [=] __device__(unsigned i) { out[i] = To(static_cast<int>(i) < count ? bias[i] : 0.F); });
}

/// To [outputs, taps, inputs]. Neighbouring threads take neighbours in the source.
template <class T>
void pack_weights(Gpu& gpu, const kernel::PackWeights<T>& k) {
  constexpr int lanes = wide<T>;
  const int taps = k.size * k.size;
  const int inputs = k.transposed ? k.outputs : k.input_count, outputs = k.transposed ? k.input_count : k.outputs;
  const int padded_inputs = padded<T>(inputs), padded_outputs = padded<T>(outputs);
  const Index count = Index{padded_outputs} * taps * padded_inputs;
  if (k.packed == nullptr) {
    *k.bytes = count * sizeof(T);
    return;
  }
  const Divisor by_vector(padded_inputs / lanes), by_output(padded_outputs);
  launch_each(gpu, count / lanes, [=] __device__(unsigned i) {
    const int first = (k.transposed ? by_vector : by_output).peel(i),
              second = (k.transposed ? by_output : by_vector).peel(i);
    const int input = (k.transposed ? first : second) * lanes, output = k.transposed ? second : first, tap = i;
    const float* matrix =
        k.weight + (Index{k.transposed ? taps - 1 - tap : tap} * k.inputs + k.first_input) * k.outputs;
    Floats<lanes> values;
    FORGERY_UNROLLED(j, lanes) {
      const Index at = k.transposed ? Index{output} * k.outputs + input + j : Index{input + j} * k.outputs + output;
      values[j] = input + j < inputs && output < outputs ? matrix[at] : 0;
    }
    store(static_cast<T*>(k.packed) + (Index{output} * taps + tap) * padded_inputs + input, values);
  });
}

template <class T>
void run(Gpu& gpu, const kernel::PackWeights<T>& k) {
  pack_weights(gpu, k);
}

/// Moves the scale of a 1x1 convolution's input into weights for each image, and its shift into the bias.
/// Nothing is padded. A team takes one output of one image.
template <class T>
void scale_weights(Gpu& gpu, const kernel::Conv<T>& k, T* weights, T* bias) {
  constexpr int lanes = wide<T>;
  const int inputs = k.in.channels[0];
  const Index rows = Index{k.in.extent.batch} * k.outputs;
  const Team team(inputs / lanes);
  const Divisor outputs(k.outputs);
  launch_blocks(gpu, team.blocks(rows), 0, [=] __device__() {
    const Index row = team.row();
    unsigned image = row;
    const int output = outputs.peel(image);
    float sum = 0;
    for (int c = team.member() * lanes; row < rows && c < inputs; c += team.size * lanes) {
      Floats<lanes> values = load<lanes>(static_cast<const T*>(k.packed) + Index{output} * inputs + c);
      const Floats<lanes> scale = load<lanes>(k.in.scale + Index{image} * inputs + c),
                          shift = load_or<lanes>(k.in.shift, c, 0);
      FORGERY_UNROLLED(j, lanes) {
        sum += values[j] * shift[j];
        values[j] *= scale[j];
      }
      store(weights + row * inputs + c, values);
    }
    sum = team.reduce(sum);
    if (image == 0 && team.member() == 0) bias[output] = T(sum + load_or<1>(k.bias, output, 0)[0]);
  });
}

}  // namespace forgery::cuda
