#include "engine/plan.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "engine/arena.h"
#include "engine/branches.h"
#include "engine/kernel_call.h"

namespace paraph {
namespace {

using Nodes = std::map<uint64_t, KernelNode*>;  // by number, which is the order to run in

void collect(const Storage& storage, Nodes& nodes) {
  KernelNode* node = storage.producer.get();
  if (node == nullptr || !nodes.emplace(node->number, node).second) return;
  for (const KernelNode::Input& input : node->inputs) collect(input.storage, nodes);
}

// The buffers that kernels write, and for how long each is needed.
class Buffers {
 public:
  Buffers(const Nodes& nodes, const Tensors& outputs, bool in_branches) {
    int time = 0;
    for (const auto& [number, node] : nodes) {
      time_of_[node] = time;
      for (const KernelNode::Input& input : node->inputs) need(input.storage, time);
      for (int output = 0; output < std::ssize(node->outputs); ++output) {
        if (!node->outputs[output].only_if_read) need(node, output, time);
      }
      ++time;
    }
    for (const Tensor& output : outputs) need(output.storage(), time);
    for (const auto& [number, node] : nodes) replace_spent_inputs(node);
    if (in_branches) set_small_buffers_apart(lifetimes_);
    layout_ = lay_out_arena(lifetimes_);
  }

  size_t bytes() const { return layout_.bytes; }

  // Null for an output that nothing needs.
  std::byte* address(const Buffer& arena, const KernelNode* node, int output) const {
    const auto found = index_of_.find({node, output});
    return found == index_of_.end() ? nullptr : arena.data() + layout_.offsets[found->second];
  }

  std::byte* address(const Buffer& arena, const Storage& storage) const {
    return storage.memory ? storage.memory->data()
                          : address(arena, storage.producer.get(), storage.output);
  }

 private:
  void need(const Storage& storage, int time) {
    if (storage.producer) need(storage.producer.get(), storage.output, time);
  }

  void need(const KernelNode* node, int output, int time) {
    const auto [entry, is_new] = index_of_.try_emplace({node, output}, lifetimes_.size());
    if (is_new) lifetimes_.push_back({node->outputs[output].bytes, time_of_.at(node), time});
    lifetimes_[entry->second].last = time;
  }

  // An output that takes an input's place lengthens that buffer's life, and needs none of its own.
  void replace_spent_inputs(const KernelNode* node) {
    for (int output = 0; output < std::ssize(node->outputs); ++output) {
      const Storage& input = node->outputs[output].may_replace;
      if (!input.producer) continue;
      const size_t spent = index_of_.at({input.producer.get(), input.output});
      if (lifetimes_[spent].last > time_of_.at(node)) continue;
      Lifetime& own = lifetimes_[std::exchange(index_of_.at({node, output}), spent)];
      lifetimes_[spent].last = own.last;
      own.bytes = 0;
    }
  }

  std::map<const KernelNode*, int> time_of_;
  std::map<std::pair<const KernelNode*, int>, size_t> index_of_;
  std::vector<Lifetime> lifetimes_;
  ArenaLayout layout_;
};

}  // namespace

Plan::Plan(Tensors outputs, const VariantChoice& variants, bool in_branches)
    : outputs_(std::move(outputs)),
      in_branches_(in_branches && outputs_.at(0).device().info().is_cuda) {
  Device& device = outputs_.at(0).device();
  Nodes nodes;
  for (const Tensor& output : outputs_) collect(output.storage(), nodes);

  const Buffers buffers(nodes, outputs_, in_branches_);
  arena_bytes_ = buffers.bytes();
  arena_ = Buffer(device, arena_bytes_);
  for (const Tensor& output : outputs_) {
    output_addresses_.push_back(buffers.address(arena_, output.storage()));
  }

  for (const auto& [number, node] : nodes) {
    std::vector<Access> operands;
    for (const auto& input : node->inputs) {
      std::byte* address = buffers.address(arena_, input.storage);
      input.set(address);
      operands.push_back({address, input.bytes, input.dtype, true, input.is_updated});
    }
    for (int index = 0; index < std::ssize(node->outputs); ++index) {
      const KernelNode::Output& output = node->outputs[index];
      std::byte* address = buffers.address(arena_, node, index);
      output.set(address);
      if (address != nullptr)
        operands.push_back({address, output.bytes, output.dtype, false, true});
    }
    const std::vector<Launch> candidates = node->bind();
    launches_.push_back({node->layer, variants.choose(candidates), candidates, operands});
  }
  place_workspaces();
}

// In one line all launches share the same scratch. In branches, neighbours get their own.
void Plan::place_workspaces() {
  std::vector<Lifetime> lifetimes;
  lifetimes.reserve(launches_.size());
  for (int time = 0; time < std::ssize(launches_); ++time) {
    lifetimes.push_back({launches_[time].launch.workspace_bytes, time, time + int{in_branches_}});
  }
  if (in_branches_) set_small_buffers_apart(lifetimes);
  const ArenaLayout layout = lay_out_arena(lifetimes);
  workspace_bytes_ = layout.bytes;
  workspace_ = Buffer(device(), workspace_bytes_);
  for (size_t at = 0; at < launches_.size(); ++at) {
    launches_[at].workspace = workspace_.data() + layout.offsets[at];
  }
}

void Plan::run(const PlannedLaunch& planned) { planned.launch.run({device(), planned.workspace}); }

void Plan::run_one_by_one() {
  for (const PlannedLaunch& planned : launches_) run(planned);
}

void Plan::run() {
  if (!replay_) {
    // The recording outlives a move of this plan, so it must not hold `this`.
    replay_ =
        device().record([&on = device(), launches = std::span(launches_), forks = in_branches_] {
          if (forks) return enqueue_in_branches(on, launches);
          for (const PlannedLaunch& planned : launches) planned.launch.run({on, planned.workspace});
        });
  }
  replay_();
}

std::vector<std::byte> Plan::read_bytes(size_t output) const {
  std::vector<std::byte> bytes(outputs_.at(output).bytes());
  outputs_[output].device().download(bytes.data(), output_addresses_[output], bytes.size());
  return bytes;
}

std::string Plan::listing() const {
  std::string text;
  for (const PlannedLaunch& planned : launches_) {
    const Launch& launch = planned.launch;
    text += fmt::format("{:<24}{:<30}{}\n", planned.layer, launch.kernel, launch.variant);
  }
  return text;
}

}  // namespace paraph
