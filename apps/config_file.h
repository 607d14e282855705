#pragma once

#include <string>
#include <vector>

#include "apps/command.h"

namespace paraph {

// --config FILE. A key is a flag's name, at the top of the file or under [COMMAND]. The command's
// own table wins over the top, and flags win over both.
class ConfigFile final : public CLI::ConfigTOML {
 public:
  explicit ConfigFile(const CLI::App& app) : app_(app) {}

  // CLI11's own reader takes a '#' inside quotes for a comment, so toml++ does the reading.
  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override;

 private:
  const CLI::App& app_;
};

}  // namespace paraph
