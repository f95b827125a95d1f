#include <forgery/models/network.hpp>
#include <forgery/nn/losses.hpp>

#include "support/checks.hpp"
#include "support/tensors.hpp"

using namespace forgery;

namespace {

/// Of a tiny network with the same weights each time, on two images whose top halves are forged.
float hpunet_loss(const std::vector<std::string>& settings, const std::string& label = "forged/partial/gan/styleclip",
                  double pixel_weight = 1) {
  NetworkConfig config = HpuConfig{2, 1, 2};
  for (const std::string& setting : settings) config = with_setting(config, setting);
  const Device device = cpu_device({.threads = 1});
  const auto network = make_network(config, Precision::f32);
  network->initialize(device);
  Random random(1);
  const Shape half{2, 16, 32, 1};
  const Tensor<float> mask = concatenate<float>({full<float>(device, half, 1), full<float>(device, half, 0)}, 1);
  const Targets<float> targets{
      .mask = mask, .weight = full<float>(device, mask.shape(), pixel_weight), .labels = {label, label}};
  return network->assess(test::random_tensor<float>(device, {2, 32, 32, 3}, random, 0, 1), targets).second.item();
}

}  // namespace

TEST_CASE("HPUNet's loss is the sum of its parts, and what is unknown counts in none") {
  const float detection = hpunet_loss({"localization_loss=false"}),
              localization = hpunet_loss({"detection_loss=false"});
  CHECK(hpunet_loss({}) == doctest::Approx(detection + localization));
  CHECK(hpunet_loss({"edge_loss=false"}) < hpunet_loss({}));
  CHECK(hpunet_loss({"dice=1"}) > hpunet_loss({}));
  CHECK(hpunet_loss({"dice=1"}, "forged/partial/gan/styleclip", 0) == doctest::Approx(detection));
  CHECK(hpunet_loss({"localization_loss=false"}, "forged/partial") < detection);
  CHECK(hpunet_loss({"localization_loss=false", "branches=3"}, "forged") == 0);
}

TEST_CASE("each of HPUNet's ablations gives another network, and impossible ones are refused") {
  for (const char* setting :
       {"rgb=false", "noise=false", "frequency=false", "dual_attention=false", "threshold_cbam=false", "branches=1"}) {
    const float loss = hpunet_loss({setting});
    CHECK_MESSAGE((std::isfinite(loss) && loss != hpunet_loss({})), setting);
  }
  test::check_error(ErrorCode::invalid_argument, "cannot both be off", [] {
    hpunet_loss({"rgb=false", "noise=false"});
  });
  test::check_error(ErrorCode::invalid_argument, "branches", [] { hpunet_loss({"branches=0"}); });
}

TEST_CASE("the Sobel loss sees a missed border, unless that lies in padding") {
  const Device device = reference_device();
  const auto rows = [&](double top, double bottom) {
    return concatenate<double>({full<double>(device, {1, 4, 5, 1}, top), full<double>(device, {1, 2, 5, 1}, bottom)},
                               1);
  };
  CHECK(sobel_loss(rows(0, 0), rows(0, 1)).item() == doctest::Approx(2));  // a slope of 4 in two of four inner rows
  CHECK(sobel_loss(rows(0, 0), rows(0, 1), rows(1, 0)).item() == 0);
}
