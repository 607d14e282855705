// What the program says about itself.
#pragma once

#include <string>

#include "apps/command.h"

namespace paraph {

// The version, and on a second line the back ends of this build.
std::string version_text();

// Ends the help of the program and of each of its commands with examples.
void add_examples(CLI::App& app);

// For a command line that was not understood. A mistyped command or flag lists the valid ones.
std::string usage_error(const CLI::App& app, const CLI::ParseError& error);

std::string command_names(const CLI::App& app);

}  // namespace paraph
