#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <span>
#include <vector>

#include "tools/emulator/stream.h"

struct CUgraphNode_st {
  paraph::emulator::Work work;
  size_t place;
  std::vector<size_t> waits_for;
};

struct CUgraph_st {
  cudaGraphNode_t add(paraph::emulator::Work work, std::span<const cudaGraphNode_t> dependencies);
  // Whether every node is one of these, or has another that waits for it.
  bool ends_in(std::span<const cudaGraphNode_t> last) const;
  // In a shuffled order that the edges allow, and another one each time.
  cudaError_t run() const;

  std::vector<std::shared_ptr<CUgraphNode_st>> nodes;
};
