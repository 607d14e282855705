// Vector loads and stores against the scalar bf16, under every instruction set that the CPU has.
#include <gtest/gtest.h>

#include <bit>
#include <vector>

#define HWY_TARGET_INCLUDE "tests/kernels/simd_test.cpp"
#include "kernels/device/simd.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

void narrow_and_widen(const float* values, bf16* narrowed, float* widened, int count) {
  for (int at = 0; at < count; at += lanes) {
    store(load(values + at, count - at), narrowed + at, count - at);
    store(load(narrowed + at, count - at), widened + at, count - at);
  }
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

TEST(Simd, RoundsEveryBf16AndItsNeighboursAsTheScalarDoes) {
  std::vector<float> values{1};
  for (uint32_t upper = 0; upper <= 0xffff; ++upper) {
    for (const uint32_t lower : {0, 1, 0x7fff, 0x8000, 0x8001, 0xffff}) {
      values.push_back(std::bit_cast<float>(upper << 16 | lower));
    }
  }
  const InstructionSet usual = instruction_set();
  for (int set = 0; set <= static_cast<int>(usual); ++set) {
    set_instruction_set(static_cast<InstructionSet>(set));
    std::vector<bf16> narrowed(values.size());
    std::vector<float> widened(values.size());
    PARAPH_SIMD(narrow_and_widen)(values.data(), narrowed.data(), widened.data(), values.size());
    int wrong = 0;
    for (size_t at = 0; at < values.size(); ++at) {
      const uint32_t expected = bf16(values[at]).bits;
      wrong += narrowed[at].bits != expected;
      wrong += std::bit_cast<uint32_t>(widened[at]) != expected << 16;
    }
    EXPECT_EQ(wrong, 0) << name_of(instruction_set());
  }
}

}  // namespace
}  // namespace paraph
#endif
