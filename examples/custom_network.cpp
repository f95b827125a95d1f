// Builds a small network of your own from HPUNet's layers, and trains it to find the smooth square in a noisy picture.

#include <forgery/backend/devices.hpp>
#include <forgery/nn/attention.hpp>
#include <forgery/nn/losses.hpp>
#include <forgery/nn/norms.hpp>
#include <forgery/train/adamw.hpp>
#include <iostream>

using namespace forgery;

// A network is a Module that names its layers. T is the type of its activations: float, or bf16 for more speed.
template <class T>
class SmoothSpotter : public Module<T> {
public:
  explicit SmoothSpotter(int width)
      : stem_({.inputs = 1, .outputs = width, .size = 3}),
        attention_(width, /*slots=*/16),
        filter_(width),
        gather_({.inputs = width, .outputs = width, .size = 3}),
        head_({.inputs = width, .outputs = 1}) {
    this->add_child("stem", stem_);
    this->add_child("attention", attention_);
    this->add_child("filter", filter_);
    this->add_child("gather", gather_);
    this->add_child("head", head_);
  }

  // [batch, height, width, 1] in, and one logit per pixel out. There is no backward to write: ops record their own.
  Tensor<float> forward(const Tensor<float>& pictures) const {
    Tensor<T> x = stem_.forward(cast<T>(pictures));
    x = filter_.forward(attention_.forward(x));
    return cast<float>(head_.forward(gather_.forward(x)));
  }

private:
  ConvNorm<T> stem_;
  ExternalAttention<T> attention_;  // lets each pixel compare itself with the whole picture
  ThresholdCbam<T> filter_;         // drops weak responses, by channel and then by position
  ConvNorm<T> gather_;
  Conv2d<T> head_;
};

struct Puzzles {
  Tensor<float> pictures, masks;
};

static Puzzles draw_puzzles(const Device& device, Random& random) {
  constexpr int count = 8, side = 32, square = 12;
  std::vector<float> pictures, masks;
  for (int i = 0; i < count; ++i) {
    const int left = random.integer(0, side - square), top = random.integer(0, side - square);
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const bool inside = x >= left && x < left + square && y >= top && y < top + square;
        pictures.push_back(static_cast<float>(random.normal() * (inside ? 0.3 : 1)));
        masks.push_back(inside ? 1 : 0);
      }
    }
  }
  const Shape shape{count, side, side, 1};
  return {{device, shape, pictures}, {device, shape, masks}};
}

int main() try {
  const Device device = cpu_device({.threads = 1});  // or open_device("cuda"), with no other change
  SmoothSpotter<float> network(16);
  network.initialize(device);
  AdamW<float> optimizer(network);

  Random random(1);
  for (int step = 1; step <= 80; ++step) {
    const auto [pictures, masks] = draw_puzzles(device, random);
    Tape tape;  // while it lives, ops record how to go backward
    const Tensor<float> logits = network.forward(pictures);
    const Tensor<float> loss = binary_cross_entropy(logits, masks) + dice_loss(logits, masks);
    tape.backward(loss);
    optimizer.step(/*rate=*/0.02);
    if (step % 20 == 0) std::cout << "step " << step << ": loss " << loss.item() << '\n';
  }

  network.freeze();  // folds batch norm into the convolutions, for inference
  const auto [pictures, masks] = draw_puzzles(device, random);
  const Tensor<float> marked = greater(network.forward(pictures), 0);
  const float f1 = 2 * sum(marked * masks).item() / sum(marked + masks).item();
  std::cout << "pixel F1 on new pictures: " << f1 << '\n';
  return f1 > 0.8 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
