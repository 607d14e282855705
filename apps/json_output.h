#pragma once

#include <fmt/core.h>

#include "apps/command.h"
#include "apps/terminal.h"
#include "models/run/json_text.h"

namespace paraph {

using nlohmann::json;

inline void add_json_flag(CLI::App& app, bool& as_json) {
  app.add_flag("--json", as_json, "Print one JSON object");
}

inline void print_json(const json& object) { print_json_text(json_text(object, 2)); }

}  // namespace paraph
