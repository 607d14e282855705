// The definition of the update: a launch a parameter, one thread a value.
#include "kernels/device/for_each.cuh"
#include "kernels/optimizer/optimizer.h"

namespace paraph {
namespace {

template <class Real>
void check(const FiniteCheck& op, const Context& context) {
  uint8_t* not_finite = op.not_finite;
  for (const GradientSlot slot : op.slots) {
    for_each_index(context, slot.count, [=] PARAPH_HD(int64_t index) {
      if (!std::isfinite(as<Real>(slot.gradient)[index])) *not_finite = 1;
    });
  }
}

template <class Real>
void update(const OptimizerUpdate& op, const Context& context) {
  const OptimizerSettings settings = op.settings;
  const StepRates* rates = op.rates;
  const uint8_t* not_finite = op.not_finite;
  for (const ParameterSlot slot : op.slots) {
    for_each_index(context, slot.count, [=] PARAPH_HD(int64_t index) {
      if (*not_finite != 0) return;
      Real unused = 0;
      Real& weight = as<Real>(slot.weight)[index];
      Real& first = slot.first_moment ? as<Real>(slot.first_moment)[index] : unused;
      Real& second = slot.second_moment ? as<Real>(slot.second_moment)[index] : unused;
      const Updater<Real> updater(settings, *rates);
      updater(settings.rule, as<Real>(slot.gradient)[index], weight, first, second);
      if (slot.rounded) slot.rounded[index] = bf16(weight);
    });
  }
}

const Registration registration{plain_variant(check<float>, check<float>, check<double>),
                                plain_variant(update<float>, update<float>, update<double>)};

}  // namespace
}  // namespace paraph
