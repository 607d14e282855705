// The parsers that are ours, as libFuzzer (tools/fuzz) and the property tests both call them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace paraph {

struct FuzzedParser {
  std::string_view name;
  // Whether the bytes were accepted. Any exception is a fault: a refusal is caught and checked.
  bool (*accepts)(const std::string& bytes);
  std::vector<std::string> seeds;  // Each is accepted.
};

const std::vector<FuzzedParser>& fuzzed_parsers();

}  // namespace paraph
