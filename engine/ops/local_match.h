#pragma once

#include "engine/op.h"
#include "kernels/local_match/local_match.h"

namespace paraph {

// Inputs: the features, the ink, the references' rows, the queries' rows.
class LocalMatch final : public Op {
 public:
  // Each cell's move and cost are [pairs][2][height][width].
  enum Saved { at_winners, at_costs, at_shares };

  explicit LocalMatch(MatchSettings settings) : settings_(settings) {}

  std::string_view name() const override { return "local_match"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& features = inputs[0];
    const DType dtype = features.dtype();
    const MatchShape shape = shape_of(inputs);
    const Shape sides{shape.pairs, 2, shape.height, shape.width};

    KernelCall search(features.device(), MatchSearch{dtype, shape});
    search.reads(search->features, features);
    read_rows(search, search->rows, inputs);
    const Tensor winners = search.writes(search->winners, sides, DType::bytes);
    const Tensor costs = search.writes(search->costs, sides, wide(dtype));

    KernelCall mean(features.device(), MatchMean{dtype, shape});
    mean.reads(mean->ink, inputs[1]);
    read_rows(mean, mean->rows, inputs);
    mean.reads(mean->costs, costs);
    const Tensor shares = mean.writes(mean->shares, {shape.pairs, 2}, wide(dtype));
    return {mean.writes(mean->distances, {shape.pairs, 1}, wide(dtype)), {winners, costs, shares}};
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensor& features = inputs[0];
    KernelCall call(features.device(), MatchBackward{features.dtype(), shape_of(inputs)});
    call.reads(call->features, features);
    call.reads(call->ink, inputs[1]);
    read_rows(call, call->rows, inputs);
    call.reads(call->winners, traced.saved[at_winners]);
    call.reads(call->shares, traced.saved[at_shares]);
    call.reads(call->dy, dy);
    return {call.writes(call->dfeatures, features.shape(), features.dtype())};
  }

 private:
  static void read_rows(KernelCallBase& call, MatchRows& rows, const Tensors& inputs) {
    call.reads(rows.reference, inputs[2]);
    call.reads(rows.query, inputs[3]);
  }

  MatchShape shape_of(const Tensors& inputs) const {
    expect_rank(inputs[0], 4, "a match's features");
    const Shape& map = inputs[0].shape();
    const int pairs = inputs[2].shape().front();
    expect_shape(inputs[1], {map[0], map[1], map[2], 1}, "a match's ink");
    expect_shape(inputs[2], {pairs, sizeof(int32_t)}, "a match's reference rows");
    expect_shape(inputs[3], {pairs, sizeof(int32_t)}, "a match's query rows");
    expect(settings_.reach >= 0 && settings_.reach <= MatchSettings::longest_reach,
           "a match reaches from 0 to 7 cells");
    return {map[0], map[1], map[2], map[3], pairs, settings_};
  }

  MatchSettings settings_;
};

// [pairs][1] wide distances between the samples that two Tensor::of_structs<int32_t> name. `ink`
// has one weight for each cell of `features`, and gets no gradient.
inline Tensor local_match(const Tensor& features, const Tensor& ink, const Tensor& reference_rows,
                          const Tensor& query_rows, MatchSettings settings) {
  return call_op(std::make_shared<LocalMatch>(settings),
                 {features, ink, reference_rows, query_rows});
}

}  // namespace paraph
