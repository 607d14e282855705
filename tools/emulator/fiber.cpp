#include "tools/emulator/fiber.h"

#include "tools/emulator/sanitizer.h"

namespace paraph::emulator {
namespace {

using boost::context::detail::transfer_t;

constexpr size_t stack_size = 256 << 10;

Fiber* destination = nullptr;

// Stacks whose tops were all a whole number of pages apart would share a few cache sets.
size_t next_stagger() {
  static size_t count = 0;
  return count++ * 11 % 64 * 64;
}

}  // namespace

Fiber::Fiber(void (*entry)()) : entry_(entry), stack_(std::in_place, stack_size, 16) {
  stack_bottom_ = stack_->data();
  stack_bytes_ = stack_size - next_stagger();
  context_ =
      boost::context::detail::make_fcontext(stack_->data() + stack_bytes_, stack_bytes_, start);
}

void Fiber::switch_to(Fiber& next) {
  destination = &next;
#ifdef PARAPH_UNDER_ASAN
  __sanitizer_start_switch_fiber(&fake_stack_, next.stack_bottom_, next.stack_bytes_);
#endif
  arrive(boost::context::detail::jump_fcontext(next.context_, this));
}

void Fiber::start(transfer_t transfer) { destination->arrive(transfer).entry_(); }

Fiber& Fiber::arrive(transfer_t transfer) {
  Fiber& previous = *static_cast<Fiber*>(transfer.data);
  previous.context_ = transfer.fctx;
#ifdef PARAPH_UNDER_ASAN
  __sanitizer_finish_switch_fiber(fake_stack_, &previous.stack_bottom_, &previous.stack_bytes_);
#endif
  return *this;
}

}  // namespace paraph::emulator
