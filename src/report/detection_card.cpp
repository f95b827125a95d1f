#include "report/detection_card.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <forgery/image/filters.hpp>
#include <forgery/image/overlay.hpp>
#include <forgery/image/view.hpp>
#include <forgery/report/html.hpp>
#include <initializer_list>

namespace forgery::detection_page {
namespace {

using std::to_string;

constexpr std::size_t listed_regions = 8;

std::string joined(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text += part;
  return text;
}

template <class Picture>
Picture shrunk_to_fit(const Picture& picture, int side) {
  const double scale = std::min(1.0, static_cast<double>(side) / std::max(picture.width(), picture.height()));
  const auto scaled = [scale](int length) { return std::max(1, static_cast<int>(length * scale)); };
  return resize(picture, scaled(picture.width()), scaled(picture.height()), Interpolation::bilinear);
}

std::string image_element(std::string_view css_class, std::string_view description, const Image& picture) {
  return joined({"<img class=\"", css_class, "\" alt=\"", description, "\" src=\"",
                 html::data_uri("image/jpeg", encode_jpeg(picture, {.quality = 82})), "\">"});
}

std::string region_boxes(const Image& photo, std::span<const Region> regions) {
  const double text_size = std::max(photo.width(), photo.height()) / 40.0;
  std::string svg = joined({"<svg viewBox=\"0 0 ", to_string(photo.width()), " ", to_string(photo.height()),
                            "\" preserveAspectRatio=\"none\" font-size=\"", decimal(text_size, 2), "\">"});
  int number = 0;
  for (const Region& region : regions) {
    const std::string corner = joined({" x=\"", to_string(region.x), "\" y=\"", to_string(region.y), "\""});
    svg += joined({"<rect", corner, " width=\"", to_string(region.width), "\" height=\"", to_string(region.height),
                   "\"/><text", corner, " dx=\"0.25em\" dy=\"1em\">", to_string(++number), "</text>"});
  }
  return svg + "</svg>";
}

std::string comparison(const Image& photo, const ProbabilityMap& map, std::span<const Region> regions, int side) {
  const Image small = shrunk_to_fit(photo, side);
  const Image heat = overlay(small, resize(map, small.width(), small.height(), Interpolation::bilinear));
  return joined({"<figure><div class=\"compare\" style=\"--aspect: ",
                 decimal(static_cast<double>(small.width()) / small.height(), 4), "\">",
                 image_element("photo", "The photo", small), image_element("heat", "Its heat map", heat),
                 region_boxes(photo, regions), "<div class=\"divider\"></div></div>\n",
                 R"(<label>Photo <input type="range" value="50" autocomplete="off"> Heat map</label></figure>)"});
}

std::string fact(std::string_view term, std::string_view markup) {
  return joined({"<dt>", term, "</dt><dd>", markup, "</dd>"});
}

std::string facts(std::string_view sha256, const Image& photo, const Detection& found) {
  std::string list = fact("Verdict", verdict_badge(found.verdict));
  list += fact("Score", decimal(found.score, 3));
  list += fact("Marked area", percent(found.forged_fraction));
  int level = 0;
  for (const Label& label : found.labels) {
    list +=
        fact("Label " + to_string(++level), joined({html::escape(label.name), " (", percent(label.probability), ")"}));
  }
  list += fact("Size", joined({to_string(photo.width()), " &times; ", to_string(photo.height())}));
  list += fact("SHA-256", joined({"<code>", html::escape(sha256), "</code>"}));
  return joined({"<dl>", list, "</dl>\n"});
}

std::string region_table(std::span<const Region> listed, std::size_t total) {
  if (total == 0) return "<h3>Regions</h3><p class=\"muted\">No pixel is marked.</p>\n";
  std::string table = "<h3>Regions</h3><table><tr>";
  for (const char* column : {"No.", "Left", "Top", "Width", "Height", "Score"}) {
    table += joined({"<th class=\"number\">", column, "</th>"});
  }
  int number = 0;
  for (const Region& region : listed) {
    table += "</tr><tr>";
    for (const int value : {++number, region.x, region.y, region.width, region.height}) {
      table += joined({"<td class=\"number\">", to_string(value), "</td>"});
    }
    table += joined({"<td class=\"number\">", decimal(region.score, 2), "</td>"});
  }
  table += "</tr></table>\n";
  if (total == listed.size()) return table;
  return joined({table, "<p class=\"muted\">Smaller regions not listed: ", to_string(total - listed.size()), "</p>\n"});
}

std::string edge_figure(const ProbabilityMap& edges, int side) {
  if (edges.empty()) return {};
  const GreyImage grey = to_grey(shrunk_to_fit(edges, side));
  const Image picture = to_image({grey.row(0), grey.width(), grey.height(), 0, PixelFormat::grey});
  return joined({"<h3>Edge map</h3><figure>", image_element("edges", "The edge map", picture),
                 "<figcaption>Bright lines are likely borders of altered areas.</figcaption></figure>\n"});
}

}  // namespace

std::string decimal(double value, int digits) {
  std::array<char, 64> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, digits).ptr};
}

std::string percent(double share) { return share > 0 && share < 0.001 ? "&lt;0.1%" : decimal(100 * share, 1) + "%"; }

std::string verdict_badge(Verdict verdict) {
  std::string words(name_of(verdict));
  std::ranges::replace(words, '_', ' ');
  return joined({"<span class=\"verdict ", name_of(verdict), "\">", words, "</span>"});
}

std::string heat_scale() {
  ProbabilityMap ramp(256, 1);
  for (int x = 0; x < ramp.width(); ++x) ramp.at(x, 0) = static_cast<float>(x) / 255;
  return image_element("scale", "grey, blue, red, yellow", overlay(Image(ramp.width(), 1, 150), ramp));
}

std::string card(std::string_view id, std::string_view name, std::string_view sha256, const Image& photo,
                 const Detection& found, int picture_side) {
  const auto regions = std::span(found.regions).first(std::min(listed_regions, found.regions.size()));
  return joined({"<article class=\"card\" id=\"", id, "\"><h2>", html::escape(name), "</h2>\n<div class=\"sides\">",
                 comparison(photo, found.map, regions, picture_side), "\n<div>", facts(sha256, photo, found),
                 region_table(regions, found.regions.size()), edge_figure(found.edges, picture_side / 2),
                 "</div></div></article>\n"});
}

}  // namespace forgery::detection_page
