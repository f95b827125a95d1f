// Adapts the bundled model to your own kind of photos, and uses the result.
//
//     example_fine_tune PHOTO_OR_FOLDER...

#include <forgery/detector.hpp>
#include <forgery/train/trainer.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  forgery::Trainer trainer({
      .model = "edge",                    // a preset such as "edge:atto" would start from nothing
      .photos = {argv + 1, argv + argc},  // authentic photos are enough: the forgeries are synthesized
      // A real run takes thousands of steps on larger crops. The low rate keeps what the model knows.
      .recipe = {.steps = 4, .epoch_steps = 2, .batch = 4, .crop = 64, .rate = 1e-4},
      .out = "fine-tuned",
      .resume = true,  // goes on from that folder's checkpoint, if there is one
  });
  trainer.run(
      [](const forgery::TrainProgress& now) { std::cout << "step " << now.step << ", loss " << now.loss << '\n'; });

  // A model file holds all that a detector needs.
  const forgery::Detector detector({.model = "fine-tuned/model.safetensors"});
  std::cout << "a grey square scores " << detector.detect(forgery::Image(64, 64, 128)).score << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
