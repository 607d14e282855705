// The ReLU and bias of a data gradient as a launch of their own, after a kernel that gives only the
// bare gradient. That must go to scratch memory, since dx may be x.
#pragma once

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/conv/conv.h"
#include "kernels/device/platform.h"

namespace paraph {

inline Launch relu_pass(const ConvBackwardData& conv, const void* bare_gradient,
                        const DeviceInfo& device) {
  const BiasReluBackward pass{
      .dtype = conv.dtype,
      .shape = {static_cast<int>(conv.shape.in_pixels()), conv.shape.channels},
      .dy = bare_gradient,
      .y = conv.x,
      .dx = conv.dx,
      .dbias = conv.dbias};
  return candidates(pass, device).front();
}

// `variant` asked only for bare gradients, for which it must need no workspace.
inline Variant<ConvBackwardData> with_relu_apart(Variant<ConvBackwardData> variant) {
  const auto bare_bytes = [](const ConvBackwardData& conv) {
    return round_up<size_t>(conv.shape.in_count() * size_of(conv.dtype), 256);
  };
  variant.workspace_bytes = [=](const ConvBackwardData& conv, const DeviceInfo& device) -> size_t {
    if (conv.x == nullptr) return 0;
    return bare_bytes(conv) + relu_pass(conv, nullptr, device).workspace_bytes;
  };
  variant.run = [=, run = variant.run](const ConvBackwardData& conv, const Context& context) {
    if (conv.x == nullptr) return run(conv, context);
    auto* bare = as<std::byte>(context.workspace);
    run({conv.dtype, conv.shape, conv.dy, conv.weight, nullptr, bare}, context);
    relu_pass(conv, bare, context.device.info()).run({context.device, bare + bare_bytes(conv)});
  };
  return variant;
}

}  // namespace paraph
