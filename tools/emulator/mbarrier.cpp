#include "tools/emulator/mbarrier.h"

#include <fmt/core.h>

#include <list>
#include <map>

#include "tools/emulator/card.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/ptx_sm90.h"
#include "tools/emulator/scheduler.h"
#include "tools/emulator/shared_memory.h"

namespace paraph {

using namespace emulator;

namespace {

constexpr int count_limit = 1 << 20;
// What the barrier's own eight bytes hold, so that a tile laid over them is noticed.
constexpr uint64_t initialised = 0xffeeffddffccffbb;

struct Transaction {
  int bytes;
  std::function<void()> land;
};

struct Mbarrier {
  int arrivals_per_phase;
  int missing_arrivals;
  int missing_bytes = 0;
  int parity = 0;
  std::list<Transaction> in_flight;
  std::vector<Thread*> waiting;

  void end_phase_if_complete() {
    if (missing_arrivals > 0 || missing_bytes != 0) return;
    parity ^= 1;
    missing_arrivals = arrivals_per_phase;
  }

  void land_one() {
    in_flight.front().land();
    missing_bytes -= in_flight.front().bytes;
    in_flight.pop_front();
    end_phase_if_complete();
  }
};

struct Mbarriers {
  std::map<const uint64_t*, Mbarrier> by_address;

  void check_at_exit() const {
    for (const auto& [address, barrier] : by_address) {
      if (barrier.in_flight.empty()) continue;
      fault(cudaErrorLaunchFailure, "the block exits with a TMA load that nobody waited for");
    }
  }
};

PerBlock<Mbarriers> barriers;

Mbarrier& find(const uint64_t* address) {
  const auto found = barriers->by_address.find(address);
  if (found == barriers->by_address.end() || *address != initialised) {
    fault(cudaErrorLaunchFailure, "an mbarrier is not initialised, or has been overwritten");
  }
  return found->second;
}

}  // namespace

void mbarrier_init(uint64_t* barrier, int arrivals) {
  require_card(90, "mbarrier.init");
  check_shared(barrier, 8, 8, "mbarrier.init");
  if (arrivals < 1 || arrivals >= count_limit) {
    fault(cudaErrorIllegalInstruction, fmt::format("an mbarrier for {} arrivals", arrivals));
  }
  *barrier = initialised;
  barriers->by_address[barrier] = {arrivals, arrivals};
}

void mbarrier_arrive(uint64_t* barrier) { mbarrier_arrive_expect_tx(barrier, 0); }

void mbarrier_arrive_expect_tx(uint64_t* barrier, int bytes) {
  Mbarrier& state = find(barrier);
  state.missing_bytes += bytes;
  if (state.missing_arrivals == 0 || bytes < 0 || state.missing_bytes >= count_limit) {
    fault(cudaErrorLaunchFailure, "an mbarrier gets more arrivals or bytes than a phase can hold");
  }
  if (--state.missing_arrivals > 0) return;
  state.end_phase_if_complete();
  wake_all(state.waiting);
}

void mbarrier_wait(uint64_t* barrier, int parity) {
  Mbarrier& state = find(barrier);
  if (parity != 0 && parity != 1) {
    fault(cudaErrorIllegalInstruction, fmt::format("an mbarrier wait for parity {}", parity));
  }
  while (state.parity == parity) {
    if (state.missing_arrivals == 0 && !state.in_flight.empty()) {
      state.land_one();
    } else {
      state.waiting.push_back(current);
      suspend(state.missing_arrivals > 0 ? "an mbarrier that lacks arrivals"
                                         : "an mbarrier that expects other bytes than were loaded");
    }
  }
}

void emulator::add_transaction(uint64_t* barrier, int bytes, std::function<void()> land) {
  Mbarrier& state = find(barrier);
  state.in_flight.push_back({bytes, std::move(land)});
  wake_all(state.waiting);
}

}  // namespace paraph
