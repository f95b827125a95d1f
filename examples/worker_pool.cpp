// A service's shape: several workers share one detector, report progress, and can be told to stop.
//
//     example_worker_pool PHOTO...

#include <atomic>
#include <forgery/detector.hpp>
#include <iostream>
#include <syncstream>
#include <thread>

int main(int argc, char** argv) try {
  // However many workers call it, the detector computes on two threads at a time. Workers still decode side by side.
  const forgery::Detector detector({.threads = 2});
  std::atomic<int> next = 1, failures = 0;

  const auto work = [&](const std::stop_token& stop) {
    for (int i = 0; (i = next++) < argc;) {
      const auto show = [&](double done) { std::osyncstream(std::cerr) << argv[i] << ": " << 100 * done << "%\n"; };
      try {
        // Large photos are done in tiles. Between tiles the call reports progress, and looks at the stop token.
        const auto found = detector.detect(forgery::load_image(argv[i]), {.progress = show, .stop = stop});
        std::osyncstream(std::cout) << argv[i] << ": " << name_of(found.verdict) << '\n';
      } catch (const forgery::Error& error) {
        if (error.code() == forgery::ErrorCode::cancelled) return;
        // One bad file spoils nothing: the detector stays usable.
        std::osyncstream(std::cerr) << error.what() << '\n';
        ++failures;
      }
    }
  };

  // To shut down early, a service would call request_stop() on each worker before joining it.
  std::vector<std::jthread> workers(4);
  for (std::jthread& worker : workers) worker = std::jthread(work);
  for (std::jthread& worker : workers) worker.join();
  return failures > 0 ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
