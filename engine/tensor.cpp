#include "engine/tensor.h"

#include <fmt/format.h>

#include <numeric>

#include "engine/plan.h"
#include "kernels/errors.h"

namespace paraph {

int64_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
}

std::string text_of(const Shape& shape) { return fmt::to_string(fmt::join(shape, "x")); }

Tensor::Tensor(Device& device, Shape shape, DType dtype, Storage storage)
    : node_(std::make_shared<Node>(Node{&device, std::move(shape), dtype, std::move(storage)})) {
  if (std::ranges::any_of(node_->shape, [](int size) { return size < 1; })) {
    throw InputError(fmt::format("a tensor cannot have the shape {}", text_of(node_->shape)));
  }
  // Kernels index numbers with 32 bits, and may round a count up or step past its end. A product in
  // f64 cannot wrap around.
  constexpr double most_values = 2'100'000'000;
  if (dtype != DType::bytes && std::accumulate(node_->shape.begin(), node_->shape.end(), 1.0,
                                               std::multiplies{}) > most_values) {
    throw InputError(
        fmt::format("a tensor of {} has over 2.1e9 values, and indices must stay under 2^31: use a "
                    "smaller batch",
                    text_of(node_->shape)));
  }
}

Tensor Tensor::leaf(Device& device, Shape shape, DType dtype) {
  Tensor tensor(device, std::move(shape), dtype, {});
  tensor.node_->storage.memory = std::make_shared<Buffer>(device, tensor.bytes());
  return tensor;
}

Tensor Tensor::zeros(Device& device, Shape shape, DType dtype) {
  Tensor tensor = leaf(device, std::move(shape), dtype);
  device.fill(tensor.storage().memory->data(), 0, tensor.bytes());
  return tensor;
}

Tensor Tensor::weight(Device& device, Shape shape, DType precision) {
  Tensor tensor = leaf(device, std::move(shape), wide(precision));
  if (precision == DType::bf16) {
    tensor.node_->rounded = std::make_unique<Tensor>(leaf(device, tensor.shape(), precision));
  }
  return tensor;
}

const Tensor& Tensor::rounded() const {
  static const Tensor none;
  return node_->rounded ? *node_->rounded : none;
}

const Tensor& Tensor::in(DType dtype) const {
  const Tensor& match = dtype == DType::bf16 && rounded() ? rounded() : *this;
  if (match.dtype() != dtype) {
    throw InputError(
        fmt::format("expected a tensor of {}, not of {}", name_of(dtype), name_of(match.dtype())));
  }
  return match;
}

Tensor Tensor::view(Shape shape, std::shared_ptr<const Origin> origin) const {
  if (count_of(shape) != count()) {
    throw InputError(fmt::format("{} cannot be seen as {}", text_of(node_->shape), text_of(shape)));
  }
  Tensor tensor(device(), std::move(shape), dtype(), storage());
  tensor.node_->origin = std::move(origin);
  return tensor;
}

std::vector<std::byte> Tensor::read_bytes() const {
  if (storage().producer) {
    Plan plan({*this});
    plan.run_one_by_one();
    return plan.read_bytes(0);
  }
  std::vector<std::byte> values(bytes());
  device().download(values.data(), storage().memory->data(), values.size());
  return values;
}

void Tensor::write_bytes(std::span<const std::byte> values) const {
  if (!storage().memory) throw InputError("only a leaf tensor can be written");
  if (values.size() != bytes()) {
    throw InputError(fmt::format("a tensor of {} bytes was given {}", bytes(), values.size()));
  }
  device().upload(storage().memory->data(), values.data(), values.size());
}

template <class Real>
void Tensor::write_values(std::span<const Real> values) const {
  if (sizeof(Real) == size_of(dtype())) {
    write_structs(values);
  } else {
    write_bytes(encode(values, dtype()));
  }
  if (rounded()) rounded().write_values(values);
}

void Tensor::write(std::span<const float> values) const { write_values(values); }

void Tensor::write(std::span<const double> values) const { write_values(values); }

void Tensor::copy_from(const Tensor& leaf) const {
  if (!storage().memory || !leaf.storage().memory || leaf.count() != count()) {
    throw InputError("a copy needs two leaf tensors of one size");
  }
  device().copy(storage().memory->data(), leaf.in(dtype()).storage().memory->data(), bytes());
  if (rounded()) rounded().copy_from(leaf);
}

}  // namespace paraph
