// The gradient checker as one line of GoogleTest. Only tests include this header, so the engine
// does not link GoogleTest.
//
//   EXPECT_TRUE(gradients_match(my_layer, {{"x", {4, 5}}, {"gain", {5}}}));
#pragma once

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <array>
#include <tuple>

#include "engine/check/gradient_check.h"
#include "engine/layers.h"

namespace paraph {

// An input of the layer. Its values are drawn from [from, to).
struct CheckedInput {
  std::string name;
  Shape shape;
  double from = -1;
  double to = 1;
};

// `layer` takes a tensor for each input. If it takes a Layers& first, the weights that it creates
// are checked too. Every value costs two forward passes, so keep the shapes small.
template <class Layer, size_t count>
testing::AssertionResult gradients_match(const Layer& layer, const CheckedInput (&inputs)[count],
                                         Device& device = cpu_device()) {
  const auto build = [&](CaseInputs& made) {
    std::array<Tensor, count> tensors;
    std::ranges::transform(inputs, tensors.begin(), [&](const CheckedInput& input) {
      return made.variable(input.name, input.shape, input.from, input.to);
    });
    const auto call = [&](const auto&... x) {
      if constexpr (std::is_invocable_v<const Layer&, Layers&, decltype(x)...>) {
        return made.with_layers([&](Layers& layers) { return layer(layers, x...); });
      } else {
        return layer(x...);
      }
    };
    return std::apply(call, tensors);
  };
  for (const Check& check : check_gradients({.build = build}, device)) {
    if (check.passed()) continue;
    return testing::AssertionFailure()
           << fmt::format("{} is off by {:.2g} of its largest value, and {:g} is allowed ({}, f64)",
                          check.worst, check.error, check.tolerance(), check.variant);
  }
  return testing::AssertionSuccess();
}

}  // namespace paraph
