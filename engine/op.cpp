#include "engine/op.h"

#include <fmt/core.h>

#include <set>

#include "kernels/errors.h"

namespace paraph {
namespace {

void collect(const Tensor& tensor, std::set<const void*>& seen, Tensors& results) {
  if (tensor.origin() == nullptr || !seen.insert(tensor.identity()).second) return;
  for (const Tensor& input : tensor.origin()->inputs) collect(input, seen, results);
  results.push_back(tensor);
}

}  // namespace

Tensor call_op(std::shared_ptr<const Op> op, Tensors inputs) {
  const Traced traced = op->forward(inputs);
  return traced.output.view(traced.output.shape(),
                            std::make_shared<Origin>(Origin{std::move(op), std::move(inputs),
                                                            traced, LayerScope::current()}));
}

Tensors op_results(const Tensors& outputs) {
  std::set<const void*> seen;
  Tensors results;
  for (const Tensor& output : outputs) collect(output, seen, results);
  return results;
}

void expect(bool condition, std::string_view otherwise) {
  if (condition) return;
  const std::string& layer = LayerScope::current();
  throw InputError(fmt::format("{}{}{}", layer, layer.empty() ? "" : ": ", otherwise));
}

void expect_shape(const Tensor& tensor, const Shape& shape, std::string_view what) {
  expect(tensor.shape() == shape,
         fmt::format("{} must be {}, not {}", what, text_of(shape), text_of(tensor.shape())));
}

void expect_rank(const Tensor& tensor, size_t rank, std::string_view what) {
  expect(tensor.shape().size() == rank,
         fmt::format("{} must have {} axes, but is {}", what, rank, text_of(tensor.shape())));
}

Columns columns_of(const Tensor& tensor) {
  expect(!tensor.shape().empty(), "a scalar has no channels");
  const int channels = tensor.shape().back();
  return {static_cast<int>(tensor.count() / channels), channels};
}

const Tensor& per_channel(const Tensor& tensor, const Tensor& x, std::string_view what) {
  expect_shape(tensor, {columns_of(x).channels}, what);
  return tensor.in(wide(x.dtype()));
}

}  // namespace paraph
