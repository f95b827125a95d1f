// A libFuzzer target for manifests of every kind. docs/development.md says how to run it.

#include <cstdlib>
#include <forgery/core/error.hpp>
#include <forgery/data/manifest.hpp>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  try {
    int last_number = 1;
    for (const forgery::ManifestRow& row : forgery::parse_manifest({bytes, size}).rows) {
      if (row.number < last_number || (row.image.empty() && row.fault.empty())) std::abort();
      last_number = row.number;
    }
  } catch (const forgery::Error& error) {
    if (error.code() != forgery::ErrorCode::bad_dataset) throw;
  }
  return 0;
}
