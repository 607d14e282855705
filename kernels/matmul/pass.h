// What the passes built on a Multiplier share: their scratch memory, and how they become variants.
#pragma once

#include <omp.h>

#include "kernels/device/simd_threads.h"
#include "kernels/matmul/multiplier.h"
#include "kernels/variant.h"

namespace paraph::matmul {

// Equal arrays of words in the workspace: one for all threads, or one each.
struct ScratchArray {
  int64_t first = 0;
  int64_t words = 0;

  Word* in(const Context& context, int copy = 0) const {
    return as<Word>(context.workspace) + first + copy * words;
  }
  Word* of_this_thread(const Context& context) const { return in(context, omp_get_thread_num()); }
};

// A pass plans in its constructor, so the size of the workspace and its use cannot disagree.
class Pass {
 public:
  size_t workspace_bytes() const { return words_ * word_bytes; }

 protected:
  explicit Pass(const Multiplier& multiplier) : multiplier_(multiplier) {}

  // A product of a few microseconds costs less than moving its factors between cores.
  Pass(const Multiplier& multiplier, const Cost& cost)
      : multiplier_(multiplier), threads_(cost.flops < 2e6 ? 1 : cpu_threads()) {}

  ScratchArray reserve(int64_t words, int copies = 1) {
    const ScratchArray array{words_, round_up<int64_t>(words, cache_line / word_bytes)};
    words_ += array.words * copies;
    return array;
  }

  // Copies that different threads keep writing to.
  ScratchArray reserve_apart(int64_t words, int copies) {
    constexpr int64_t gap = thread_gap / word_bytes;
    ScratchArray array = reserve(gap + words, copies);
    array.first += gap;
    return array;
  }

  const Multiplier& multiplier_;
  int threads_ = cpu_threads();

 private:
  int64_t words_ = 0;
};

// Part `index` of `count` things shared out evenly among `parts`: a Share's span, in ints.
struct Part {
  int begin;
  int end;

  Part(int count, int parts, int index) {
    const Share::Span span = Share{index, parts}.of(count);
    begin = static_cast<int>(span.begin);
    end = static_cast<int>(span.end);
  }

  int size() const { return end - begin; }
};

// `SomePass` is made from a Kernel and a Multiplier, and has `supports` and `run`.
template <class SomePass, class Kernel>
Variant<Kernel> variant_on(const Multiplier* (*multiplier)(), std::string_view name,
                           int preference) {
  return {.name = name,
          .rung = Rung::simd,
          .preference = preference,
          .supports =
              [=](const Kernel& kernel, const DeviceInfo&) {
                const Multiplier* chosen = multiplier();
                return chosen != nullptr && size_of(chosen->operand) >= size_of(kernel.dtype) &&
                       SomePass::supports(kernel, *chosen);
              },
          .workspace_bytes =
              [=](const Kernel& kernel, const DeviceInfo&) {
                return SomePass(kernel, *multiplier()).workspace_bytes();
              },
          .run = [=](const Kernel& kernel,
                     const Context& context) { SomePass(kernel, *multiplier()).run(context); }};
}

// Two variants, one for each multiplier. Winograd's saving outweighs that of pairs.
template <class SomePass, class Kernel>
Registration register_pass() {
  return Registration{variant_on<SomePass, Kernel>(f32_multiplier, "simd", 0),
                      variant_on<SomePass, Kernel>(bf16_multiplier, "simd_bf16", 1)};
}

template <class SomePass, class Kernel>
Registration register_winograd_pass(std::string_view name_for_pairs) {
  return Registration{variant_on<SomePass, Kernel>(f32_multiplier, "winograd", 2),
                      variant_on<SomePass, Kernel>(bf16_multiplier, name_for_pairs, 3)};
}

}  // namespace paraph::matmul
