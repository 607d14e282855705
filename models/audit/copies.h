// Signatures that a corpus holds more than once.
#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "models/data/corpus.h"

namespace paraph {

// Two folders with signatures in common, such as train and test.
struct SharedFolders {
  std::filesystem::path folder;  // of the two, the one with the larger share of copies
  std::filesystem::path other;
  int shared = 0;  // of the files in `folder`, those that are in `other` too
  int files = 0;
};

struct Copies {
  std::vector<std::vector<int>> groups;  // samples with equal content
  // Surplus copies: all of a group but its first. One may be across writers and labels both.
  int surplus = 0;
  int within_writer = 0;
  int across_writers = 0;
  int across_labels = 0;
  std::vector<SharedFolders> folders;  // most shared first
  // A sample, and an earlier one with other content that shows the same signature.
  std::vector<std::pair<int, int>> near;
  // Two writers, and how many genuine signatures they share, equal or near: likely one person.
  std::map<std::pair<int, int>, int> same_writers;
};

Copies find_copies(const std::vector<Sample>& samples);

}  // namespace paraph
