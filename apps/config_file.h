#pragma once

#include "apps/command.h"

namespace paraph {

// --config FILE, in TOML. A key is a flag's name, at the top or under [COMMAND]. Flags win.
class ConfigFile final : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(const CLI::App& app) : app_(app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> items;
    if (app_.get_subcommands().empty()) return items;
    const CLI::App& command = *app_.get_subcommands().front();
    skip_byte_order_mark(input);
    for (CLI::ConfigItem& item : CLI::ConfigTOML::from_config(input)) {
      if (item.parents.empty()) item.parents = {command.get_name()};
      if (!is_overruled(command, item)) items.push_back(std::move(item));
    }
    return items;
  }

 private:
  static void skip_byte_order_mark(std::istream& input) {
    if (input.peek() == 0xEF) input.ignore(3);
  }

  // As `steps` in the file is by --epochs on the command line.
  static bool is_overruled(const CLI::App& command, const CLI::ConfigItem& item) {
    const CLI::Option* option = command.get_option_no_throw("--" + item.name);
    return option != nullptr &&
           std::ranges::any_of(option->get_excludes(),
                               [](const CLI::Option* rival) { return rival->count() > 0; });
  }

  const CLI::App& app_;
};

}  // namespace paraph
