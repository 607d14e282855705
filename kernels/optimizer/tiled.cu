// All parameters in one launch. Each is cut into chunks, and a block finds its own in a table that
// travels as the kernel's argument. Both kernels are bound by memory.
//
// The check walks the gradients backwards, so that the update starts on those still in the cache.
#include <vector>

#include "kernels/device/launch.cuh"
#include "kernels/device/pack.cuh"
#include "kernels/device/tiled_variant.h"
#include "kernels/optimizer/optimizer.h"

namespace paraph {
namespace {

constexpr int threads = 256;
constexpr int lanes = pack_size<float>;
// What a block reads with one load.
constexpr int sweep = threads * lanes;
constexpr int check_sweeps = 4;

// As many slots as fit the 4 KB that a kernel's arguments may take.
template <class Slot>
struct SlotTable {
  static constexpr int capacity = 64;
  Slot slots[capacity];
  int first_chunks[capacity];

  __device__ int slot_of(int chunk) const {
    int slot = 0;
#pragma unroll
    for (int step = capacity / 2; step > 0; step /= 2) {
      if (first_chunks[slot + step] <= chunk) slot += step;
    }
    return slot;
  }
};

// Launches `kernel(table, arguments...)` once for each table that the slots fill.
template <class Kernel, class Slot, class... Arguments>
void launch_on_slots(const Context& context, Kernel kernel, const std::vector<Slot>& slots,
                     int chunk_size, const Arguments&... arguments) {
  for (size_t first = 0; first < slots.size(); first += SlotTable<Slot>::capacity) {
    SlotTable<Slot> table{};
    int chunks = 0;
    for (int slot = 0; slot < SlotTable<Slot>::capacity; ++slot) {
      if (first + slot < slots.size()) table.slots[slot] = slots[first + slot];
      table.first_chunks[slot] = chunks;
      chunks += ceil_div<int64_t>(table.slots[slot].count, chunk_size);
    }
    if (chunks > 0)
      launch(context, kernel, {dim3(chunks), threads, sizeof(Updater<float>)}, table, arguments...);
  }
}

// A pack of a parameter, which may run past its end. What is missing, or null, reads as zero.
struct Span {
  int first;
  int remaining;

  __device__ void load(float (&values)[lanes], const void* from) const {
    if (from && remaining >= lanes) return load_floats(values, from, first);
#pragma unroll
    for (int lane = 0; lane < lanes; ++lane) {
      values[lane] = from && lane < remaining ? as<float>(from)[first + lane] : 0;
    }
  }

  template <class T>
  __device__ void store(const float (&values)[lanes], T* to) const {
    if (!to) return;
    if (remaining < lanes) {
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) {
        if (lane < remaining) to[first + lane] = T(values[lane]);
      }
    } else if constexpr (std::is_same_v<T, bf16>) {
      *reinterpret_cast<uint2*>(to + first) =
          make_uint2(pack_bf16x2(values[0], values[1]), pack_bf16x2(values[2], values[3]));
    } else {
      store_pack(to, first, Pack<float>::of([&](int lane) { return values[lane]; }));
    }
  }
};

__device__ Span own_span(int sweep_index, int64_t count) {
  const int first = sweep_index * sweep + threadIdx.x * lanes;
  return {first, static_cast<int>(count) - first};
}

__global__ void __launch_bounds__(threads)
    check_kernel(const __grid_constant__ SlotTable<GradientSlot> table, uint8_t* not_finite) {
  const int chunk = gridDim.x - 1 - blockIdx.x;
  const int index = table.slot_of(chunk);
  const GradientSlot slot = table.slots[index];
  const int first_sweep = (chunk - table.first_chunks[index]) * check_sweeps;
  float gradients[check_sweeps][lanes];
#pragma unroll
  for (int ahead = 0; ahead < check_sweeps; ++ahead) {
    own_span(first_sweep + ahead, slot.count).load(gradients[ahead], slot.gradient);
  }
  bool finite = true;
#pragma unroll
  for (const auto& pack : gradients) {
#pragma unroll
    for (const float gradient : pack) finite &= std::isfinite(gradient);
  }
  if (!finite) *not_finite = 1;
}

__global__ void __launch_bounds__(threads)
    update_kernel(const __grid_constant__ SlotTable<ParameterSlot> table,
                  OptimizerSettings settings, const StepRates* rates, const uint8_t* not_finite) {
  const int index = table.slot_of(blockIdx.x);
  const ParameterSlot slot = table.slots[index];
  const Span span = own_span(blockIdx.x - table.first_chunks[index], slot.count);
  float gradient[lanes], weight[lanes], first[lanes], second[lanes];
  span.load(gradient, slot.gradient);
  span.load(weight, slot.weight);
  span.load(first, slot.first_moment);
  span.load(second, slot.second_moment);

  // Its constants take f64 roots and divisions, which most cards are slow at: one thread does them.
  auto* shared_updater = shared_memory<Updater<float>>();
  if (threadIdx.x == 0) *shared_updater = Updater<float>(settings, *rates);
  const bool skipped = *not_finite != 0;
  __syncthreads();
  if (skipped) return;
  const Updater<float> update = *shared_updater;
#pragma unroll
  for (int lane = 0; lane < lanes; ++lane) {
    update(settings.rule, gradient[lane], weight[lane], first[lane], second[lane]);
  }
  span.store(weight, as<float>(slot.weight));
  span.store(first, as<float>(slot.first_moment));
  span.store(second, as<float>(slot.second_moment));
  span.store(weight, slot.rounded);
}

void check(const FiniteCheck& op, const Context& context) {
  launch_on_slots(context, check_kernel, op.slots, check_sweeps * sweep, op.not_finite);
}

void update(const OptimizerUpdate& op, const Context& context) {
  launch_on_slots(context, update_kernel, op.slots, sweep, op.settings, op.rates, op.not_finite);
}

const Registration registration{tiled_variant(check, check), tiled_variant(update, update)};

}  // namespace
}  // namespace paraph
