#include "engine/plot/svg.h"

#include <fmt/core.h>

namespace paraph {

std::string escaped(std::string_view text) {
  constexpr int control_symbols = 0x2400;
  std::string result;
  for (const unsigned char byte : text) {
    if (byte < ' ') {
      result += fmt::format("&#{};", control_symbols + byte);
    } else if (std::string_view("&<>\"'").find(static_cast<char>(byte)) != std::string_view::npos) {
      result += fmt::format("&#{};", int{byte});
    } else {
      result += static_cast<char>(byte);
    }
  }
  return result;
}

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view style) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}' {}>{}</text>\n", x, y, anchor,
                     style, escaped(text));
}

std::string svg_line(double x1, double y1, double x2, double y2, std::string_view colour,
                     double width, std::string_view style) {
  return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}' stroke-width='{}' {}/>\n",
                     x1, y1, x2, y2, colour, width, style);
}

}  // namespace paraph
