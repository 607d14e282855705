#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/tensor.h"

namespace paraph {

// Values in host memory, as files hold them. They may lie in a vector or in a mapped file.
struct HostTensor {
  Shape shape;
  std::shared_ptr<const float> data;

  static HostTensor holding(Shape shape, std::vector<float> values) {
    const auto owner = std::make_shared<std::vector<float>>(std::move(values));
    return {std::move(shape), {owner, owner->data()}};
  }

  std::span<const float> values() const {
    return {data.get(), static_cast<size_t>(count_of(shape))};
  }

  std::string_view raw_bytes() const {
    return {reinterpret_cast<const char*>(data.get()), values().size_bytes()};
  }
};

using NamedTensors = std::map<std::string, HostTensor>;

// Throws an InputError if the tensor is missing or has another shape.
std::span<const float> values_of(const NamedTensors& tensors, const std::string& name,
                                 const Shape& shape);

}  // namespace paraph
