// The parts that a report's sections are made of. Arguments are HTML, so
// whatever comes from a user goes through `escaped` or `name_text` first.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "engine/plot/chart.h"
#include "engine/plot/svg.h"
#include "models/evaluation/protocol.h"

namespace paraph {

constexpr std::string_view ink_colour = "#1c2430";
constexpr std::string_view guide_colour = "#9aa3af";
constexpr std::string_view dashed = "fill='none' stroke-dasharray='4 4'";

std::string_view colour_of(Label label);
// "genuine signatures", "skilled forgeries" or "random forgeries"
std::string plural_of(Label label);

// A writer's or a file's name, in any bytes. It cannot turn the direction of the text around it.
std::string name_text(std::string_view text);
// "1 writer", "2 writers"
std::string counted(int64_t count, std::string_view noun);

enum class Span { half, whole };
std::string figure(std::string_view title, std::string_view content, std::string_view how_to_read,
                   Span span = Span::half);

// Where a Chart lies in a `chart_picture`.
constexpr Chart::Area chart_area{66, 18, 498, 272};
std::string chart_picture(std::string_view description, std::string_view elements);

struct Key {
  std::string_view colour;
  std::string meaning;
};
std::string legend(const std::vector<Key>& keys);

// A picture with its label below, and a row of those.
std::string tile(std::string_view picture, std::string_view label);
std::string tiles(std::string_view content, std::string_view kind = "");

}  // namespace paraph
