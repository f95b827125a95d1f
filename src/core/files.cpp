#include <forgery/core/files.hpp>

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <forgery/core/error.hpp>
#include <memory>
#include <system_error>

namespace forgery {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::string reason(int number) { return std::generic_category().message(number); }

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  std::error_code problem;
  const auto size = std::filesystem::file_size(path, problem);
  if (problem) fail(ErrorCode::io, path.string(), ": ", problem.message());
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail(ErrorCode::io, path.string(), ": ", reason(errno));
  std::string bytes(size, '\0');
  if (std::fread(bytes.data(), 1, size, file.get()) != size) fail(ErrorCode::io, path.string(), ": read failed");
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes, Durability durability) {
  const std::string partial = path.string() + ".partial";
  const File file(std::fopen(partial.c_str(), "wb"), std::fclose);
  const bool written = file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
                       std::fflush(file.get()) == 0 &&
                       (durability == Durability::cached || fsync(fileno(file.get())) == 0) &&
                       std::rename(partial.c_str(), path.c_str()) == 0;
  if (written) return;
  const int number = errno;
  std::remove(partial.c_str());
  fail(ErrorCode::io, "cannot write ", path.string(), ": ", reason(number));
}

}  // namespace forgery
