#include "apps/command.h"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>

namespace paraph {

CLI::Option* add_count(CLI::App& app, const std::string& name, int64_t& value,
                       const std::string& help, int64_t least, int64_t most) {
  const auto parse = [=, &value](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error != std::errc{} || stop != end || value < least || value > most) {
      throw CLI::ValidationError(
          name, fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
    }
  };
  CLI::Option* option = app.add_option_function<std::string>(name, parse, help)->type_name("N");
  return value >= least ? option->default_str(std::to_string(value)) : option;
}

CLI::Option* add_output_file(CLI::App& app, const std::string& name, std::string& path,
                             const std::string& extension, const std::string& help) {
  const auto keep = [=, &path](const std::string& text) {
    const std::filesystem::path file = std::filesystem::absolute(text.empty() ? "." : text);
    if (CLI::detail::to_lower(file.extension()) != extension) {
      throw CLI::ValidationError(name, fmt::format("'{}' must end in {}", text, extension));
    }
    if (!is_directory(file.parent_path())) {
      throw CLI::ValidationError(name, fmt::format("the folder of '{}' does not exist", text));
    }
    path = text;
  };
  return app.add_option_function<std::string>(name, keep, help)->type_name("FILE" + extension);
}

}  // namespace paraph
