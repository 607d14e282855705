// How an op asks for a kernel to be run: it ties the kernel's pointers to tensors, and the planner
// fills them in once it has placed those tensors.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/tensor.h"
#include "kernels/variant.h"

namespace paraph {

// Names the kernels and ops made while it lives, for the plan's listing.
class LayerScope {
 public:
  explicit LayerScope(std::string layer);
  ~LayerScope();
  LayerScope(const LayerScope&) = delete;
  LayerScope& operator=(const LayerScope&) = delete;

  static const std::string& current();

 private:
  std::string outer_;
};

struct KernelNode {
  using SetPointer = std::function<void(void*)>;

  struct Input {
    Storage storage;
    SetPointer set;
    size_t bytes;
    DType dtype;
    bool is_updated;
  };

  struct Output {
    size_t bytes;
    DType dtype;
    bool only_if_read;
    SetPointer set;
    Storage may_replace;  // an input's, or none
  };

  explicit KernelNode(Device& device);

  Device& device;
  // Nodes are numbered as they are made, which is an order that they can run in.
  uint64_t number;
  std::string layer;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
  // The variants that can run the kernel, with its pointers as last set.
  std::function<std::vector<Launch>()> bind;
};

// The part of KernelCall that is the same for every kernel.
class KernelCallBase {
 public:
  // `pointer` is a field of this call's kernel. An absent tensor leaves it null.
  template <class Value>
  void reads(const Value*& pointer, const Tensor& tensor) {
    if (tensor) add_input(tensor, setter(pointer));
  }

  // Changes a leaf in place.
  template <class Value>
  void updates(Value*& pointer, const Tensor& leaf) {
    if (leaf) add_input(leaf, setter(pointer), /*is_updated=*/true);
  }

  template <class Value>
  Tensor writes(Value*& pointer, const Shape& shape, DType dtype) {
    return add_output(shape, dtype, false, setter(pointer));
  }

  // For an output that the kernel can skip: the pointer is null unless something reads it.
  template <class Value>
  Tensor writes_if_read(Value*& pointer, const Shape& shape, DType dtype) {
    return add_output(shape, dtype, true, setter(pointer));
  }

  // For an output like an input of this call, which the kernel is able to write over. It takes that
  // input's place in memory if nothing needs the input later.
  template <class Value>
  Tensor writes_over(Value*& pointer, const Tensor& input) {
    Tensor output = writes(pointer, input.shape(), input.dtype());
    node_->outputs.back().may_replace = input.storage();
    return output;
  }

  // Stands for the call having run, where it only updates leaves.
  Tensor done() {
    return add_output({1}, DType::bytes, false, [](void* /*unused*/) {});
  }

  // Makes this call wait for another's `done()`.
  void follows(const Tensor& done) {
    add_input(done, [](void* /*unused*/) {});
  }

 protected:
  explicit KernelCallBase(Device& device) : node_(std::make_shared<KernelNode>(device)) {}

  std::shared_ptr<KernelNode> node_;

 private:
  template <class Value>
  static KernelNode::SetPointer setter(Value*& pointer) {
    return [&pointer](void* address) { pointer = static_cast<Value*>(address); };
  }

  void add_input(const Tensor& tensor, KernelNode::SetPointer set, bool is_updated = false);
  Tensor add_output(const Shape& shape, DType dtype, bool only_if_read, KernelNode::SetPointer set);
};

template <class Kernel>
class KernelCall : public KernelCallBase {
 public:
  KernelCall(Device& device, Kernel kernel)
      : KernelCallBase(device), kernel_(std::make_shared<Kernel>(std::move(kernel))) {
    node_->bind = [kernel = kernel_, &device] { return candidates(*kernel, device.info()); };
  }

  Kernel* operator->() const { return kernel_.get(); }

 private:
  std::shared_ptr<Kernel> kernel_;
};

}  // namespace paraph
