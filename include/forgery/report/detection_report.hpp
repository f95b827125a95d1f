#pragma once

#include <cstddef>
#include <filesystem>
#include <forgery/detector.hpp>
#include <memory>
#include <string_view>

namespace forgery {

struct DetectionReportOptions {
  /// Every file gets a row in the table. Only this many, with the highest scores, also get pictures, which keeps the
  /// page and the memory used small for any number of files.
  std::size_t illustrated_files = 200;
  int picture_side = 720;  ///< Larger photos are shrunk to this.
};

/// Writes results as one self-contained HTML page. It replaces `path` only in finish().
class DetectionReport {
public:
  DetectionReport(const std::filesystem::path& path, const ModelIdentity& model,
                  const DetectionReportOptions& options = {});
  ~DetectionReport();

  /// `sha256` is that of the file which `photo` came from.
  void add(std::string_view name, std::string_view sha256, const Image& photo, const Detection& found);
  void add_failure(std::string_view name, std::string_view cause);
  void finish();

private:
  struct Page;
  std::unique_ptr<Page> page_;
};

}  // namespace forgery
