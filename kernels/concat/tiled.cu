// Concatenation with one thread for each sixteen bytes, whatever they hold. Bound by memory.
#include "kernels/concat/concat.h"
#include "kernels/device/divisor.h"
#include "kernels/device/for_each.cuh"
#include "kernels/device/pack.cuh"

namespace paraph {
namespace {

// The shape with packs for channels.
ConcatShape in_packs(const ConcatShape& shape, DType dtype) {
  const int size = pack_size_of(dtype);
  return {shape.rows, shape.first_channels / size, shape.second_channels / size};
}

void forward(const ConcatForward& op, const Context& context) {
  const ConcatShape shape = in_packs(op.shape, op.dtype);
  const Divisor width(shape.channels());
  for_each_index(context, shape.count(), [=] PARAPH_HD(int64_t index) {
    const auto at = width.divide(static_cast<int>(index));
    as<uint4>(op.y)[index] =
        *shape.part_at(as<uint4>(op.first), as<uint4>(op.second), at.quotient, at.remainder);
  });
}

void backward(const ConcatBackward& op, const Context& context) {
  const ConcatShape shape = in_packs(op.shape, op.dtype);
  const Divisor width(shape.channels());
  for_each_index(context, shape.count(), [=] PARAPH_HD(int64_t index) {
    const auto at = width.divide(static_cast<int>(index));
    *shape.part_at(as<uint4>(op.dfirst), as<uint4>(op.dsecond), at.quotient, at.remainder) =
        as<uint4>(op.dy)[index];
  });
}

template <class Kernel>
Variant<Kernel> for_whole_packs(KernelFunction<Kernel> run) {
  const auto supports = [](const Kernel& op, const DeviceInfo& /*device*/) {
    const int size = pack_size_of(op.dtype);
    return op.shape.first_channels % size == 0 && op.shape.second_channels % size == 0;
  };
  return {.name = "tiled", .rung = Rung::tiled, .supports = supports, .run = run};
}

const Registration registration{for_whole_packs(forward), for_whole_packs(backward)};

}  // namespace
}  // namespace paraph
