#pragma once

#include <forgery/detection.hpp>
#include <string>
#include <string_view>

// The HTML that shows one photo's result.

namespace forgery::detection_page {

/// With a point for decimals, whatever the application's locale.
std::string decimal(double value, int digits);
std::string percent(double share);
std::string verdict_badge(Verdict verdict);

/// The heat map's colours from 0 to 1.
std::string heat_scale();

/// The slider between photo and heat map, the regions, the edge map and the labels.
std::string card(std::string_view id, std::string_view name, std::string_view sha256, const Image& photo,
                 const Detection& found, int picture_side);

}  // namespace forgery::detection_page
