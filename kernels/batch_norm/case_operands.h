// Batch-norm operands, for its own cases and those of the kernels that it is fused into.
#pragma once

#include "kernels/batch_norm/batch_norm.h"
#include "kernels/check/operands.h"

namespace paraph {

constexpr Range variance_range{0.2, 2};
// Far from zero, where a variance taken as E[x^2] - E[x]^2 in f32 is lost.
constexpr Range offset_range{99, 101};

inline BatchMoments moment_outputs(Operands& operands, int channels) {
  return {operands.wide_output("mean", channels), operands.wide_output("variance", channels),
          operands.wide_state("running_mean", channels),
          operands.wide_state("running_variance", channels, variance_range)};
}

inline Normalization normalization_inputs(Operands& operands, int channels) {
  return {operands.wide_input(channels), operands.wide_input(channels, variance_range),
          operands.wide_input(channels), operands.wide_input(channels)};
}

// The sums grow with the rows, so that their terms weigh as much in dx as dy does.
inline NormGradient norm_gradient_inputs(Operands& operands, int channels, double rows) {
  return {operands.wide_input(channels), operands.wide_input(channels, variance_range),
          operands.wide_input(channels), operands.wide_input(channels, {-rows, rows}),
          operands.wide_input(channels, {-rows, rows})};
}

}  // namespace paraph
