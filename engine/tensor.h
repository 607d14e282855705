#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/device/convert.h"
#include "kernels/device/device.h"

namespace paraph {

using Shape = std::vector<int>;

int64_t count_of(const Shape& shape);
// "256x155x220x1"
std::string text_of(const Shape& shape);

struct KernelNode;
struct Origin;

// Where a tensor's values are: in memory of its own, or in an output of a kernel yet to be planned.
struct Storage {
  std::shared_ptr<Buffer> memory;
  std::shared_ptr<KernelNode> producer;
  int output = 0;
};

// A cheap handle on a value. Calling ops on tensors only builds a graph: nothing runs until a value
// is read or a Plan is run. Images are [images][height][width][channels].
class Tensor {
 public:
  Tensor() = default;
  Tensor(Device& device, Shape shape, DType dtype, Storage storage);

  // A leaf: a tensor with memory of its own, not initialised.
  static Tensor leaf(Device& device, Shape shape, DType dtype);
  static Tensor zeros(Device& device, Shape shape, DType dtype);
  // A leaf that holds `count` structs for a kernel to read.
  template <class Value>
  static Tensor of_structs(Device& device, int count = 1) {
    return zeros(device, {count, sizeof(Value)}, DType::bytes);
  }
  // A leaf to multiply activations of `precision` by. It is wide, and keeps a bf16 copy if they
  // are.
  static Tensor weight(Device& device, Shape shape, DType precision);

  explicit operator bool() const { return node_ != nullptr; }
  // The same for all copies of one handle.
  const void* identity() const { return node_.get(); }

  Device& device() const { return *node_->device; }
  const Shape& shape() const { return node_->shape; }
  DType dtype() const { return node_->dtype; }
  int64_t count() const { return count_of(shape()); }
  size_t bytes() const { return count() * size_of(dtype()); }
  const Storage& storage() const { return node_->storage; }
  // The op call that made this tensor; null for a leaf.
  const Origin* origin() const { return node_->origin.get(); }
  // A weight's bf16 copy, if it has one.
  const Tensor& rounded() const;
  // This tensor or its bf16 copy, whichever has that dtype.
  const Tensor& in(DType dtype) const;

  // The same values, unknown to autograd unless they are given an origin.
  Tensor view(Shape shape, std::shared_ptr<const Origin> origin = nullptr) const;

  // Reading runs whatever the value needs, each time, from the leaves as they are now.
  std::vector<std::byte> read_bytes() const;
  template <class Real = float>
  std::vector<Real> read() const {
    return decode<Real>(read_bytes(), dtype());
  }

  // Only leaves can be written.
  void write(std::span<const float> values) const;
  void write(std::span<const double> values) const;
  template <class Value>
  void write_structs(std::span<const Value> values) const {
    write_bytes(std::as_bytes(values));
  }
  void copy_from(const Tensor& leaf) const;

 private:
  struct Node {
    Device* device;
    Shape shape;
    DType dtype;
    Storage storage;
    std::shared_ptr<const Origin> origin;
    std::unique_ptr<Tensor> rounded;
  };

  void write_bytes(std::span<const std::byte> values) const;
  template <class Real>
  void write_values(std::span<const Real> values) const;

  std::shared_ptr<Node> node_;
};

using Tensors = std::vector<Tensor>;

}  // namespace paraph
