// Variants that fail in each way that a sweep must survive. They are linked into planted_sweep.
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "kernels/conv/conv.h"
#include "kernels/dense/dense.h"
#include "kernels/optimizer/optimizer.h"

namespace paraph {
namespace {

template <class Kernel>
Variant<Kernel> planted(std::string_view name, bool is_default, KernelFunction<Kernel> run) {
  return {.name = name, .rung = Rung::wgmma, .only_on_request = !is_default, .run = run};
}

template <class Kernel>
void hang(const Kernel& /*kernel*/, const Context& /*context*/) {
  while (true) pause();
}

void crash(const ConvForward& /*conv*/, const Context& /*context*/) { std::_Exit(139); }

void fault(const DenseBackwardData& /*dense*/, const Context& /*context*/) {
  throw std::runtime_error("CUDA: a planted fault");
}

void write_nothing(const DenseForward& /*dense*/, const Context& /*context*/) {}

// Its error is as small as the gradient.
void write_zeros(const DenseBackwardWeights& dense, const Context& context) {
  context.device.fill(dense.dweight, 0, dense.shape.weight_count() * sizeof(float));
}

// The step cannot go on without those that are defaults.
const Registration registration{planted<FiniteCheck>("hangs", true, hang<FiniteCheck>),
                                planted<ConvForward>("crashes", false, crash),
                                planted<DenseBackwardData>("faults", true, fault),
                                planted<DenseForward>("writes_nothing", true, write_nothing),
                                planted<DenseBackwardWeights>("writes_zeros", false, write_zeros)};

}  // namespace
}  // namespace paraph
