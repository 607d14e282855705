#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "models/data/fingerprint.h"
#include "models/data/preprocess.h"
#include "models/data/progress.h"

namespace paraph {

struct Sample {
  std::filesystem::path path;  // For a row of a feature table, "FILE:LINE".
  int writer = 0;              // Whose signature it is or imitates.
  bool forged = false;
  uint64_t hash = 0;  // See content_hash.h.
  Fingerprint fingerprint{};
  bool rate_is_assumed = false;  // Of a trace.
};

struct Writer {
  std::string name;  // Unique, and qualified by corpus: "Hindi/001".
  int corpus = 0;
  std::vector<int> genuine;  // Indices of samples, in the order of their files' names.
  std::vector<int> forged;
};

// The signatures of one or more corpora. Every writer has a genuine sample, and no two samples are
// equal.
struct Corpus {
  std::vector<Writer> writers;
  std::vector<Sample> samples;
  Preprocessing preprocessing = Preprocessing::resize;
  int height = 0;  // 1 for features.
  int width = 0;
  std::vector<uint8_t> pixels;     // For scans: samples x height x width.
  std::vector<float> features;     // Otherwise: the same sizes, finite and not standardised.
  int duplicates = 0;              // Surplus copies.
  std::vector<std::string> notes;  // What was skipped or dropped, a line each.
  std::vector<std::string> feature_names;  // A feature table's.
  std::vector<Sample> dropped_copies;      // Those of the writers who stay.
};

// For messages.
inline const char* sample_noun(const Corpus& corpus) {
  return takes_scans(corpus.preprocessing) ? "scan" : "signature";
}

// Every sample of some writers.
inline std::vector<int> samples_of(const Corpus& corpus, const std::vector<int>& writers) {
  std::vector<int> samples;
  for (const int index : writers) {
    const Writer& writer = corpus.writers[index];
    samples.insert(samples.end(), writer.genuine.begin(), writer.genuine.end());
    samples.insert(samples.end(), writer.forged.begin(), writer.forged.end());
  }
  return samples;
}

// Their content hashes, by which a run knows them under any name.
inline std::set<uint64_t> hashes_of(const Corpus& corpus, const std::vector<int>& writers) {
  std::set<uint64_t> hashes;
  for (const int sample : samples_of(corpus, writers)) hashes.insert(corpus.samples[sample].hash);
  return hashes;
}

// Finds, reads and preprocesses the signatures under each root (a folder, a manifest or a feature
// table), on all threads. Asked for pen_features it accepts feature tables too, and the corpus then
// has feature_table and the tables' own width. An unknown layout, an unreadable file or the wrong
// kind of signature is an InputError.
Corpus load_corpus(const std::vector<std::filesystem::path>& roots, Preprocessing preprocessing,
                   int height, int width, const Progress& progress = {});

// The same for what list_corpus has found under `root` and any further roots.
Corpus read_whole_corpus(Corpus listed, const std::filesystem::path& root, int height,
                         const Progress& progress);

// For a part of a listing, of which no writer may be left.
Corpus read_corpus(Corpus listed, int height, const Progress& progress);

}  // namespace paraph
