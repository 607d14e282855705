#include "kernels/check/kernel_case.h"
#include "kernels/cross_entropy/cross_entropy.h"

namespace paraph {
namespace {

void add_cross_entropy_case(const std::string& label, int pair_count, int head_count, Range range) {
  add_case({label}, [=](Operands& operands) {
    std::vector<Pair> pairs(pair_count);
    for (int index = 0; index < pair_count; ++index) {
      pairs[index] = {0, 0, index % 2, static_cast<float>((index + 1) % 5) / 2};
    }
    CrossEntropyLoss op{.dtype = operands.dtype(),
                        .pair_count = pair_count,
                        .head_count = head_count,
                        .pairs = operands.given(pairs),
                        .loss = operands.wide_output("loss", 1)};
    for (int head = 0; head < head_count; ++head) {
      op.heads[head] = {0.4 - 0.1 * head, operands.input(pair_count, range),
                        operands.output("gradient", pair_count)};
    }
    return op;
  });
}

const CaseRegistration registration([] {
  add_cross_entropy_case("one pair", 1, 1, {});
  add_cross_entropy_case("three heads", 331, 3, {-4, 4});
  add_cross_entropy_case("logits that overflow exp", 67, 2, {-200, 200});
});

}  // namespace
}  // namespace paraph
