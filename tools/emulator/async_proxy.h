// TMA and wgmma reach shared memory by their own path, which sees ordinary writes only after a
// fence.proxy.async. The emulator keeps a copy of shared memory as that path sees it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace paraph::emulator {

constexpr int chunk_bytes = 16;

// Every TMA copy and wgmma calls this when it starts.
void start_async_operation(const char* instruction);

// One chunk at a shared_address(). Reading faults where the two paths disagree.
const std::byte* read_async(uint32_t address, const char* instruction);
void write_async(uint32_t address, const std::byte* chunk);

}  // namespace paraph::emulator
