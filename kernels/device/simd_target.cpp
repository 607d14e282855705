#include "kernels/device/simd_target.h"

#include <fmt/core.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "kernels/errors.h"

namespace paraph {
namespace {

constexpr std::array<std::string_view, 4> names{"baseline", "avx2", "avx512", "avx512_bf16"};

InstructionSet best_supported() {
#if HWY_ARCH_X86_64
  const int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) {
    const bool has_pairs =
        __builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512vnni");
    return has_pairs ? InstructionSet::avx512_bf16 : InstructionSet::avx512;
  }
  if ((targets & HWY_AVX2) != 0) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

InstructionSet highest_allowed() {
  const char* asked = std::getenv("PARAPH_SIMD");
  if (asked == nullptr || *asked == '\0') return InstructionSet::avx512_bf16;
  const auto* found = std::ranges::find(names, asked);
  if (found == names.end()) {
    throw InputError(
        fmt::format("PARAPH_SIMD: '{}' is not baseline, avx2, avx512 or avx512_bf16", asked));
  }
  return static_cast<InstructionSet>(found - names.begin());
}

InstructionSet& chosen() {
  static InstructionSet set = std::min(highest_allowed(), best_supported());
  return set;
}

}  // namespace

std::string_view name_of(InstructionSet set) { return names.at(static_cast<int>(set)); }

InstructionSet instruction_set() { return chosen(); }

void set_instruction_set(InstructionSet set) { chosen() = std::min(set, best_supported()); }

}  // namespace paraph
