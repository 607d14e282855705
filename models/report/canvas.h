#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace paraph {

using Colour = std::array<float, 3>;  // red, green and blue, from 0 to 255

Colour mixed(Colour from, Colour to, float share);

// A colour picture of a fixed width. It starts empty, and grows down as it is painted.
class Canvas {
 public:
  static constexpr Colour paper{255, 255, 255};
  static constexpr int line_height = 24;

  explicit Canvas(int width) : width_(width) {}

  int height() const { return static_cast<int>(pixels_.size()) / (3 * width_); }

  void fill(int top, int left, int height, int width, Colour colour);
  // One line, which loses its start if it is too long. What is not ASCII becomes '?'. Returns where
  // it ends.
  int write(int top, int left, int most_width, std::string text, Colour colour);

  std::string png() const;

 private:
  int width_;
  std::vector<uint8_t> pixels_;
};

// The bytes of a file, from grey or colour pixels.
std::string png_file(const std::vector<uint8_t>& pixels, int height, int width);

}  // namespace paraph
