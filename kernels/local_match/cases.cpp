#include "kernels/check/kernel_case.h"
#include "kernels/local_match/local_match.h"

namespace paraph {
namespace {

// On this grid every cost is exact in f32, so all variants meet the same ties.
constexpr Range coarse{.from = -1, .to = 1, .step = 0.25};

// With repeats, and now and then a sample against itself.
MatchRows some_rows(Operands& operands, const MatchShape& shape) {
  std::vector<int32_t> reference(shape.pairs);
  std::vector<int32_t> query(shape.pairs);
  for (int pair = 0; pair < shape.pairs; ++pair) {
    reference[pair] = pair / 3 % shape.samples;
    query[pair] = (pair * pair + 1) % shape.samples;
  }
  return {operands.given(reference), operands.given(query)};
}

// A network's `samples` and `pairs` are for each image.
void add_match_cases(const CaseLabel& label, MatchShape given) {
  const auto sized = [=](const Operands& operands) {
    MatchShape shape = given;
    shape.samples *= label.is_network_shape ? operands.images() : 1;
    shape.pairs *= label.is_network_shape ? operands.images() : 1;
    return shape;
  };
  add_case(label, [=](Operands& operands) {
    const MatchShape shape = sized(operands);
    return MatchSearch{operands.dtype(),
                       shape,
                       operands.input(shape.feature_count(), coarse),
                       some_rows(operands, shape),
                       operands.byte_output("winners", shape.side_cells()),
                       operands.wide_output("costs", shape.side_cells())};
  });
  add_case(label, [=](Operands& operands) {
    const MatchShape shape = sized(operands);
    return MatchMean{operands.dtype(),
                     shape,
                     operands.input(shape.samples * shape.cells(), rectified_range),
                     some_rows(operands, shape),
                     operands.wide_input(shape.side_cells(), {0, 2}),
                     operands.wide_output("shares", 2 * shape.pairs),
                     operands.wide_output("distances", shape.pairs)};
  });
  add_case(label, [=](Operands& operands) {
    const MatchShape shape = sized(operands);
    return MatchBackward{operands.dtype(),
                         shape,
                         operands.input(shape.feature_count()),
                         operands.input(shape.samples * shape.cells(), rectified_range),
                         some_rows(operands, shape),
                         operands.byte_input(shape.side_cells(), shape.moves()),
                         operands.wide_input(2 * shape.pairs, {0.1, 1}),
                         operands.wide_input(shape.pairs),
                         operands.output("dfeatures", shape.feature_count())};
  });
}

const CaseRegistration registration([] {
  add_match_cases({"stroke-match cells", true}, {1, 12, 32, 32, 2, {4, 1.0 / 64}});
  add_match_cases({"40 pairs of 5x7x8"}, {6, 5, 7, 8, 40, {2, 1.0 / 16}});
  add_match_cases({"ties on 3x19x1"}, {3, 3, 19, 1, 5, {1, 0}});
  add_match_cases({"a reach past the map, 72 channels"}, {4, 2, 3, 72, 3, {7, 1.0 / 4}});
  add_match_cases({"no reach"}, {2, 1, 1, 5, 1, {0, 0}});
});

}  // namespace
}  // namespace paraph
