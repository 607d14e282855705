#pragma once

#include "engine/ops/scale_channels.h"
#include "kernels/squeeze_excite/squeeze_excite.h"

namespace paraph {

// Global average, dense, ReLU, dense, sigmoid, and the scaling of the same x by the result: one
// launch forward and two backward.
//
// Inputs: x, the weight and bias of each dense layer, and x again.
class SqueezeExcite final : public Op {
 public:
  std::string_view name() const override { return "squeeze_excite"; }

  Traced forward(const Tensors& inputs) const override {
    const Tensor& x = inputs[at_x];
    const DType sums = wide(x.dtype());
    KernelCall call = reading<SqueezeExciteForward>(inputs);
    call.reads(call->reduce_bias, inputs[at_reduce + 1]);
    call.reads(call->expand_bias, inputs[at_expand + 1]);
    const Shape gates{call->shape.images, call->shape.channels};
    return {call.writes(call->y, x.shape(), x.dtype()),
            {call.writes(call->mean, gates, sums),
             call.writes(call->hidden, {call->shape.images, call->units}, sums),
             call.writes(call->gate, gates, sums)}};
  }

  Tensors backward(const Tensors& inputs, const Traced& traced, const Tensor& dy) const override {
    const Tensor& mean = traced.saved[at_mean];
    const Tensor& hidden = traced.saved[at_hidden];
    KernelCall data = reading<SqueezeExciteBackwardData>(inputs);
    data.reads(data->dy, dy);
    data.reads(data->hidden, hidden);
    data.reads(data->gate, traced.saved[at_gate]);
    data.writes(data->dmean, mean.shape(), mean.dtype());
    Tensors parts{data.writes(data->dx, dy.shape(), dy.dtype())};

    KernelCall weights(dy.device(), SqueezeExciteBackwardWeights{dy.dtype(), data->shape.images});
    const auto add_layer = [&](ExciteLayer& layer, const Tensor& x, const Tensor& doutput) {
      layer = {x.shape()[1], doutput.shape()[1]};
      weights.reads(layer.x, x);
      weights.reads(layer.dy, doutput);
      parts.push_back(weights.writes(layer.dweight, {layer.outputs, layer.inputs}, x.dtype()));
      parts.push_back(weights.writes(layer.dbias, {layer.outputs}, x.dtype()));
    };
    add_layer(weights->reduce, mean, data.writes(data->dreduced, hidden.shape(), mean.dtype()));
    add_layer(weights->expand, hidden, data.writes(data->dexpanded, mean.shape(), mean.dtype()));
    return parts;
  }

 private:
  enum Input { at_x = 0, at_reduce = 1, at_expand = 3 };
  enum Saved { at_mean, at_hidden, at_gate };

  template <class Kernel>
  static KernelCall<Kernel> reading(const Tensors& inputs) {
    const Tensor& x = inputs[at_x];
    const int units = inputs[at_reduce].shape()[0];
    KernelCall call(x.device(), Kernel{x.dtype(), image_columns_of(x), units});
    call.reads(call->x, x);
    call.reads(call->reduce, inputs[at_reduce].in(wide(x.dtype())));
    call.reads(call->expand, inputs[at_expand].in(wide(x.dtype())));
    return call;
  }
};

}  // namespace paraph
