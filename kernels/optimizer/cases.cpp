#include <fmt/core.h>

#include <limits>

#include "kernels/check/kernel_case.h"
#include "kernels/optimizer/optimizer.h"

namespace paraph {
namespace {

using Counts = std::vector<int64_t>;

void add_update_case(const CaseLabel& name, const Counts& counts, UpdateRule rule, uint8_t flag) {
  add_case(name, [=](Operands& operands) {
    // A large rate and decay, so that a wrong update shows beside the weights.
    OptimizerUpdate op{.dtype = operands.dtype(),
                       .settings = {rule, 0.8, 0.9, 1e-2, 0.2},
                       .rates = operands.given<StepRates>({{0.5, 0.6, 0.3}}),
                       .not_finite = operands.given<uint8_t>({flag})};
    for (const int64_t count : counts) {
      ParameterSlot slot{count, operands.wide_input(count), operands.wide_state("weight", count)};
      if (keeps_first_moment(rule)) slot.first_moment = operands.wide_state("first", count);
      if (keeps_second_moment(rule)) {
        slot.second_moment = operands.wide_state("second", count, {0.1, 1});
      }
      // As in a network, only some parameters have a bf16 copy.
      if (operands.tested_dtype() == DType::bf16 && op.slots.size() % 2 == 0 && flag == 0) {
        slot.rounded = operands.bf16_output("rounded", count);
      }
      op.slots.push_back(slot);
    }
    return op;
  });
}

// `planted` goes into the last value of the last gradient.
void add_check_case(const CaseLabel& name, const Counts& counts, double planted, uint8_t flag) {
  add_case(name, [=](Operands& operands) {
    FiniteCheck op{.dtype = operands.dtype(), .not_finite = operands.byte_state("flag", flag)};
    for (const int64_t count : counts) op.slots.push_back({count, operands.wide_input(count)});
    std::vector<double> last(1237, 1e30);
    last.back() = planted;
    op.slots.push_back({std::ssize(last), operands.wide_input(last)});
    return op;
  });
}

const CaseRegistration registration([] {
  const Counts twin_cnn{288,   32,  32,     32,  18432,    64,   64,     64,
                        73728, 128, 294912, 256, 30670848, 1024, 131072, 128};
  add_update_case({"twin-cnn adamw", true}, twin_cnn, UpdateRule::adamw, 0);
  add_check_case({"twin-cnn", true}, twin_cnn, 0, 0);

  const Counts odd{1, 7, 4099, 64, 70001};
  add_update_case({"sgd"}, odd, UpdateRule::sgd, 0);
  add_update_case({"rmsprop"}, odd, UpdateRule::rmsprop, 0);
  add_update_case({"adam"}, odd, UpdateRule::adam, 0);
  add_update_case({"adamw"}, odd, UpdateRule::adamw, 0);
  add_update_case({"skipped"}, odd, UpdateRule::adam, 1);
  add_update_case({"150 parameters"}, Counts(150, 37), UpdateRule::adam, 0);

  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double planted : {0.0, infinity, -infinity, std::nan("")}) {
    add_check_case({fmt::format("planted {}", planted)}, odd, planted, 0);
  }
  add_check_case({"already set"}, odd, 0, 1);
  add_check_case({"150 parameters"}, Counts(150, 37), infinity, 0);
});

}  // namespace
}  // namespace paraph
