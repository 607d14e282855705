#include "models/data/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "kernels/errors.h"
#include "models/data/layouts.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;

struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  }
};

struct FoundCorpus {
  fs::path folder;
  std::map<std::string, std::vector<Sample>, NaturalOrder> writers;
};

struct Search {
  std::vector<FoundCorpus> corpora;
  std::set<fs::path> visited;
  std::vector<std::string> clutter;
  std::vector<std::string> misfits;
  std::vector<std::string> revisited;

  // Layouts read the absolute path, since a root such as "." hides the names that they need.
  void visit_folder(const fs::path& folder, const fs::path& absolute) {
    if (!visited.insert(fs::canonical(folder)).second) {
      revisited.push_back(folder);
      return;
    }
    std::map<std::string, bool, NaturalOrder> is_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      is_folder[entry.path().filename()] = entry.is_directory();
    }
    for (const auto& [name, descend] : is_folder) {
      if (is_clutter(name)) {
        clutter.push_back(folder / name);
      } else if (descend) {
        visit_folder(folder / name, absolute / name);
      } else if (const std::optional<Placement> placement = place_file(absolute / name)) {
        corpus_in(placement->corpus)
            .writers[placement->writer]
            .push_back({.path = folder / name, .forged = placement->forged});
      } else {
        misfits.push_back(folder / name);
      }
    }
  }

  FoundCorpus& corpus_in(const fs::path& folder) {
    const auto found =
        std::find_if(corpora.rbegin(), corpora.rend(),
                     [&](const FoundCorpus& corpus) { return corpus.folder == folder; });
    return found == corpora.rend() ? corpora.emplace_back(FoundCorpus{folder}) : *found;
  }

  size_t scan_count() const {
    size_t count = 0;
    for (const FoundCorpus& corpus : corpora) {
      for (const auto& [name, samples] : corpus.writers) count += samples.size();
    }
    return count;
  }

  void visit_root(const fs::path& root) try {
    if (!fs::exists(root)) throw InputError(fmt::format("{}: no such folder", root.string()));
    if (!fs::is_directory(root)) {
      throw InputError(
          fmt::format("{}: is a file; give a folder of scans, unpacked", root.string()));
    }
    const size_t before = scan_count() + revisited.size();
    visit_folder(root, fs::canonical(root));
    if (scan_count() + revisited.size() == before) {
      throw InputError(
          fmt::format("{}: holds no scans laid out as {}", root.string(), describe_layouts()));
    }
  } catch (const fs::filesystem_error& error) {
    const fs::path& culprit = error.path1().empty() ? root : error.path1();
    throw InputError(fmt::format("{}: {}", culprit.string(), error.code().message()));
  }
};

// "Hindi", or "Hindi-2" for a second folder of that name.
std::string claim_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}-{}", wanted, copy);
  return name;
}

}  // namespace

void add_note(Corpus& corpus, std::string_view what, const std::vector<std::string>& names) {
  constexpr size_t shown = 3;
  if (names.empty()) return;
  std::string note = fmt::format("{}: {}", what, names[0]);
  for (size_t i = 1; i < std::min(shown, names.size()); ++i) note += ", " + names[i];
  if (names.size() > shown) note += fmt::format(" and {} more", names.size() - shown);
  corpus.notes.push_back(std::move(note));
}

Corpus list_corpus(const std::vector<fs::path>& roots) {
  if (roots.empty()) throw InputError("data: no folder was given");
  Search search;
  for (const fs::path& root : roots) search.visit_root(root);

  Corpus corpus;
  std::set<std::string> names;
  for (FoundCorpus& found : search.corpora) {
    const int index = static_cast<int>(names.size());
    const std::string corpus_name = claim_name(found.folder.filename(), names);
    for (auto& [name, samples] : found.writers) {
      for (Sample& sample : samples) {
        sample.writer = static_cast<int>(corpus.writers.size());
        corpus.samples.push_back(std::move(sample));
      }
      corpus.writers.push_back({.name = fmt::format("{}/{}", corpus_name, name), .corpus = index});
    }
  }
  add_note(corpus, "skipped what is not a scan", search.clutter);
  add_note(corpus, "skipped files that fit no layout", search.misfits);
  add_note(corpus, "skipped folders that were already read", search.revisited);
  return corpus;
}

}  // namespace paraph
