#include "engine/profile/roofline.h"

#include "kernels/check/operands.h"
#include "kernels/dense/dense.h"
#include "kernels/elementwise/elementwise.h"

namespace paraph {
namespace {

double best_seconds(Device& device, const Device::Work& work) {
  const int tries = device.info().is_emulated ? 1 : 5;
  double best = device.seconds(work);
  for (int done = 0; done < tries; ++done) {
    if (device.info().is_cuda) work();  // keeps the queue busy, so that the host is not timed
    best = std::min(best, device.seconds(work));
  }
  return best;
}

template <class Kernel>
double best_seconds_of(Device& device, const Kernel& kernel) {
  const Launch launch = candidates(kernel, device.info()).front();
  const Buffer workspace(device, launch.workspace_bytes);
  return best_seconds(device, [&] { launch.run({device, workspace.data()}); });
}

// On random numbers: a GPU draws less power on zeros, and so runs faster.
double flops_per_second(Device& device, DType precision) {
  const DenseShape shape = device.info().is_emulated ? DenseShape{64, 64, 64}
                           : device.info().is_cuda
                               ? DenseShape{8192, 4096, 4096}
                               : DenseShape{512 * std::min(cpu_threads(), 32), 1024, 1024};
  Operands operands(device, precision, precision, shape.rows);
  const DenseForward product{precision, shape, operands.input(shape.in_count()),
                             operands.input(shape.weight_count()),
                             operands.output("y", shape.out_count())};
  return product.cost().flops / best_seconds_of(device, product);
}

// The faster of a copy, which has one thread on a CPU, and a sum of two arrays, which has them all.
double bytes_per_second(Device& device) {
  const DeviceInfo& info = device.info();
  const size_t bytes = size_t{1} << (info.is_emulated ? 16 : info.is_cuda ? 28 : 27);
  const Buffer memory(device, 3 * bytes);
  device.fill(memory.data(), 1, 3 * bytes);
  std::byte* const result = memory.data() + 2 * bytes;
  const Add add{DType::f32, static_cast<int64_t>(bytes / sizeof(float)), memory.data(),
                memory.data() + bytes, result};
  const double copying = best_seconds(device, [&] { device.copy(result, memory.data(), bytes); });
  return std::max(2.0 * static_cast<double>(bytes) / copying,
                  add.cost().bytes / best_seconds_of(device, add));
}

}  // namespace

Roofline measure_roofline(Device& device, DType precision) {
  return {flops_per_second(device, precision), bytes_per_second(device)};
}

}  // namespace paraph
