#include "tools/emulator/graph.h"

#include <algorithm>

#include "tools/emulator/scheduler.h"

using namespace paraph::emulator;

cudaGraphNode_t CUgraph_st::add(Work work, std::span<const cudaGraphNode_t> dependencies) {
  CUgraphNode_st node{std::move(work), nodes.size()};
  for (const CUgraphNode_st* earlier : dependencies) node.waits_for.push_back(earlier->place);
  return nodes.emplace_back(std::make_shared<CUgraphNode_st>(std::move(node))).get();
}

bool CUgraph_st::ends_in(std::span<const cudaGraphNode_t> last) const {
  std::vector<bool> is_awaited(nodes.size());
  for (const CUgraphNode_st* node : last) is_awaited[node->place] = true;
  for (const auto& node : nodes) {
    for (const size_t earlier : node->waits_for) is_awaited[earlier] = true;
  }
  return std::find(is_awaited.begin(), is_awaited.end(), false) == is_awaited.end();
}

// Nodes are asked for at random, and each runs after only what it waits for. A late node thus
// overtakes all that it has no path from, where a draw among the ready ones would keep nearly to
// the order of capture.
cudaError_t CUgraph_st::run() const {
  std::vector<size_t> wanted;  // a stack
  for (size_t place = 0; place < nodes.size(); ++place) {
    wanted.push_back(place);
    std::swap(wanted.back(), wanted[draw_below(static_cast<int>(wanted.size()))]);
  }
  std::vector<bool> has_run(nodes.size());
  while (!wanted.empty()) {
    const CUgraphNode_st& node = *nodes[wanted.back()];
    std::vector<size_t> missing = node.waits_for;
    std::erase_if(missing, [&](size_t earlier) { return has_run[earlier]; });
    if (!missing.empty()) {
      wanted.push_back(missing[draw_below(static_cast<int>(missing.size()))]);
      continue;
    }
    wanted.pop_back();
    if (has_run[node.place]) continue;
    has_run[node.place] = true;
    if (const cudaError_t status = node.work()) return status;
  }
  return cudaSuccess;
}
