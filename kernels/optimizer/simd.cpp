// The update on the CPU. Each thread takes its share of every parameter, in one pass that memory
// bounds.
#include "kernels/optimizer/optimizer.h"

#include <atomic>

#define HWY_TARGET_INCLUDE "kernels/optimizer/simd.cpp"
#include "kernels/device/simd_pack.h"

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

// Keeps threads off each other's cache lines, and the stretch that is rounded in L1.
constexpr int block_values = 64;

// The moments of a weight whose gradient stays zero decay through the denormal numbers, on which
// many x86 cores are a hundred times slower. While this lives they count as zero.
class FlushDenormals {
#if HWY_ARCH_X86
 public:
  FlushDenormals() { _mm_setcsr(usual_ | flush_results | flush_inputs); }
  ~FlushDenormals() { _mm_setcsr(usual_); }

 private:
  static constexpr unsigned flush_results = 0x8000;
  static constexpr unsigned flush_inputs = 0x40;
  unsigned usual_ = _mm_getcsr();
#endif
};

template <UpdateRule rule>
void update_block(const Updater<float>& updater, const ParameterSlot& slot,
                  const Output<bf16>& rounded, int64_t begin, int count) {
  const float* gradient = as<float>(slot.gradient) + begin;
  float* weight = as<float>(slot.weight) + begin;
  float unused[block_values];
  float* first = keeps_first_moment(rule) ? as<float>(slot.first_moment) + begin : unused;
  float* second = keeps_second_moment(rule) ? as<float>(slot.second_moment) + begin : unused;
#pragma omp simd
  for (int at = 0; at < count; ++at) updater(rule, gradient[at], weight[at], first[at], second[at]);

  if (!slot.rounded) return;

  for (int at = 0; at < count; at += pack_size<bf16>) {
    const int left = count - at;
    const Floats lower = load(weight + at, left);
    const Floats upper = left > lanes ? load(weight + at + lanes, left - lanes) : lower;
    rounded.store(begin + at,
                  {hn::ConcatEven(f32_tag, upper, lower), hn::ConcatOdd(f32_tag, upper, lower)},
                  left);
  }
}

template <UpdateRule rule>
void update_by(const OptimizerUpdate& op) {
  on_all_threads([&op](Share share) {
    [[maybe_unused]] const FlushDenormals flush;
    const Updater<float> updater(op.settings, *op.rates);
    for (const ParameterSlot slot : op.slots) {
      const Share::Span span = share.of(slot.count, block_values);
      const Output<bf16> rounded(slot.rounded, slot.count);
      int64_t at = span.begin;
      for (; at + block_values <= span.end; at += block_values) {
        update_block<rule>(updater, slot, rounded, at, block_values);
      }
      update_block<rule>(updater, slot, rounded, at, static_cast<int>(span.end - at));
    }
  });
}

// Parameters and their gradients are floats beside activations of either type.
template <class>
void update(const OptimizerUpdate& op, const Context& /*context*/) {
  if (*op.not_finite != 0) return;
  switch (op.settings.rule) {
    case UpdateRule::sgd:
      return update_by<UpdateRule::sgd>(op);
    case UpdateRule::rmsprop:
      return update_by<UpdateRule::rmsprop>(op);
    case UpdateRule::adam:
      return update_by<UpdateRule::adam>(op);
    case UpdateRule::adamw:
      return update_by<UpdateRule::adamw>(op);
  }
}

// Without their signs, infinities and NaNs are the largest floats when read as integers.
template <class>
void check(const FiniteCheck& op, const Context& /*context*/) {
  std::atomic<bool> found = false;
  on_all_threads([&op, &found](Share share) {
    Integers largest = hn::Zero(i32_tag);
    for (const GradientSlot slot : op.slots) {
      const Share::Span span = share.of(slot.count, block_values);
      for (int64_t at = span.begin; at < span.end; at += lanes) {
        prefetch_ahead(as<float>(slot.gradient) + at);
        const Floats values = load(as<float>(slot.gradient) + at, static_cast<int>(span.end - at));
        largest = hn::Max(largest, hn::BitCast(i32_tag, hn::Abs(values)));
      }
    }
    if (!hn::AllTrue(f32_tag, hn::IsFinite(hn::BitCast(f32_tag, largest)))) found = true;
  });
  if (found) *op.not_finite = 1;
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

const Registration registration{PARAPH_SIMD_VARIANT(update), PARAPH_SIMD_VARIANT(check)};

}  // namespace
}  // namespace paraph
#endif
