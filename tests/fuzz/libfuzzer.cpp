// What libFuzzer calls, once tools/fuzz has linked it. PARAPH_FUZZ names the parser.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "tests/fuzz/parsers.h"

namespace {

const paraph::FuzzedParser* chosen = nullptr;

}  // namespace

// Puts the seeds in the corpus folder, which is the last argument.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const char* name = std::getenv("PARAPH_FUZZ");
  for (const paraph::FuzzedParser& parser : paraph::fuzzed_parsers()) {
    if (name != nullptr && parser.name == name) chosen = &parser;
  }
  if (chosen == nullptr) throw std::invalid_argument("PARAPH_FUZZ names no parser");
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (size_t seed = 0; is_directory(corpus) && seed < chosen->seeds.size(); ++seed) {
    std::ofstream(corpus / ("seed-" + std::to_string(seed)), std::ios::binary)
        << chosen->seeds[seed];
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->accepts({data, data + size});
  return 0;
}
