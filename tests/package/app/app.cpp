#include <forgery/detector.hpp>
#include <iostream>

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  const forgery::Detector detector;
  const forgery::Detection found = detector.detect(forgery::load_image(argv[argc - 1]));
  std::cout << name_of(found.verdict) << '\n';
}
