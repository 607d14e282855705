#include "tools/emulator/card.h"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "kernels/errors.h"
#include "tools/emulator/fault.h"

namespace paraph::emulator {
namespace {

// Paraph refuses the first.
constexpr Card cards[] = {
    {70, 96 << 10}, {75, 64 << 10}, {80, 163 << 10}, {86, 99 << 10}, {90, 227 << 10}};

Card chosen_card() {
  const char* setting = std::getenv("PARAPH_EMULATED_SM");
  const std::string name = setting != nullptr ? setting : "90";
  for (const Card& candidate : cards) {
    if (name == std::to_string(candidate.compute_capability)) return candidate;
  }
  throw InputError(fmt::format("PARAPH_EMULATED_SM: '{}' is not 70, 75, 80, 86 or 90", name));
}

}  // namespace

Card& card() {
  static Card chosen = chosen_card();
  return chosen;
}

void require_card(int compute_capability, const char* instruction) {
  if (card().compute_capability < compute_capability) {
    fault(cudaErrorIllegalInstruction,
          fmt::format("{} needs sm_{}, and this card is sm_{}", instruction, compute_capability,
                      card().compute_capability));
  }
}

}  // namespace paraph::emulator

using namespace paraph::emulator;

cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* index) {
  *index = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int index) {
  return index == 0 ? cudaSuccess : report(cudaErrorInvalidDevice, "the emulator has one device");
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int index) {
  *properties = {.totalGlobalMem = memory_bytes,
                 .sharedMemPerBlockOptin = card().shared_bytes_per_block,
                 .major = card().compute_capability / 10,
                 .minor = card().compute_capability % 10,
                 .multiProcessorCount = multiprocessors};
  std::snprintf(properties->name, sizeof(properties->name), "emulated sm_%d",
                card().compute_capability);
  return cudaSetDevice(index);
}
