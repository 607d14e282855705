#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "models/data/preprocess.h"
#include "models/data/progress.h"

namespace paraph {

// Of a decoded scan's pixels and size, so it is the same under any name or lossless format.
uint64_t content_hash(const GreyImage& scan);

struct Sample {
  std::filesystem::path path;  // For a row of a feature table, "FILE:LINE".
  int writer = 0;              // Whose signature it is or imitates.
  bool forged = false;
  uint64_t hash = 0;  // Of the content: see content_hash, or a trace's points, or a row's features.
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
  std::vector<float> features;     // Otherwise: samples x width, finite and not standardised.
  int duplicates = 0;              // Surplus copies.
  std::vector<std::string> notes;  // What was skipped or dropped, a line each.
};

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

}  // namespace paraph
