// Detection on pixels that the application already has, here in a cv::Mat. Nothing is copied or written to a file.
//
//     example_opencv_mat PHOTO...

#include <forgery/detector.hpp>
#include <iostream>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

int main(int argc, char** argv) try {
  const forgery::Detector detector;

  for (int i = 1; i < argc; ++i) {
    const cv::Mat photo = cv::imread(argv[i]);

    // A view says where the pixels are and how they lie. OpenCV keeps them as BGR, in rows that may have gaps.
    forgery::Detection found = detector.detect({.pixels = photo.data,
                                                .width = photo.cols,
                                                .height = photo.rows,
                                                .row_stride = static_cast<std::ptrdiff_t>(photo.step),
                                                .format = forgery::PixelFormat::bgr});

    // The map goes back the same way.
    const cv::Mat map(photo.size(), CV_32F, found.map.samples().data());
    std::cout << argv[i] << ": " << name_of(found.verdict) << ", " << cv::countNonZero(map >= 0.5)
              << " pixels marked\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
