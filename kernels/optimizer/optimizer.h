// One launch updates every parameter: it reads each value once, and also writes its bf16 copy.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/variant.h"

namespace paraph {

enum class UpdateRule { sgd, rmsprop, adam, adamw };

struct OptimizerSettings {
  UpdateRule rule = UpdateRule::adam;
  double first_decay = 0.9;     // SGD's momentum, Adam's beta1
  double second_decay = 0.999;  // RMSprop's rho, Adam's beta2
  double epsilon = 1e-8;
  double weight_decay = 0;
};

// What changes from step to step. It lives in device memory, so that a replayed graph sees it.
struct StepRates {
  double learning_rate;
  double first_correction;   // Adam's 1 - beta1^step
  double second_correction;  // Adam's 1 - beta2^step
};

PARAPH_HD constexpr bool keeps_first_moment(UpdateRule rule) { return rule != UpdateRule::rmsprop; }
PARAPH_HD constexpr bool keeps_second_moment(UpdateRule rule) { return rule != UpdateRule::sgd; }

// PyTorch's four rules, with everything that is the same for all values worked out once.
template <class Real>
class Updater {
 public:
  PARAPH_HD Updater(const OptimizerSettings& settings, const StepRates& rates)
      : first_decay_(settings.first_decay),
        first_gain_(1 - settings.first_decay),
        second_decay_(settings.second_decay),
        second_gain_(1 - settings.second_decay),
        epsilon_(settings.epsilon),
        weight_decay_(settings.weight_decay),
        shrink_(1 - rates.learning_rate * settings.weight_decay),
        rate_(rates.learning_rate),
        corrected_rate_(rates.learning_rate / rates.first_correction),
        root_correction_(1 / std::sqrt(rates.second_correction)) {}

  // Pass a constant `rule` and its branches fold away.
  PARAPH_HD void operator()(UpdateRule rule, Real gradient, Real& weight, Real& first,
                            Real& second) const {
    if (rule == UpdateRule::adamw) {
      weight *= shrink_;
    } else {
      gradient += weight_decay_ * weight;
    }
    if (rule == UpdateRule::sgd) {
      first = first_decay_ * first + gradient;
      weight -= rate_ * first;
      return;
    }
    second = second_decay_ * second + second_gain_ * gradient * gradient;
    if (rule == UpdateRule::rmsprop) {
      weight -= rate_ * gradient / (std::sqrt(second) + epsilon_);
      return;
    }
    first = first_decay_ * first + first_gain_ * gradient;
    weight -= corrected_rate_ * first / (std::sqrt(second) * root_correction_ + epsilon_);
  }

 private:
  Real first_decay_, first_gain_, second_decay_, second_gain_, epsilon_, weight_decay_;
  Real shrink_, rate_, corrected_rate_, root_correction_;
};

// One parameter. All is wide but `rounded`; a moment that the rule does not keep is null.
struct ParameterSlot {
  int64_t count;
  const void* gradient;
  void* weight;
  void* first_moment = nullptr;
  void* second_moment = nullptr;
  bf16* rounded = nullptr;
};

struct GradientSlot {
  int64_t count;
  const void* gradient;  // wide
};

// Sets the flag if any gradient is infinite or NaN, and never clears it.
struct FiniteCheck {
  static constexpr std::string_view name = "finite_check";
  DType dtype;
  std::vector<GradientSlot> slots;
  uint8_t* not_finite;

  Cost cost() const {
    Cost cost;
    for (const GradientSlot& slot : slots) cost.bytes += bytes_of(slot.count, wide(dtype));
    return cost;
  }
};

// Changes nothing while the flag is set.
struct OptimizerUpdate {
  static constexpr std::string_view name = "optimizer_update";
  DType dtype;
  OptimizerSettings settings;
  std::vector<ParameterSlot> slots;
  const StepRates* rates;
  const uint8_t* not_finite;

  Cost cost() const {
    Cost cost;
    for (const ParameterSlot& slot : slots) {
      const int passes = 3 + (slot.first_moment ? 2 : 0) + (slot.second_moment ? 2 : 0);
      cost.flops += 12.0 * slot.count;
      cost.bytes += bytes_of(passes * slot.count, wide(dtype)) +
                    (slot.rounded ? bytes_of(slot.count, DType::bf16) : 0);
    }
    return cost;
  }
};

}  // namespace paraph
