// A capturing stream keeps a set of nodes, which the next launch will depend on and then replace.
// Setting it before each task gives any graph from one stream, so kernels and cuBLAS need not know.
#include <cuda_runtime_api.h>

#include <set>

#include "kernels/device/branches.h"
#include "kernels/device/launch.cuh"

namespace paraph {
namespace {

using Nodes = std::set<cudaGraphNode_t>;

// CUDA 13 gave both calls an argument for the kinds of edges.
Nodes last_nodes(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* nodes = nullptr;
  size_t count = 0;
#if CUDART_VERSION >= 13000
  check_cuda(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, nullptr, &count));
#else
  check_cuda(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &count));
#endif
  return {nodes, nodes + count};
}

void continue_from(cudaStream_t stream, const Nodes& nodes) {
  std::vector<cudaGraphNode_t> list(nodes.begin(), nodes.end());
  constexpr unsigned replace = cudaStreamSetCaptureDependencies;
#if CUDART_VERSION >= 13000
  check_cuda(
      cudaStreamUpdateCaptureDependencies(stream, list.data(), nullptr, list.size(), replace));
#else
  check_cuda(cudaStreamUpdateCaptureDependencies(stream, list.data(), list.size(), replace));
#endif
}

}  // namespace

void enqueue_in_branches(Device& device, std::span<const Task> tasks) {
  auto* const stream = static_cast<cudaStream_t>(device.stream());
  const Nodes start = last_nodes(stream);
  std::vector<Nodes> ends;
  Nodes loose_ends = start;
  for (const Task& task : tasks) {
    Nodes before = task.waits_for.empty() ? start : Nodes{};
    for (const size_t at : task.waits_for) before.insert(ends.at(at).begin(), ends.at(at).end());
    continue_from(stream, before);
    task.work();
    ends.push_back(last_nodes(stream));
    for (auto* const node : before) loose_ends.erase(node);
    loose_ends.insert(ends.back().begin(), ends.back().end());
  }
  continue_from(stream, loose_ends);
}

}  // namespace paraph
