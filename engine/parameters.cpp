#include "engine/parameters.h"

#include <cmath>

#include "engine/op.h"
#include "engine/profile/dry_device.h"
#include "kernels/device/random.h"

namespace paraph {
namespace {

using Kind = Parameter::Kind;

// Some fused kernels read smaller ones in f32, whatever the precision.
constexpr int64_t large_weight = 1 << 20;

bool multiplies(Kind kind) { return kind == Kind::kernel || kind == Kind::matrix; }

// A weight is [outputs][pixels][channels] here, and [outputs][channels][pixels] in PyTorch.
struct WeightShape {
  explicit WeightShape(const Shape& shape)
      : outputs(shape.front()),
        channels(shape.back()),
        pixels(static_cast<int>(count_of(shape) / outputs / channels)) {}

  int outputs;
  int channels;
  int pixels;
};

Shape pytorch_shape(const Parameter& parameter) {
  const Shape& shape = parameter.value.shape();
  if (parameter.kind == Kind::kernel) return {shape[0], shape[3], shape[1], shape[2]};
  if (parameter.kind == Kind::matrix)
    return {shape[0], static_cast<int>(count_of(shape) / shape[0])};
  return shape;
}

// Transposes each of a row of matrices, and converts it while it is in the cache.
template <class T>
void transpose(std::span<const float> matrices, int rows, int columns, T* result) {
  const int64_t size = int64_t{rows} * columns;
#pragma omp parallel
  {
    std::vector<T> converted(size);
    T* values = converted.data();
#pragma omp for
    for (int64_t start = 0; start < std::ssize(matrices); start += size) {
      const float* from = &matrices[start];
#pragma omp simd
      for (int64_t index = 0; index < size; ++index) values[index] = T(from[index]);
      for (int column = 0; column < columns; ++column) {
        T* to = result + start + column * rows;
#pragma GCC unroll 8
        for (int row = 0; row < rows; ++row) to[row] = values[int64_t{row} * columns + column];
      }
    }
  }
}

// On the CPU the values go straight to their place: fresh memory costs more than all the rest.
void load_weight(std::span<const float> values, const Tensor& weight) {
  const WeightShape shape(weight.shape());
  std::byte* memory = weight.storage().memory->data();
  const bool is_remote = weight.device().info().is_cuda;
  std::vector<std::byte> staging(is_remote ? weight.bytes() : 0);
  dispatch(weight.dtype(), [&]<class T>() {
    transpose(values, shape.channels, shape.pixels, as<T>(is_remote ? staging.data() : memory));
  });
  if (is_remote) weight.device().upload(memory, staging.data(), staging.size());
  if (weight.rounded()) load_weight(values, weight.rounded());
}

std::vector<float> glorot(const Parameter& parameter, uint64_t seed, uint64_t stream) {
  const WeightShape shape(parameter.value.shape());
  const int64_t fan_in = int64_t{shape.pixels} * shape.channels;
  const int fan_out = shape.outputs * (parameter.kind == Kind::kernel ? shape.pixels : 1);
  const double limit = std::sqrt(6.0 / static_cast<double>(fan_in + fan_out));
  std::vector<float> values(parameter.value.count());
#pragma omp parallel for
  for (int output = 0; output < shape.outputs; ++output) {
    Random random(seed, stream << 32 | output);
    for (float& value : std::span(values).subspan(output * fan_in, fan_in)) {
      value = static_cast<float>(random.uniform(-limit, limit));
    }
  }
  return values;
}

}  // namespace

Tensor Parameters::get(const std::string& name, Kind kind, const Shape& shape) {
  if (const auto found = std::ranges::find(parameters_, name, &Parameter::name);
      found != parameters_.end()) {
    expect(found->value.shape() == shape, name + " is used with two shapes");
    return found->value;
  }
  const DType dtype = multiplies(kind) ? precision_ : wide(precision_);
  const bool needs_no_original = use_ == Use::inference && count_of(shape) >= large_weight;
  parameters_.push_back({name, kind,
                         needs_no_original ? Tensor::leaf(device_, shape, dtype)
                                           : Tensor::weight(device_, shape, dtype)});
  return parameters_.back().value;
}

Tensors Parameters::trainable() const {
  Tensors values;
  for (const Parameter& parameter : parameters_) {
    if (parameter.is_trainable()) values.push_back(parameter.value);
  }
  return values;
}

int64_t Parameters::trainable_count() const {
  int64_t count = 0;
  for (const Tensor& value : trainable()) count += value.count();
  return count;
}

void Parameters::initialize(uint64_t seed) const {
  if (is_dry(device_)) return;
  uint64_t stream = 0;
  for (const Parameter& parameter : parameters_) {
    const bool is_one = parameter.kind == Kind::gain || parameter.kind == Kind::running_variance;
    parameter.value.write(multiplies(parameter.kind)
                              ? glorot(parameter, seed, ++stream)
                              : std::vector<float>(parameter.value.count(), is_one ? 1 : 0));
  }
}

void Parameters::copy_from(const Parameters& other) {
  for (const auto& [name, kind, value] : other.all())
    get(name, kind, value.shape()).copy_from(value);
}

NamedTensors Parameters::save(const std::string& prefix) const {
  NamedTensors tensors;
  for (const Parameter& parameter : parameters_) {
    std::vector<float> values = parameter.value.read();
    if (multiplies(parameter.kind)) {
      const WeightShape shape(parameter.value.shape());
      std::vector<float> turned(values.size());
      transpose(values, shape.pixels, shape.channels, turned.data());
      values = std::move(turned);
    }
    tensors[prefix + parameter.name] =
        HostTensor::holding(pytorch_shape(parameter), std::move(values));
  }
  return tensors;
}

void Parameters::load(const NamedTensors& tensors, const std::string& prefix) const {
  for (const Parameter& parameter : parameters_) {
    const auto values = values_of(tensors, prefix + parameter.name, pytorch_shape(parameter));
    if (multiplies(parameter.kind)) {
      load_weight(values, parameter.value);
    } else {
      parameter.value.write(values);
    }
  }
}

}  // namespace paraph
