#pragma once

#include <cstdint>
#include <functional>

namespace paraph::emulator {

// Holds `land` back until a thread waits on the barrier and nothing else keeps the phase open.
void add_transaction(uint64_t* barrier, int bytes, std::function<void()> land);

}  // namespace paraph::emulator
