// Which vector instructions the `simd` rung uses on this CPU.
#pragma once

#include <string_view>

namespace paraph {

// Each has all that those before it have. The baseline is SSSE3 on x86 and NEON on Arm.
enum class InstructionSet { baseline, avx2, avx512, avx512_bf16 };

std::string_view name_of(InstructionSet set);

// At first the CPU's best, or the lesser one that the environment variable PARAPH_SIMD names.
// Throws InputError for a name that does not exist.
InstructionSet instruction_set();

// Like the thread count, this is set before planning. It never goes above the CPU's best.
void set_instruction_set(InstructionSet set);

}  // namespace paraph
