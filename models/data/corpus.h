#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "models/data/preprocess.h"
#include "models/data/progress.h"

namespace paraph {

// Of a decoded scan's pixels and size, so it is the same under any name or lossless format.
uint64_t content_hash(const GreyImage& scan);

struct Sample {
  std::filesystem::path path;
  int writer = 0;  // Whose signature it is or imitates.
  bool forged = false;
  uint64_t hash = 0;  // See content_hash.
};

struct Writer {
  std::string name;  // Unique, and qualified by corpus: "Hindi/001".
  int corpus = 0;
  std::vector<int> genuine;  // Indices of samples, in the order of their files' names.
  std::vector<int> forged;
};

// The scans of one or more corpora. Every writer has a genuine sample, and no two samples are
// equal.
struct Corpus {
  std::vector<Writer> writers;
  std::vector<Sample> samples;
  int height = 0;
  int width = 0;
  std::vector<uint8_t> pixels;     // samples x height x width
  int duplicates = 0;              // Surplus copies.
  std::vector<std::string> notes;  // What was skipped or dropped, a line each.
};

// Finds, decodes and preprocesses the scans under each root, on all threads. An unknown layout or
// an unreadable scan is an InputError.
Corpus load_corpus(const std::vector<std::filesystem::path>& roots, Preprocessing preprocessing,
                   int height, int width, const Progress& progress = {});

}  // namespace paraph
