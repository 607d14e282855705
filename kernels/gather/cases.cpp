#include "kernels/check/kernel_case.h"
#include "kernels/gather/gather.h"

namespace paraph {
namespace {

// With repeats, and now and then one just outside either end.
const int32_t* random_indices(Operands& operands, GatherShape shape) {
  std::vector<int32_t> indices(shape.picks);
  for (int pick = 0; pick < shape.picks; ++pick) {
    indices[pick] = (pick * pick + pick / 3 + 1) % (shape.rows + 2) - 1;
  }
  return operands.given(indices);
}

// A network's `rows` and `picks` are for each image.
void add_gather_cases(const CaseLabel& label, GatherShape given) {
  const auto sized = [=](const Operands& operands) {
    const int times = label.is_network_shape ? operands.images() : 1;
    return GatherShape{given.rows * times, given.picks * times, given.row_length};
  };
  add_case(label, [=](Operands& operands) {
    const GatherShape shape = sized(operands);
    return GatherForward{operands.dtype(), shape, operands.input(shape.in_count()),
                         random_indices(operands, shape), operands.output("y", shape.out_count())};
  });
  add_case(label, [=](Operands& operands) {
    const GatherShape shape = sized(operands);
    return GatherBackward{operands.dtype(), shape, operands.input(shape.out_count()),
                          random_indices(operands, shape), operands.output("dx", shape.in_count())};
  });
}

const CaseRegistration registration([] {
  add_gather_cases({"idn maps", true}, {1, 4, 7 * 13 * 128});
  add_gather_cases({"300 picks of 11 rows of 128"}, {11, 300, 128});
  add_gather_cases({"3 picks of 9 rows of 5"}, {9, 3, 5});
});

}  // namespace
}  // namespace paraph
