// A load's destination is poison until a thread waits on its mbarrier. A store reads shared memory
// only when its thread waits for it.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "tools/emulator/async_proxy.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/global_memory.h"
#include "tools/emulator/group_queue.h"
#include "tools/emulator/guarded_memory.h"
#include "tools/emulator/mbarrier.h"
#include "tools/emulator/ptx_sm90.h"
#include "tools/emulator/scheduler.h"
#include "tools/emulator/shared_memory.h"
#include "tools/emulator/tensor_map.h"

namespace paraph {

using namespace emulator;

namespace {

// A box is a list of rows along the contiguous axis, which lie back to back in shared memory.
struct BoxCopy {
  TensorLayout tensor;
  uint32_t shared;
  Coordinates origin;

  int bytes() const { return tensor.box_rows() * tensor.box_row_bytes(); }

  void step_to_next_row(Coordinates& at) const {
    int axis = 1;
    for (; axis < 3 && ++at[axis] == origin[axis] + tensor.box[axis]; ++axis) {
      at[axis] = origin[axis];
    }
    if (axis == 3) ++at[3];
  }

  // Calls `visit(shared, global, bytes)` for each chunk; `bytes` of it are inside the tensor.
  template <class Visit>
  void for_each_chunk(Visit visit) const {
    Coordinates at = origin;
    for (int row = 0; row < tensor.box_rows(); ++row, step_to_next_row(at)) {
      bool is_inside = true;
      int64_t row_offset = 0;
      for (int axis = 1; axis < 4; ++axis) {
        is_inside &= at[axis] >= 0 && at[axis] < tensor.sizes[axis];
        row_offset += at[axis] * tensor.stride_bytes[axis];
      }
      for (int done = 0; done < tensor.box_row_bytes(); done += chunk_bytes) {
        const int64_t offset = int64_t{at[0]} * tensor.element_bytes() + done;
        const int64_t left = tensor.sizes[0] * tensor.element_bytes() - offset;
        const int64_t inside =
            is_inside && offset >= 0 ? std::clamp<int64_t>(left, 0, chunk_bytes) : 0;
        std::byte* global = inside > 0 ? tensor.data + row_offset + offset : tensor.data;
        if (inside > 0 && !is_device_memory(global, inside)) {
          fault(cudaErrorIllegalAddress,
                "out-of-bounds access to global memory: a tensor map outgrows its allocation");
        }
        visit(swizzled(tensor.swizzle, shared + row * tensor.box_row_bytes() + done), global,
              inside);
      }
    }
  }
};

BoxCopy start_copy(const CUtensorMap& map, const void* shared, int rank, Coordinates origin) {
  start_async_operation("a TMA copy");
  const BoxCopy copy{decode(map), to_shared_address(shared), origin};
  if (copy.tensor.rank != rank) {
    fault(cudaErrorIllegalInstruction, "a TMA copy differs from its tensor map in rank");
  }
  check_shared(shared, copy.bytes(), 128, "a TMA copy");
  if (origin[0] * copy.tensor.element_bytes() % chunk_bytes != 0) {
    fault(cudaErrorMisalignedAddress,
          fmt::format("misaligned address: a TMA box starts at element {} of a row", origin[0]));
  }
  return copy;
}

void load(const BoxCopy& copy, uint64_t* barrier) {
  std::byte unknown[chunk_bytes];
  poison(unknown, chunk_bytes);
  for (int done = 0; done < copy.bytes(); done += chunk_bytes) {
    write_async(swizzled(copy.tensor.swizzle, copy.shared + done), unknown);
  }
  add_transaction(barrier, copy.bytes(), [copy] {
    copy.for_each_chunk([](uint32_t shared, const std::byte* global, size_t bytes) {
      std::byte chunk[chunk_bytes] = {};
      std::memcpy(chunk, global, bytes);
      write_async(shared, chunk);
    });
  });
}

struct Stores {
  std::array<GroupQueue<BoxCopy>, max_threads_per_block> by_thread;

  void check_at_exit() const {
    for (const auto& queue : by_thread) {
      if (queue.empty()) continue;
      fault(cudaErrorLaunchFailure, "the block exits with a TMA store that nobody waited for");
    }
  }
};

PerBlock<Stores> stores;

}  // namespace

void emulator::load_tile(void* shared, const CUtensorMap& map, uint64_t* barrier, int rank,
                         Coordinates at) {
  load(start_copy(map, shared, rank, at), barrier);
}

void emulator::store_tile(const CUtensorMap& map, const void* shared, int rank, Coordinates at) {
  if (*std::min_element(at.begin(), at.end()) < 0) {
    fault(cudaErrorIllegalInstruction, "a TMA store at a negative coordinate");
  }
  stores->by_thread[current->rank].add(start_copy(map, shared, rank, at));
}

void tma_store_commit() { stores->by_thread[current->rank].commit(); }

void emulator::wait_for_stores(int pending_groups) {
  stores->by_thread[current->rank].finish(pending_groups, [](const BoxCopy& copy) {
    let_others_run();
    copy.for_each_chunk([](uint32_t shared, std::byte* global, size_t bytes) {
      if (bytes > 0) std::memcpy(global, read_async(shared, "a TMA store"), bytes);
    });
  });
}

}  // namespace paraph
