// Makes forgeries, with their masks, out of ordinary photos. This is what the bundled models learned from.
//
//     example_synthesize PHOTO_OR_FOLDER...

#include <forgery/core/files.hpp>
#include <forgery/data/sampler.hpp>
#include <forgery/image/io.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  // Each sample gets up to `rounds` edits: a splice from another photo, a copy-move, or an inpainting.
  const forgery::Sampler sampler(
      {.photos = {argv + 1, argv + argc}, .crop = 256, .rounds = 2, .authentic_share = 0, .seed = 1});

  for (int index = 0; index < 4; ++index) {
    // A sample depends only on the options and its index, so any thread or machine can draw any of them.
    const forgery::Sample sample = sampler.draw(index);
    const std::string name = "sample-" + std::to_string(index);
    forgery::write_file(name + ".png", encode_png(sample.image));
    forgery::write_file(name + "-mask.png", encode_png(sample.mask));
    std::cout << name << ": " << sample.label << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
