// Starting a wgmma only notes it down. It reads shared memory and writes the sums when a thread
// first waits for it, once all 128 threads of the warpgroup have started it.
#include <cstring>
#include <map>

#include "kernels/device/bf16.h"
#include "tools/emulator/async_proxy.h"
#include "tools/emulator/card.h"
#include "tools/emulator/fault.h"
#include "tools/emulator/group_queue.h"
#include "tools/emulator/ptx_sm90.h"
#include "tools/emulator/scheduler.h"

namespace paraph {

using namespace emulator;

namespace {

constexpr int warpgroup_size = 128;
constexpr int depth = 16;

// Widens `count` by 16 values into out[k][index].
template <int capacity>
void read_operand(uint64_t descriptor, Major major, int count, float (&out)[depth][capacity]) {
  const auto field = [&](int bit) -> uint32_t { return (descriptor >> bit & 0x3fff) << 4; };
  const uint32_t start = field(0);
  const uint32_t leading = field(16);
  const uint32_t stride = field(32);
  const auto swizzle = static_cast<Swizzle>((4 - (descriptor >> 62)) % 4);
  if ((descriptor >> 46 & 0xffff) != 0) {
    fault(cudaErrorIllegalInstruction, "a wgmma descriptor with a base offset is not emulated");
  }
  const int pitch = row_bytes(swizzle);
  const int chunks_per_row = pitch / chunk_bytes;
  // The operand is a grid of 8x8 blocks, whose rows are chunks.
  for (int block = 0; block < count / 8; ++block) {
    for (int half = 0; half < 2; ++half) {
      uint32_t offset = block * stride + half * (swizzle == Swizzle::none ? leading : chunk_bytes);
      if (major == Major::mn && swizzle != Swizzle::none) {
        offset =
            block / chunks_per_row * leading + block % chunks_per_row * chunk_bytes + half * stride;
      }
      for (int row = 0; row < 8; ++row) {
        bf16 chunk[8];
        std::memcpy(chunk, read_async(swizzled(swizzle, start + offset + row * pitch), "wgmma"),
                    chunk_bytes);
        for (int column = 0; column < 8; ++column) {
          (major == Major::k ? out[8 * half + column][8 * block + row]
                             : out[8 * half + row][8 * block + column]) = chunk[column];
        }
      }
    }
  }
}

struct Multiply {
  Wgmma wgmma;
  int started_by = 0;
  std::array<float*, warpgroup_size> sums;
  std::array<const uint32_t*, warpgroup_size> fragments;

  void execute() const {
    static float a[depth][64];
    static float b[depth][256];
    if (fragments[0] != nullptr) {
      read_fragments(a);
    } else {
      read_operand(wgmma.a, wgmma.a_major, 64, a);
    }
    read_operand(wgmma.b, wgmma.b_major, wgmma.n, b);
    for (int row = 0; row < 64; ++row) {
      for (int first = 0; first < wgmma.n; first += 32) {
        float products[32] = {};
        for (int k = 0; k < depth; ++k) {
#pragma GCC unroll 32
          for (int column = 0; column < 32; ++column)
            products[column] += a[k][row] * b[k][first + column];
        }
        add_to_row(row, first, products);
      }
    }
  }

  // Registers too are read this late, so a kernel that reuses them early gets wrong sums.
  void read_fragments(float (&a)[depth][64]) const {
    for (int thread = 0; thread < warpgroup_size; ++thread) {
      bf16 values[8];
      std::memcpy(values, fragments[thread], sizeof(values));
      for (int index = 0; index < 8; ++index) {
        const int row = thread / 32 * 16 + thread % 32 / 4 + index / 2 % 2 * 8;
        a[index / 4 * 8 + thread % 4 * 2 + index % 2][row] = values[index];
      }
    }
  }

  // Four threads share a row, two columns in each eight apiece.
  void add_to_row(int row, int first, const float (&products)[32]) const {
    for (int member = 0; member < 4; ++member) {
      float* own = sums[row / 16 * 32 + row % 8 * 4 + member] + first / 2 + row / 8 % 2 * 2;
#pragma GCC unroll 8
      for (int index = 0; index < 8; ++index) {
        float& sum = own[index / 2 * 4 + index % 2];
        sum = (wgmma.accumulate ? sum : 0) + products[index / 2 * 8 + 2 * member + index % 2];
      }
    }
  }
};

struct Member {
  GroupQueue<int> unfinished;  // their numbers in the warpgroup's sequence
  int started = 0;
  bool has_fenced = false;
};

struct Warpgroup {
  std::map<int, Multiply> in_flight;
  std::array<Member, warpgroup_size> members;
  std::vector<Thread*> waiting;
  int registers = 0;  // for each thread, once setmaxnreg has run
  bool is_finishing = false;

  void finish_through(int last) {
    is_finishing = true;
    let_others_run();
    while (in_flight.contains(last)) {
      in_flight.begin()->second.execute();
      in_flight.erase(in_flight.begin());
    }
    is_finishing = false;
    wake_all(waiting);
  }
};

struct Warpgroups {
  std::array<Warpgroup, max_threads_per_block / warpgroup_size> all;

  void check_at_exit() const {
    // The most that the compiler can have given each thread at the launch.
    const int initial = 65536 / block_size() / 8 * 8;
    int borrowed = 0;
    for (const Warpgroup& group : all) {
      if (!group.in_flight.empty()) {
        fault(cudaErrorLaunchFailure, "the block exits with a wgmma that nobody waited for");
      }
      if (group.registers > 0) borrowed += group.registers - initial;
    }
    if (borrowed > 0) {
      fault(cudaErrorLaunchFailure, "deadlock: setmaxnreg takes more registers than are given up");
    }
  }
};

PerBlock<Warpgroups> warpgroups;

Warpgroup& own_warpgroup() { return warpgroups->all[current->rank / warpgroup_size]; }
Member& own_member() { return own_warpgroup().members[current->rank % warpgroup_size]; }

}  // namespace

void emulator::fence_wgmma() {
  require_card(90, "wgmma");
  own_member().has_fenced = true;
}

void emulator::start_wgmma(const Wgmma& wgmma, float* sum, const uint32_t* fragment) {
  start_async_operation("wgmma");
  Warpgroup& group = own_warpgroup();
  Member& member = own_member();
  if (!member.has_fenced) fault(cudaErrorLaunchFailure, "a wgmma with no wgmma.fence before it");
  Multiply& multiply = group.in_flight[member.started];
  if (multiply.started_by == 0) multiply.wgmma = wgmma;
  if (multiply.wgmma != wgmma) {
    fault(cudaErrorLaunchFailure, "the threads of a warpgroup start different wgmmas");
  }
  multiply.sums[current->rank % warpgroup_size] = sum;
  multiply.fragments[current->rank % warpgroup_size] = fragment;
  member.unfinished.add(member.started++);
  if (++multiply.started_by == warpgroup_size) wake_all(group.waiting);
}

void wgmma_commit() { own_member().unfinished.commit(); }

void emulator::wait_for_wgmma(int pending_groups) {
  Warpgroup& group = own_warpgroup();
  int last = -1;
  own_member().unfinished.finish(pending_groups, [&](int number) { last = number; });
  while (group.in_flight.contains(last)) {
    if (group.in_flight[last].started_by == warpgroup_size && !group.is_finishing) {
      group.finish_through(last);
    } else {
      group.waiting.push_back(current);
      suspend("a wgmma that part of its warpgroup has not started");
    }
  }
}

void emulator::set_register_limit(int registers) {
  require_card(90, "setmaxnreg");
  own_warpgroup().registers = registers;
}

}  // namespace paraph
