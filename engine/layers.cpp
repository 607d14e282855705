#include "engine/layers.h"

#include "engine/ops/average_pool.h"
#include "engine/ops/batch_norm.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/conv.h"
#include "engine/ops/dense.h"
#include "engine/ops/dropout.h"
#include "engine/ops/max_pool.h"

namespace paraph {

using Kind = Parameter::Kind;

Tensor Layers::bias(const std::string& name, const Tensor& x) {
  const LayerScope scope(name);
  return add_bias(x, parameters_.get(name + ".bias", Kind::offset, {x.shape().back()}));
}

Tensor Layers::conv(const std::string& name, const Tensor& x, int filters, ConvWindow window) {
  const LayerScope scope(name);
  const Shape shape{filters, window.height, window.width, columns_of(x).channels};
  return bias(name,
              paraph::conv(x, parameters_.get(name + ".weight", Kind::kernel, shape), window));
}

Tensor Layers::dense(const std::string& name, const Tensor& x, int outputs) {
  const LayerScope scope(name);
  Shape shape = x.shape();
  shape.at(0) = outputs;
  return bias(name, paraph::dense(x, parameters_.get(name + ".weight", Kind::matrix, shape)));
}

Tensor Layers::batch_norm(const std::string& name, const Tensor& x) {
  const LayerScope scope(name);
  const Shape channels{columns_of(x).channels};
  const NormWeights weights{
      parameters_.get(name + ".weight", Kind::gain, channels),
      parameters_.get(name + ".bias", Kind::offset, channels),
      parameters_.get(name + ".running_mean", Kind::running_mean, channels),
      parameters_.get(name + ".running_var", Kind::running_variance, channels)};
  return paraph::batch_norm(x, weights, training());
}

Tensor Layers::max_pool(const std::string& name, const Tensor& x, PoolWindow window) {
  const LayerScope scope(name);
  return paraph::max_pool(x, window);
}

Tensor Layers::average_pool(const std::string& name, const Tensor& x, PoolWindow window) {
  const LayerScope scope(name);
  return paraph::average_pool(x, window);
}

Tensor Layers::dropout(const std::string& name, const Tensor& x, double rate) {
  const LayerScope scope(name);
  return training() && !skips_dropout_ ? paraph::dropout(x, rate, counter_, dropouts_++) : x;
}

}  // namespace paraph
