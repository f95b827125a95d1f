#pragma once

#include <forgery/core/random.hpp>
#include <forgery/image/image.hpp>
#include <forgery/image/io.hpp>
#include <vector>

namespace forgery::synthesis {

/// Pixel (x, y) spans from point (x, y) to point (x + 1, y + 1).
struct Point {
  double x = 0;
  double y = 0;
  Point operator+(Point other) const { return {x + other.x, y + other.y}; }
  Point operator-(Point other) const { return {x - other.x, y - other.y}; }
  Point operator*(double factor) const { return {x * factor, y * factor}; }
  Point rounded() const { return {std::round(x), std::round(y)}; }
  Point turned(double angle) const {
    return {x * std::cos(angle) - y * std::sin(angle), x * std::sin(angle) + y * std::cos(angle)};
  }
};

struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
  int right() const { return left + width; }
  int bottom() const { return top + height; }
  bool empty() const { return width <= 0 || height <= 0; }
  Point corner() const { return {1.0 * left, 1.0 * top}; }
  Point centre() const { return {left + width / 2.0, top + height / 2.0}; }
  Box widened(int margin) const { return {left - margin, top - margin, width + 2 * margin, height + 2 * margin}; }
  Box within(const Box& other) const;
  bool operator==(const Box&) const = default;
};

template <class Value, int Channels>
Box box_of(const Raster<Value, Channels>& image) {
  return {0, 0, image.width(), image.height()};
}

/// A region, as the corners of a clockwise polygon. Unlike a mask, it moves, turns and scales at next to no cost.
using Outline = std::vector<Point>;

double area_of(const Outline& outline);
Box bounds_of(const Outline& outline);
Outline moved(Outline outline, Point offset);
Outline scaled(Outline outline, double factor);

/// The part inside `box`.
Outline clipped(Outline outline, const Box& box);

/// Pushed outward by `distance` pixels, or inward when that is negative.
Outline grown(const Outline& outline, double distance);

/// The outer edge of one connected part of `mask`, the taller parts more likely. Empty when the mask is.
Outline trace_outline(const GreyImage& mask, Random& random);

/// How much of each pixel of `box` lies inside `outline`, from 0 to 255.
GreyImage coverage_of(const Outline& outline, const Box& box);

}  // namespace forgery::synthesis
