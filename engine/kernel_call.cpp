#include "engine/kernel_call.h"

#include <atomic>
#include <utility>

#include "kernels/errors.h"

namespace paraph {
namespace {

thread_local std::string current_layer;
std::atomic<uint64_t> nodes_made = 0;

}  // namespace

LayerScope::LayerScope(std::string layer)
    : outer_(std::exchange(current_layer, std::move(layer))) {}

LayerScope::~LayerScope() { current_layer = std::move(outer_); }

const std::string& LayerScope::current() { return current_layer; }

KernelNode::KernelNode(Device& device)
    : device(device), number(nodes_made++), layer(current_layer) {}

void KernelCallBase::add_input(const Tensor& tensor, KernelNode::SetPointer set, bool is_updated) {
  if (&tensor.device() != &node_->device)
    throw InputError("an op was given tensors on two devices");
  const auto& producer = tensor.storage().producer;
  if (producer && producer->number >= node_->number) {
    throw std::logic_error("a kernel's inputs must be made before its call");
  }
  node_->inputs.push_back(
      {tensor.storage(), std::move(set), tensor.bytes(), tensor.dtype(), is_updated});
}

Tensor KernelCallBase::add_output(const Shape& shape, DType dtype, bool only_if_read,
                                  KernelNode::SetPointer set) {
  Tensor tensor(node_->device, shape, dtype,
                {.producer = node_, .output = static_cast<int>(node_->outputs.size())});
  node_->outputs.push_back({tensor.bytes(), dtype, only_if_read, std::move(set)});
  return tensor;
}

}  // namespace paraph
