#pragma once

#include <cstdint>
#include <forgery/data/example.hpp>
#include <vector>

namespace forgery {

/// A key that a forgery shares with the photo it was made from, as far as their file names tell. It knows the names
/// of CASIA, COVERAGE and CocoGlide, and otherwise takes the name without endings such as "_fake".
std::string original_photo_key(const std::filesystem::path& image);

/// Moves about `share` of the examples to the result, those with one key together. At least one key stays.
std::vector<Example> hold_out(std::vector<Example>& examples, double share, std::uint64_t seed);

}  // namespace forgery
