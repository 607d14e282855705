// The pieces of SVG that every plot needs. Positions are in pixels, from the top left.
#pragma once

#include <string>
#include <string_view>

namespace paraph {

// UTF-8 as text, for an element or a quoted attribute of SVG or HTML. A control character becomes
// its symbol.
std::string escaped(std::string_view text);

// `anchor` is start, middle or end, and `style` holds further attributes.
std::string svg_text(double x, double y, std::string_view anchor, std::string_view text,
                     std::string_view style = "");
std::string svg_line(double x1, double y1, double x2, double y2, std::string_view colour,
                     double width = 1, std::string_view style = "");

}  // namespace paraph
