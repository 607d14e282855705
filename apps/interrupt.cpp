#include "apps/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace paraph {
namespace {

constexpr int64_t never = -1;
std::atomic<int64_t> interrupted_at = never;  // in milliseconds

// One event often brings a signal twice: `timeout` sends it to the process and then to its group.
void on_interrupt(int signal) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  int64_t first = never;
  if (interrupted_at.compare_exchange_strong(first, now)) return;
  if ((signal == SIGINT || signal == SIGTERM) && now - first >= 1000) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, on_interrupt);
  // Under `nohup`, or a parent that ignores these, the work goes on.
  for (const int signal : {SIGHUP, SIGPIPE}) {
    if (std::signal(signal, SIG_IGN) != SIG_IGN) std::signal(signal, on_interrupt);
  }
}

bool was_interrupted() { return interrupted_at != never; }

}  // namespace paraph
