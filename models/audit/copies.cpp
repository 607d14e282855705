#include "models/audit/copies.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace paraph {
namespace {

using std::filesystem::path;

void count_kinds(const std::vector<Sample>& samples, const std::vector<int>& group,
                 Copies& copies) {
  std::set<int> writers;
  std::set<bool> labels;
  std::set<std::pair<int, bool>> both;
  for (const int index : group) {
    const Sample& sample = samples[index];
    writers.insert(sample.writer);
    labels.insert(sample.forged);
    both.emplace(sample.writer, sample.forged);
  }
  copies.surplus += std::ssize(group) - 1;
  copies.within_writer += std::ssize(group) - std::ssize(both);
  copies.across_writers += std::ssize(writers) - 1;
  copies.across_labels += std::ssize(labels) - 1;
}

// The first folders on the way to two files that are not the same, if both have one.
std::optional<std::pair<path, path>> parting_folders(const path& first, const path& second) {
  const path one = first.parent_path();
  const path other = second.parent_path();
  const auto parted = std::mismatch(one.begin(), one.end(), other.begin(), other.end());
  if (parted.first == one.end() || parted.second == other.end()) return std::nullopt;
  path common;
  for (auto part = one.begin(); part != parted.first; ++part) common /= *part;
  return std::minmax({common / *parted.first, common / *parted.second});
}

std::vector<SharedFolders> shared_folders(const std::vector<Sample>& samples,
                                          const std::vector<std::vector<int>>& groups) {
  std::set<std::pair<path, path>> pairs;
  std::map<path, std::multiset<uint64_t>> contents;
  for (const std::vector<int>& group : groups) {
    for (size_t copy = 1; copy < group.size(); ++copy) {
      for (const int earlier : {group[0], group[copy - 1]}) {
        const auto pair = parting_folders(samples[earlier].path, samples[group[copy]].path);
        if (!pair) continue;
        pairs.insert(*pair);
        contents.try_emplace(pair->first);
        contents.try_emplace(pair->second);
      }
    }
  }
  for (const Sample& sample : samples) {
    path folder;
    for (const path& part : sample.path) {
      const auto found = contents.find(folder /= part);
      if (found != contents.end()) found->second.insert(sample.hash);
    }
  }
  const auto overlap = [&](const path& folder, const path& other) {
    const std::multiset<uint64_t>& theirs = contents.at(other);
    SharedFolders result{folder, other};
    for (const uint64_t hash : contents.at(folder)) {
      ++result.files;
      result.shared += theirs.contains(hash);
    }
    return result;
  };
  std::vector<SharedFolders> found;
  for (const auto& [first, second] : pairs) {
    const SharedFolders one = overlap(first, second);
    const SharedFolders other = overlap(second, first);
    found.push_back(1.0 * one.shared / one.files >= 1.0 * other.shared / other.files ? one : other);
  }
  std::ranges::stable_sort(found, std::greater(), &SharedFolders::shared);
  return found;
}

}  // namespace

Copies find_copies(const std::vector<Sample>& samples) {
  Copies copies;
  std::unordered_map<uint64_t, size_t> group_of;
  FingerprintIndex firsts;  // Numbered as the groups are.
  for (int index = 0; index < std::ssize(samples); ++index) {
    const Sample& sample = samples[index];
    const auto [entry, is_first] = group_of.try_emplace(sample.hash, copies.groups.size());
    if (is_first) {
      if (const std::optional<int> like = firsts.find(sample.fingerprint)) {
        copies.near.emplace_back(index, copies.groups[*like][0]);
      }
      firsts.add(sample.fingerprint);
      copies.groups.emplace_back();
    }
    copies.groups[entry->second].push_back(index);
  }
  std::erase_if(copies.groups, [](const std::vector<int>& group) { return group.size() == 1; });
  for (const std::vector<int>& group : copies.groups) count_kinds(samples, group, copies);
  copies.folders = shared_folders(samples, copies.groups);
  const auto link_writers = [&](const Sample& a, const Sample& b) {
    if (a.writer == b.writer || a.forged || b.forged) return;
    ++copies.same_writers[std::minmax(a.writer, b.writer)];
  };
  for (const auto& [copy, first] : copies.near) link_writers(samples[copy], samples[first]);
  for (const std::vector<int>& group : copies.groups) {
    const auto is_genuine = [&](int sample) { return !samples[sample].forged; };
    const auto first = std::ranges::find_if(group, is_genuine);
    for (auto copy = first; copy != group.end(); ++copy)
      link_writers(samples[*copy], samples[*first]);
  }
  return copies;
}

}  // namespace paraph
