#pragma once

#include <string>

#include "engine/parameters.h"
#include "kernels/conv/conv.h"
#include "kernels/max_pool/max_pool.h"

namespace paraph {

// Builds one pass through a network. Each layer finds its weights by name and their shapes from its
// input, so a network is a plain function of a Layers and a tensor.
class Layers {
 public:
  // For inference: running statistics, and no dropout.
  explicit Layers(Parameters& parameters) : parameters_(parameters) {}
  // For training. `counter` is Tensor::of_structs<RandomCounter>, and decides the dropout masks.
  Layers(Parameters& parameters, Tensor counter)
      : parameters_(parameters), counter_(std::move(counter)) {}

  Tensor conv(const std::string& name, const Tensor& x, int filters, ConvWindow window);
  Tensor dense(const std::string& name, const Tensor& x, int outputs);
  Tensor bias(const std::string& name, const Tensor& x);
  Tensor batch_norm(const std::string& name, const Tensor& x);
  Tensor max_pool(const std::string& name, const Tensor& x, PoolWindow window);
  Tensor average_pool(const std::string& name, const Tensor& x, PoolWindow window);
  Tensor dropout(const std::string& name, const Tensor& x, double rate);

  // From here on, dropout passes its input on in training too.
  void skip_dropout() { skips_dropout_ = true; }

 private:
  bool training() const { return static_cast<bool>(counter_); }

  Parameters& parameters_;
  Tensor counter_;
  uint32_t dropouts_ = 0;
  bool skips_dropout_ = false;
};

}  // namespace paraph
