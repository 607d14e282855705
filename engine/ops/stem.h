#pragma once

#include "engine/op.h"
#include "kernels/average_pool/average_pool.h"
#include "kernels/conv/conv.h"
#include "kernels/stem/stem.h"

namespace paraph {

// The pieces with which a NormBlock on a one-channel image does without its large tensor (see
// stem/stem.h). `inputs` are the block's: x, weight, bias.
class Stem {
 public:
  static bool fits(ConvWindow conv, PoolWindow pool, const Tensor& x) {
    const Shape& in = x.shape();
    return conv == square_window(stem_side) && HalvingWindow::matches(pool) && in[1] % 2 == 0 &&
           in[2] % 2 == 0 && in[3] == 1;
  }

  template <class Kernel>
  static KernelCall<Kernel> call(const Tensors& inputs) {
    const Tensor& x = inputs[0];
    const Shape& in = x.shape();
    KernelCall call(x.device(), Kernel{x.dtype(), {in[0], in[1], in[2], inputs[1].shape()[0]}});
    call.reads(call->conv.x, x);
    call.reads(call->conv.weight, inputs[1].in(x.dtype()));
    call.reads(call->conv.bias, inputs[2]);
    return call;
  }
};

}  // namespace paraph
