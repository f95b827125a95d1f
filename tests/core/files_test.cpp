#include <forgery/core/files.hpp>

#include "support/checks.hpp"

using namespace forgery;

TEST_CASE("a written file reads back, and replaces the old one") {
  const test::TemporaryFolder folder;
  write_file(folder / "a", "old");
  write_file(folder / "a", std::string("n\0w", 3), Durability::synced);
  CHECK(read_file(folder / "a") == std::string("n\0w", 3));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("file errors name the file") {
  const test::TemporaryFolder folder;
  test::check_error(ErrorCode::io, "absent: No such file", [&] { read_file(folder / "absent"); });
  test::check_error(ErrorCode::io, "Is a directory", [&] { read_file(folder.path()); });
  test::check_error(ErrorCode::io, "absent/a", [&] { write_file(folder / "absent/a", ""); });
}
