// The shortest use of the library: is this photo forged, and where?
//
//     example_detect_file PHOTO...

#include <forgery/core/files.hpp>
#include <forgery/detector.hpp>
#include <forgery/image/overlay.hpp>
#include <iostream>

int main(int argc, char** argv) try {
  // Making a detector unpacks its model, so make one and keep it. With no options it uses the bundled model.
  const forgery::Detector detector;

  for (int i = 1; i < argc; ++i) {
    const forgery::Image photo = forgery::load_image(argv[i]);
    const forgery::Detection found = detector.detect(photo);

    // The verdict is never "authentic": finding no evidence proves nothing.
    std::cout << argv[i] << ": " << name_of(found.verdict) << ", score " << found.score << '\n';
    for (const forgery::Region& region : found.regions) {
      std::cout << "  " << region.width << 'x' << region.height << " at " << region.x << ',' << region.y << '\n';
    }

    // found.map holds each pixel's probability. An overlay shows it to a person.
    forgery::write_file("overlay-" + std::to_string(i) + ".png", encode_png(overlay(photo, found.map)));
  }
} catch (const std::exception& error) {
  // A forgery::Error also has a code() to branch on.
  std::cerr << error.what() << '\n';
  return 1;
}
