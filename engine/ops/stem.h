#pragma once

#include <optional>

#include "engine/op.h"
#include "engine/remade.h"
#include "kernels/conv/conv.h"
#include "kernels/max_pool/max_pool.h"
#include "kernels/stem/stem.h"

namespace paraph {

// The pieces with which a NormBlock on a one-channel image does without its large tensor (see
// stem/stem.h). `inputs` are the block's: x, weight, bias.
class Stem {
 public:
  // None unless the block is one, and a tuned kernel can run it. In f64 every kernel is `plain`.
  static std::optional<Stem> of(ConvWindow conv, StemPool pool, PoolWindow window,
                                const Tensors& inputs) {
    const Tensor& x = inputs[0];
    const Shape& in = x.shape();
    const StemShape shape{in[0], in[1], in[2], inputs[1].shape()[0], pool};
    const int side = window_side(pool);
    if (in[3] != 1 || conv != square_window(stem_side, conv_stride(pool)) ||
        window != PoolWindow{side, side, stem_cell_side, stem_cell_side} || !shape.is_regular()) {
      return std::nullopt;
    }
    const Rung best = candidates(StemForward{x.dtype(), shape}, x.device().info()).front().rung;
    if (best == Rung::plain && x.dtype() != DType::f64) return std::nullopt;
    return Stem(shape, inputs);
  }

  template <class Kernel>
  KernelCall<Kernel> call(bool remakes_batch = false) const {
    const Tensor x = remakes_batch && is_batch(inputs_[0]) ? remade(inputs_[0]) : inputs_[0];
    KernelCall call(x.device(), Kernel{x.dtype(), shape_});
    call.reads(call->conv.x, x);
    call.reads(call->conv.weight, inputs_[1].in(x.dtype()));
    call.reads(call->conv.bias, inputs_[2]);
    return call;
  }

 private:
  Stem(const StemShape& shape, Tensors inputs) : shape_(shape), inputs_(std::move(inputs)) {}

  // A launch made it, such as the warp of a step's images, but no op did.
  static bool is_batch(const Tensor& x) { return x.storage().producer && x.origin() == nullptr; }

  StemShape shape_;
  Tensors inputs_;
};

}  // namespace paraph
