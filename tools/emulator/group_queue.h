#pragma once

#include <vector>

namespace paraph::emulator {

// One thread's unfinished asynchronous operations, in the groups that its commits have closed.
template <class Operation>
class GroupQueue {
 public:
  bool empty() const { return entries_.empty(); }
  void add(const Operation& operation) { entries_.push_back({operation, open_group_}); }
  void commit() { ++open_group_; }

  // Completes, oldest first, all but the newest `pending_groups` groups and the open one.
  template <class Complete>
  void finish(int pending_groups, Complete complete) {
    auto entry = entries_.begin();
    for (; entry != entries_.end() && entry->group < open_group_ - pending_groups; ++entry) {
      complete(entry->operation);
    }
    entries_.erase(entries_.begin(), entry);
  }

 private:
  struct Entry {
    Operation operation;
    int group;
  };
  std::vector<Entry> entries_;
  int open_group_ = 0;
};

}  // namespace paraph::emulator
