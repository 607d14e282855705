#include <set>

#include "kernels/device/branches.h"
#include "tests/emulator/expect_fault.cuh"

namespace paraph {
namespace {

using testing::ElementsAre;

__global__ void append_digit(int* number, int digit) { *number = *number * 10 + digit; }

// The orders in which tasks 1, 2, ... run over many replays, followed by a 9 from after the join.
std::set<int> orders_of(const std::vector<std::vector<size_t>>& waits) {
  Device& device = cuda_device();
  const DeviceArray<int> number(1);
  const auto append = [&](int digit) {
    return [&, digit] { launch({device}, append_digit, {1, 1}, number.data(), digit); };
  };
  std::vector<Task> tasks;
  tasks.reserve(waits.size());
  for (const auto& earlier : waits) tasks.push_back({append(std::ssize(tasks) + 1), earlier});
  const Device::Work replay = device.record([&] {
    device.fill(number.data(), 0, sizeof(int));
    enqueue_in_branches(device, tasks);
    append(9)();
  });
  std::set<int> orders;
  for (int round = 0; round < 200; ++round) {
    replay();
    orders.insert(number.read()[0]);
  }
  return orders;
}

TEST_F(Emulator, AGraphRunsInEveryOrderThatItsEdgesAllow) {
  EXPECT_THAT(orders_of({{}, {0}, {1}}), ElementsAre(1239));
  EXPECT_THAT(orders_of({{}, {0}, {0}, {1, 2}}), ElementsAre(12349, 13249));
  // The same with an edge missing.
  EXPECT_THAT(orders_of({{}, {0}, {0}, {1}}), ElementsAre(12349, 12439, 13249));
  EXPECT_THAT(orders_of({{}, {}}), ElementsAre(129, 219));
}

TEST_F(Emulator, BranchesNeedACapture) {
  const std::vector<Task> tasks{{[] {}}};
  EXPECT_THAT(error_of([&] { enqueue_in_branches(cuda_device(), tasks); }),
              HasSubstr("not capturing"));
}

}  // namespace
}  // namespace paraph
