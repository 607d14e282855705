// What a corpus holds, and what in it would flatter a verifier.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "models/audit/copies.h"
#include "models/audit/inspect.h"
#include "models/data/listing.h"

namespace paraph {

// Of readable files, copies included.
struct Counts {
  std::string name;
  int writers = 0;
  int genuine = 0;
  int forged = 0;
  int duplicates = 0;  // surplus copies
};

// How well one trivial feature alone tells a corpus's genuine signatures from its forgeries.
struct Leak {
  std::string corpus;
  std::string feature;
  double auc = 0.5;            // from 0.5, which is chance, to 1
  std::string_view higher_in;  // "genuine" or "forged"; empty at chance, and for file types
};

struct OddFiles {
  Oddity oddity;
  std::vector<int> samples;
};

struct Unreadable {
  std::filesystem::path path;
  std::string error;
};

struct Audit {
  std::vector<Sample> samples;  // the readable ones
  Counts total;
  std::vector<Counts> corpora;
  std::vector<Counts> writers;
  Copies copies;
  std::vector<Leak> leaks;  // largest first
  std::vector<OddFiles> oddities;
  std::vector<Unreadable> unreadable;
  std::vector<Listing::Skipped> skipped;
};

// Of scans, pen traces or feature tables. A bad file is a finding; data in which no signature can
// be listed is an InputError.
Audit audit(const std::vector<std::filesystem::path>& roots, const Progress& progress = {});

}  // namespace paraph
