#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>
#include <optional>

#include "tools/emulator/guarded_memory.h"

namespace paraph::emulator {

// A stack and a place to resume. It uses Boost.Context's bare switch, because a fiber that faults
// is dropped as it stands, and boost::context::fiber would unwind it.
class Fiber {
 public:
  // Stands for the host thread that switches away from it.
  Fiber() = default;
  // `entry` starts at the first switch to this fiber, and must never return.
  explicit Fiber(void (*entry)());

  // Returns when something switches back to this fiber, which must be the running one.
  void switch_to(Fiber& next);

 private:
  static void start(boost::context::detail::transfer_t transfer);
  Fiber& arrive(boost::context::detail::transfer_t transfer);

  boost::context::detail::fcontext_t context_ = nullptr;
  void (*entry_)() = nullptr;
  std::optional<GuardedMemory> stack_;
  // What ASan must be told at each switch.
  const void* stack_bottom_ = nullptr;
  size_t stack_bytes_ = 0;
  void* fake_stack_ = nullptr;
};

}  // namespace paraph::emulator
