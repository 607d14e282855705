// What both `wgmma` kernels are built from. A block is one warpgroup that only starts copies, and
// several that only multiply. They meet in rings of shared-memory stages, with no block-wide
// barrier after the first, so one warpgroup's epilogue runs under the others' arithmetic.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>

#include "kernels/conv/named_tiles.h"
#include "kernels/conv/patch.cuh"

namespace paraph {

constexpr int warpgroup_threads = 128;

// The line of zeros and the rings' barriers. Stages follow, on multiples of this.
constexpr int header_bytes = 1024;
constexpr int most_stages = 18;

// `group_count` warpgroups each hold `block_count` blocks of 64 x `column_count` sums, and read
// patches of `chunk_channels`.
template <int group_count, int block_count, int column_count, int chunk_channels>
struct WgmmaTile {
  static constexpr int groups = group_count;
  static constexpr int blocks = block_count;
  static constexpr int rows = groups * blocks * 64;
  static constexpr int columns = column_count;
  static constexpr int chunk = chunk_channels;
  static constexpr int warps = 4 * groups;
  static constexpr int threads = (groups + 1) * warpgroup_threads;

  // Where columns are contiguous, they are cut into slabs of one swizzled row each.
  static constexpr int slab_columns = std::min(columns, 64);
  using Slab = SharedRows<slab_columns>;

  // The copying warpgroup hands most of its registers to the others.
  static constexpr int copier_registers = 32;
  static constexpr int multiplier_registers =
      (65536 / threads / 8 * 8 * (groups + 1) - copier_registers) / groups / 8 * 8;
};

struct RingLayout {
  int index;  // among the block's rings
  int offset;
  int stage_bytes;
  int stages;
  bool is_refilled = true;  // otherwise its first lap is read again and again

  PARAPH_HD int end() const { return offset + stages * stage_bytes; }

  // Of a stage: the barrier that says it is full. The next one says it is empty.
  __device__ uint64_t* barriers(int stage) const {
    return shared_memory<uint64_t>() + zero_bytes / 8 + 2 * (index * most_stages + stage);
  }

  __device__ void initialise(int fillers, int emptiers) const {
    if (static_cast<int>(threadIdx.x) >= stages) return;
    mbarrier_init(barriers(threadIdx.x), fillers);
    mbarrier_init(barriers(threadIdx.x) + 1, emptiers);
  }
};

// Follows the initialisation of the rings.
__device__ inline void start_block() {
  if (threadIdx.x < zero_bytes / 4) shared_memory<uint32_t>()[threadIdx.x] = 0;
  fence_proxy_async();
  __syncthreads();
}

// Telling the compiler that a warp's lanes agree keeps what follows from this in uniform registers.
__device__ inline int warp_index() { return __shfl_sync(~0U, threadIdx.x / 32, 0); }

// One thread's position in a ring.
class Ring {
 public:
  __device__ explicit Ring(const RingLayout& layout) : layout_(layout) {}

  __device__ int offset() const { return layout_.offset + stage_ * layout_.stage_bytes; }
  __device__ char* data() const { return shared_memory<char>() + offset(); }
  __device__ uint64_t* full() const { return layout_.barriers(stage_); }

  __device__ void wait_until_empty() const { mbarrier_wait(full() + 1, lap_ ^ 1); }
  __device__ void wait_until_full() const { mbarrier_wait(full(), lap_); }

  __device__ void advance() {
    if (++stage_ < layout_.stages) return;
    stage_ = 0;
    lap_ ^= layout_.is_refilled ? 1 : 0;
  }

  // A whole warp has finished with the stage before this one.
  __device__ void release_previous() const {
    const int previous = (stage_ == 0 ? layout_.stages : stage_) - 1;
    if (threadIdx.x % 32 == 0) mbarrier_arrive(layout_.barriers(previous) + 1);
  }

 private:
  const RingLayout& layout_;
  int stage_ = 0;
  int lap_ = 0;  // modulo 2
};

// A warpgroup's sums, and the main loop's step. The left operand comes through registers from a
// patch, and the right one is a stage of a ring, `depth` deep. Its contiguous axis is `major`.
template <class Tile, int depth, Major major>
class Accumulator {
 public:
  float sums[Tile::blocks][Tile::columns / 2];

  // Starts on the ring's current stage and moves on. `load(fragment, slice, block)` is an ldmatrix.
  // A slice is 16 deep. A batch of them shares one wait for ldmatrix, and is loaded while earlier
  // ones multiply.
  template <class Load>
  __device__ void multiply_stage(Ring& ring, bool is_first, Load load) {
    const uint64_t right = descriptor(shared_address(ring.data()));
#pragma unroll
    for (int batch = 0; batch < batches; ++batch) {
      auto& fragments = fragments_[batch % in_flight];
      wgmma_wait<in_flight - 1>();
      for_each_in(batch,
                  [&](int index, int slice, int block) { load(fragments[index], slice, block); });
      if (batch == in_flight - 1 && !is_first) ring.release_previous();
      wgmma_fence();
      for_each_in(batch, [&](int index, int slice, int block) {
        wgmma_m64k16<major>(sums[block], fragments[index], right + slice * slice_bytes / 16);
      });
      wgmma_commit();
    }
    ring.advance();
  }

  // After this the sums may be read.
  __device__ void finish(const Ring& ring) {
    wgmma_wait<0>(sums);
    ring.release_previous();
  }

 private:
  using Rows = SharedRows<major == Major::k ? depth : Tile::slab_columns>;
  static constexpr int slice_bytes = major == Major::k ? 32 : 16 * Rows::pitch;

  // As many slices are held as leave 32 registers for addresses. With fewer, ptxas serialises every
  // wgmma.
  static constexpr unsigned spare = Tile::multiplier_registers - 32 - sizeof(sums) / sizeof(float);
  static constexpr int slices = depth / 16;
  static constexpr int held_slices =
      std::min<int>(std::bit_floor(spare / (4 * Tile::blocks)), slices);
  static constexpr int batch_slices = std::max(slices / 2, 2);
  static constexpr int batch_fragments = batch_slices * Tile::blocks;
  static constexpr int batches = slices / batch_slices;
  static constexpr int in_flight = held_slices / batch_slices;
  static_assert(in_flight >= 1);

  template <class Visit>
  __device__ static void for_each_in(int batch, Visit visit) {
#pragma unroll
    for (int index = 0; index < batch_fragments; ++index) {
      visit(index, batch * batch_slices + index / Tile::blocks, index % Tile::blocks);
    }
  }

  __device__ static uint64_t descriptor(uint32_t address) {
    return wgmma_descriptor(address, Rows::swizzle, 8 * Rows::pitch, depth * Rows::pitch);
  }

  uint32_t fragments_[in_flight][batch_fragments][4];
};

// Calls `use(plan)` if the problem fits this kind of plan, and says whether it did. Its main ring
// gets at most `stages`.
template <class Plan, class Problem, class Use>
bool try_plan(const Problem& problem, const DeviceInfo& device, int stages, Use use) {
  const std::optional<Plan> plan = Plan::make(problem, device, stages);
  if (plan) use(*plan);
  return plan.has_value();
}

// A variant is made from a Choice, whose `with_plan(problem, device, use)` answers as try_plan
// does. The default one goes by the shape, and these two are for measuring it.
template <template <class> class Plan, class Tile>
struct OneTile {
  static std::string suffix() { return size_of_tile<Tile>() + "x" + std::to_string(Tile::chunk); }

  template <class Problem, class Use>
  static bool with_plan(const Problem& problem, const DeviceInfo& device, Use use) {
    return Plan<Tile>::suits(problem) && try_plan<Plan<Tile>>(problem, device, most_stages, use);
  }
};

// The usual tile, where its ring would be longer than this.
template <class ByShape, int stages>
struct ShortRing {
  static std::string suffix() { return stages_suffix(stages); }

  template <class Problem, class Use>
  static bool with_plan(const Problem& problem, const DeviceInfo& device, Use use) {
    int usual = 0;
    ByShape::with_plan(problem, device, [&](const auto& plan) { usual = plan.stages(); });
    return usual > stages && ByShape::with_plan(problem, device, use, stages);
  }
};

}  // namespace paraph
