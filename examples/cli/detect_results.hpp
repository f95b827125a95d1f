#pragma once

#include <forgery/detection.hpp>
#include <string>
#include <string_view>

#include "detect_files.hpp"

// One file's result as a line of text, JSON or CSV.

namespace forgery::cli {

struct FileResult {
  std::string path;
  std::string error;  ///< When it is set, nothing below is.
  std::string sha256;
  int width = 0;
  int height = 0;
  Detection found;
  PicturePaths pictures;  ///< Empty without --out.
};

std::string as_text(const FileResult& result);
std::string as_json(const FileResult& result);
std::string as_csv(const FileResult& result);

/// The byte order mark is what makes spreadsheets read UTF-8.
inline constexpr std::string_view csv_header =
    "\xef\xbb\xbfpath,width,height,score,verdict,forged_fraction,regions,label,sha256,map,error\r\n";

}  // namespace forgery::cli
