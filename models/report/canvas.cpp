#include "models/report/canvas.h"

#include <stb_easy_font.h>
#include <stb_image_write.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace paraph {
namespace {

constexpr int font_scale = 2;
constexpr int most_quads_a_letter = 16;

// As stb_easy_font writes them. A letter is upright rectangles, and corners 0 and 2 are opposite.
struct Corner {
  float x;
  float y;
  float z;
  uint32_t colour;
};
using Quad = std::array<Corner, 4>;

}  // namespace

Colour mixed(Colour from, Colour to, float share) {
  for (size_t channel = 0; channel < from.size(); ++channel) {
    from[channel] = std::lerp(from[channel], to[channel], std::clamp(share, 0.0F, 1.0F));
  }
  return from;
}

void Canvas::fill(int top, int left, int height, int width, Colour colour) {
  pixels_.resize(std::max<size_t>(pixels_.size(), 3 * (top + height) * width_), 255);
  for (int y = top; y < top + height; ++y) {
    for (int x = left; x < std::min(left + width, width_); ++x) {
      std::ranges::copy(colour, &pixels_[3 * (y * width_ + x)]);
    }
  }
}

int Canvas::write(int top, int left, int most_width, std::string text, Colour colour) {
  std::erase_if(text, [](uint8_t byte) { return (byte & 0xc0) == 0x80; });  // UTF-8's later bytes
  std::ranges::replace_if(
      text, [](uint8_t byte) { return byte < ' ' || byte > '~'; }, '?');
  const auto width = [&] { return font_scale * stb_easy_font_width(text.data()); };
  while (width() > most_width && text.size() > 3) text.replace(0, 4, "...");

  std::vector<Quad> quads(most_quads_a_letter * text.size());
  quads.resize(stb_easy_font_print(0, 0, text.data(), nullptr, quads.data(),
                                   static_cast<int>(std::span(quads).size_bytes())));
  const auto scaled = [](float length) { return static_cast<int>(font_scale * length); };
  for (const Quad& quad : quads) {
    fill(top + scaled(quad[0].y), left + scaled(quad[0].x), scaled(quad[2].y - quad[0].y),
         scaled(quad[2].x - quad[0].x), colour);
  }
  return left + width();
}

std::string Canvas::png() const { return png_file(pixels_, height(), width_); }

std::string png_file(const std::vector<uint8_t>& pixels, int height, int width) {
  const auto append = [](void* file, void* bytes, int size) {
    static_cast<std::string*>(file)->append(static_cast<char*>(bytes), size);
  };
  const int channels = static_cast<int>(pixels.size()) / (height * width);
  std::string file;
  if (stbi_write_png_to_func(append, &file, width, height, channels, pixels.data(), 0) == 0) {
    throw std::bad_alloc();
  }
  return file;
}

}  // namespace paraph
