// A copy lands at the last moment that the hardware allows: when its own thread waits for it. Until
// then its destination is poison.
#include <fmt/core.h>

#include <array>

#include "tools/emulator/card.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/global_memory.h"
#include "tools/emulator/group_queue.h"
#include "tools/emulator/guarded_memory.h"
#include "tools/emulator/ptx.h"
#include "tools/emulator/scheduler.h"

namespace paraph {

using namespace emulator;

namespace {

struct Copy {
  void* to;
  uint4 bytes;
};

using CopyQueue = GroupQueue<Copy>;

PerBlock<std::array<CopyQueue, max_threads_per_block>> queues;

CopyQueue& own_queue() {
  require_card(80, "cp.async");
  return (*queues)[current->rank];
}

}  // namespace

void cp_async_16(void* shared, const void* global, bool valid) {
  CopyQueue& queue = own_queue();
  check_shared(shared, 16, 16, "cp.async");
  if (valid && reinterpret_cast<uintptr_t>(global) % 16 != 0) {
    fault(cudaErrorMisalignedAddress, fmt::format("misaligned address: cp.async from {}", global));
  }
  if (valid && !is_device_memory(global, 16)) {
    fault(cudaErrorIllegalAddress,
          fmt::format("out-of-bounds access to global memory by cp.async, at {}", global));
  }
  queue.add({shared, valid ? *static_cast<const uint4*>(global) : uint4{}});
  poison(shared, 16);
}

void cp_async_commit() { own_queue().commit(); }

void emulator::wait_for_copies(int pending_groups) {
  own_queue().finish(pending_groups,
                     [](const Copy& copy) { *static_cast<uint4*>(copy.to) = copy.bytes; });
}

}  // namespace paraph
