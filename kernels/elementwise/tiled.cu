// A sum with one thread a pack, bound by memory. Many small ones get a row of blocks each, and are
// bound by the launch.
#include <algorithm>

#include "kernels/device/launch.cuh"
#include "kernels/device/pack.cuh"
#include "kernels/device/tiled_variant.h"
#include "kernels/elementwise/add_many.h"

namespace paraph {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void __launch_bounds__(threads) add_kernel(Add op) {
  const int pack = blockIdx.x * threads + threadIdx.x;
  if (pack >= op.count / pack_size<T>) return;
  const int index = pack * pack_size<T>;
  const Pack<T> left = load_pack<T>(op.left, index);
  const Pack<T> right = load_pack<T>(op.right, index);
  store_pack(op.sum, index, Pack<T>::of([&](int lane) { return left[lane] + right[lane]; }));
}

template <class T>
void add(const Add& op, const Context& context) {
  const dim3 blocks(ceil_div<int64_t>(op.count, threads * pack_size<T>));
  launch(context, add_kernel<T>, {blocks, threads}, op);
}

// Within the 4 KB that a kernel's arguments may take.
struct SumTable {
  static constexpr size_t capacity = 64;
  Add sums[capacity];
};

template <class T>
__global__ void __launch_bounds__(threads) add_many_kernel(const __grid_constant__ SumTable table) {
  const Add& op = table.sums[blockIdx.y];
  for (int64_t index = blockIdx.x * threads + threadIdx.x; index < op.count;
       index += int64_t{gridDim.x} * threads) {
    as<T>(op.sum)[index] = T(float(as<T>(op.left)[index]) + float(as<T>(op.right)[index]));
  }
}

template <class T>
void add_many(const AddMany& op, const Context& context) {
  constexpr int blocks_a_sum = 64;
  for (size_t first = 0; first < op.sums.size(); first += SumTable::capacity) {
    const size_t count = std::min(SumTable::capacity, op.sums.size() - first);
    SumTable table{};
    std::copy_n(&op.sums[first], count, table.sums);
    launch(context, add_many_kernel<T>, {dim3(blocks_a_sum, count), threads}, table);
  }
}

const Registration registration{tiled_variant(add_many<bf16>, add_many<float>),
                                Variant<Add>{.name = "tiled",
                                             .rung = Rung::tiled,
                                             .supports =
                                                 [](const Add& op, const DeviceInfo& /*device*/) {
                                                   return op.count % pack_size_of(op.dtype) == 0;
                                                 },
                                             .run = by_dtype(add<bf16>, add<float>)}};

}  // namespace
}  // namespace paraph
