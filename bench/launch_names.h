#pragma once

#include <fmt/core.h>

#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace paraph {

// A layer may launch one kernel several times. From the second on, its name ends in a number.
class LaunchNames {
 public:
  std::string next(const std::string& name, std::string_view kernel) {
    const int use = ++uses_[{name, kernel}];
    return use > 1 ? fmt::format("{} #{}", name, use) : name;
  }

 private:
  std::map<std::pair<std::string, std::string_view>, int> uses_;
};

}  // namespace paraph
