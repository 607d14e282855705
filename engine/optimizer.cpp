#include "engine/optimizer.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "engine/op.h"

namespace paraph {

Optimizer::Optimizer(Tensors parameters, const OptimizerSettings& settings)
    : parameters_(std::move(parameters)), settings_(settings) {
  expect(!parameters_.empty(), "an optimizer needs parameters: build the network first");
  Device& device = parameters_[0].device();
  for (const Tensor& parameter : parameters_) {
    expect(parameter.storage().memory && parameter.dtype() == wide(parameters_[0].dtype()),
           "an optimizer's parameters must be leaves, all f32 or all f64");
    const auto moment = [&](bool is_kept) {
      return is_kept ? Tensor::zeros(device, parameter.shape(), parameter.dtype()) : Tensor{};
    };
    first_moments_.push_back(moment(keeps_first_moment(settings.rule)));
    second_moments_.push_back(moment(keeps_second_moment(settings.rule)));
  }
  rates_ = Tensor::of_structs<StepRates>(device);
  not_finite_ = Tensor::of_structs<uint8_t>(device);
  set_step(0, 0);
}

Tensor Optimizer::update(const Tensors& gradients) const {
  const size_t count = parameters_.size();
  expect(gradients.size() == count, "an update needs one gradient a parameter");
  Device& device = rates_.device();
  const DType dtype = parameters_[0].dtype();
  const LayerScope scope("optimizer");

  KernelCall check(device, FiniteCheck{dtype, std::vector<GradientSlot>(count)});
  check.updates(check->not_finite, not_finite_);
  KernelCall call(device, OptimizerUpdate{dtype, settings_, std::vector<ParameterSlot>(count)});
  call.follows(check.done());
  call.reads(call->rates, rates_);
  call.reads(call->not_finite, not_finite_);
  for (size_t index = 0; index < count; ++index) {
    const Tensor& parameter = parameters_[index];
    expect_shape(gradients[index], parameter.shape(), "a gradient");
    ParameterSlot& slot = call->slots[index];
    slot.count = check->slots[index].count = parameter.count();
    check.reads(check->slots[index].gradient, gradients[index].in(dtype));
    call.reads(slot.gradient, gradients[index]);
    call.updates(slot.weight, parameter);
    call.updates(slot.first_moment, first_moments_[index]);
    call.updates(slot.second_moment, second_moments_[index]);
    call.updates(slot.rounded, parameter.rounded());
  }
  return call.done();
}

void Optimizer::set_step(int64_t step, double learning_rate) const {
  const auto correction = [&](double decay) { return 1 - std::pow(decay, step + 1); };
  rates_.write_structs<StepRates>(std::array{StepRates{
      learning_rate, correction(settings_.first_decay), correction(settings_.second_decay)}});
}

bool Optimizer::has_diverged() const { return not_finite_.read_bytes()[0] != std::byte{0}; }

std::map<std::string, Tensor> Optimizer::named_moments() const {
  std::map<std::string, Tensor> moments;
  for (size_t index = 0; index < parameters_.size(); ++index) {
    moments[fmt::format("optimizer.first.{}", index)] = first_moments_[index];
    moments[fmt::format("optimizer.second.{}", index)] = second_moments_[index];
  }
  std::erase_if(moments, [](const auto& entry) { return !entry.second; });
  return moments;
}

size_t Optimizer::state_bytes() const {
  size_t bytes = 0;
  for (const auto& [name, moment] : named_moments()) bytes += moment.bytes();
  return bytes;
}

NamedTensors Optimizer::save() const {
  NamedTensors tensors;
  for (const auto& [name, moment] : named_moments()) {
    tensors[name] = HostTensor::holding(moment.shape(), moment.read());
  }
  return tensors;
}

void Optimizer::load(const NamedTensors& tensors) const {
  for (const auto& [name, moment] : named_moments()) {
    moment.write(values_of(tensors, name, moment.shape()));
  }
}

}  // namespace paraph
