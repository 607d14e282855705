#pragma once

#include <string>
#include <vector>

#include "engine/tensor.h"
#include "kernels/variant.h"

namespace paraph {

// Memory that a launch touches.
struct Access {
  std::byte* address;
  size_t bytes;
  DType dtype;
  bool is_read;
  bool is_written;

  bool overlaps(const Access& other) const {
    return std::less{}(address, other.address + other.bytes) &&
           std::less{}(other.address, address + bytes);
  }
};

struct PlannedLaunch {
  std::string layer;
  Launch launch;
  std::vector<Launch> candidates;  // every variant that could take its place, best first
  std::vector<Access> operands;
  std::byte* workspace = nullptr;
};

// Everything that some tensors need, as a flat list of launches on one arena. Running it allocates
// nothing and never waits for the device; it reads the leaves as they are at that moment.
class Plan {
 public:
  // `in_branches` lets a GPU overlap independent launches; see branches.h.
  explicit Plan(Tensors outputs, const VariantChoice& variants = {}, bool in_branches = false);

  // On CUDA, the replay of one graph.
  void run();
  void run_one_by_one();
  void run(const PlannedLaunch& planned);

  // An output of the last run, by its place in the constructor's list.
  std::vector<std::byte> read_bytes(size_t output) const;
  template <class Real = float>
  std::vector<Real> read(size_t output) const {
    return decode<Real>(read_bytes(output), outputs_.at(output).dtype());
  }

  const std::vector<PlannedLaunch>& launches() const { return launches_; }
  Device& device() const { return outputs_[0].device(); }
  size_t arena_bytes() const { return arena_bytes_; }
  size_t workspace_bytes() const { return workspace_bytes_; }
  // One line a launch: layer, kernel, variant.
  std::string listing() const;

 private:
  void place_workspaces();

  Tensors outputs_;  // also keeps alive the leaves that the launches point into
  bool in_branches_;
  std::vector<const std::byte*> output_addresses_;
  std::vector<PlannedLaunch> launches_;
  size_t arena_bytes_ = 0;
  size_t workspace_bytes_ = 0;
  Buffer arena_;
  Buffer workspace_;
  Device::Work replay_;
};

}  // namespace paraph
