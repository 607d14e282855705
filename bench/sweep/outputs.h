#pragma once

#include <vector>

#include "engine/plan.h"

namespace paraph {

// What one launch of a paused step writes, so that its variants can start alike and be compared.
class Outputs {
 public:
  using Values = std::vector<std::vector<std::byte>>;

  // Poisons those that the launch does not also read, and keeps a copy of all.
  Outputs(Device& device, const PlannedLaunch& planned);

  void restore() const;
  Values read() const;

  // The worst output's largest difference over its largest expected value, or over a thousandth of
  // the largest in any output if that is more. For bytes, such as a pool's winners, which a near
  // tie may change: the share that differ.
  double error_between(const Values& actual, const Values& expected) const;

 private:
  Device& device_;
  std::vector<Access> written_;
  std::vector<Buffer> copies_;
};

}  // namespace paraph
