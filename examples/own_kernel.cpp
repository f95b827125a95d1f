// Puts a kernel of your own into a back end, checks it against the reference, and times it beside ours.

#include <forgery/backend/devices.hpp>
#include <forgery/backend/profile.hpp>
#include <forgery/nn/norms.hpp>
#include <iostream>

using namespace forgery;

// A kernel is a plain function of one launch. backend/kernels.hpp lists them all.
static void my_layer_norm(Backend& /*backend*/, const kernel::LayerNorm<float>& k) {
  for (Index pixel = 0; pixel < k.pixels; ++pixel) {
    const float* in = k.in + pixel * k.channels;
    double mean = 0, variance = 0;
    for (int c = 0; c < k.channels; ++c) mean += in[c] / k.channels;
    for (int c = 0; c < k.channels; ++c) variance += (in[c] - mean) * (in[c] - mean) / k.channels;
    const double scale = 1 / std::sqrt(variance + kernel::layer_norm_epsilon);
    for (int c = 0; c < k.channels; ++c)
      k.out[pixel * k.channels + c] = (in[c] - mean) * scale * k.weight[c] + k.bias[c];
  }
}

/// The same layer on the same input, on any device.
static Tensor<float> normalize_on(const Device& device) {
  const Shape shape{1, 128, 128, 40};  // the first stage of edge:atto on a 512x512 photo
  Random random(1);
  std::vector<float> values(shape.count());
  for (float& value : values) value = random.uniform(-1, 1);
  LayerNorm<float> layer(40);
  layer.initialize(device);
  return layer.forward(Tensor<float>(device, shape, values));
}

int main() try {
  // Each device has its own table of kernels. Every layer and network on `mine` now uses yours.
  const Device ours = cpu_device(), mine = cpu_device();
  mine->kernels<float>().entry<kernel::LayerNorm<float>>() = my_layer_norm;

  // The reference back end defines the right answer.
  const Device reference = reference_device();
  const Tensor<float> expected = normalize_on(reference);

  for (const auto& [name, device] : {std::pair("ours", ours), std::pair("mine", mine)}) {
    const float error = maximum(abs(normalize_on(device).to(reference) - expected)).item();
    require(error < 1e-5, name, " is off by ", error);

    // A profiling device times each kernel that passes through it.
    const auto profile = std::make_shared<Profile>();
    for (int i = 0; i < 5; ++i) normalize_on(profiling_device(device, profile));
    for (const auto& [kernel, cost] : *profile) {
      std::cout << name << ": " << kernel << " at " << 1e-9 * cost.bytes / cost.seconds << " GB/s, error " << error
                << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
