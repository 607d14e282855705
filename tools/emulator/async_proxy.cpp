#include "tools/emulator/async_proxy.h"

#include <fmt/core.h>

#include <cstring>

#include "tools/emulator/card.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/ptx_sm90.h"
#include "tools/emulator/scheduler.h"
#include "tools/emulator/shared_memory.h"

namespace paraph {

using namespace emulator;

namespace {

struct AsyncView {
  std::vector<std::byte> bytes = std::vector<std::byte>(shared_memory_bytes(), std::byte{0xff});
  // A copy for each thread's fence would be slow, so it is put off until the next operation starts.
  bool has_new_fence = false;

  std::byte* at(const std::byte* shared) { return bytes.data() + (shared - shared_memory_base()); }
};

PerBlock<AsyncView> view;

}  // namespace

void fence_proxy_async() {
  require_card(90, "fence.proxy.async");
  view->has_new_fence = true;
}

void emulator::start_async_operation(const char* instruction) {
  require_card(90, instruction);
  if (!view->has_new_fence) return;
  view->bytes.assign(shared_memory_base(), shared_memory_base() + shared_memory_bytes());
  view->has_new_fence = false;
}

const std::byte* emulator::read_async(uint32_t address, const char* instruction) {
  const std::byte* shared = from_shared_address(address);
  check_shared(shared, chunk_bytes, chunk_bytes, instruction);
  if (std::memcmp(shared, view->at(shared), chunk_bytes) != 0) {
    fault(cudaErrorLaunchFailure,
          fmt::format("{} reads byte {} of shared memory, which was written with no "
                      "fence.proxy.async before it started, or before it was waited for",
                      instruction, shared - shared_memory_base()));
  }
  return shared;
}

void emulator::write_async(uint32_t address, const std::byte* chunk) {
  std::byte* shared = from_shared_address(address);
  check_shared(shared, chunk_bytes, chunk_bytes, "a TMA load");
  std::memcpy(shared, chunk, chunk_bytes);
  std::memcpy(view->at(shared), chunk, chunk_bytes);
}

}  // namespace paraph
