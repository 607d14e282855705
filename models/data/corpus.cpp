#include "models/data/corpus.h"

#include <fmt/core.h>

#include <algorithm>

#include "kernels/errors.h"
#include "models/data/content_hash.h"
#include "models/data/duplicates.h"
#include "models/data/files.h"
#include "models/data/listing.h"
#include "models/data/parallel.h"
#include "models/data/pen_features.h"
#include "models/data/scan.h"

namespace paraph {
namespace {

// Fills in one sample's hash, and its pixels or features.
void read_sample(Corpus& corpus, int64_t index) {
  Sample& sample = corpus.samples[index];
  const int64_t start = index * corpus.height * corpus.width;
  if (takes_scans(corpus.preprocessing)) {
    use_scan(sample.path, [&](const GreyImage& scan) {
      sample.hash = content_hash(scan);
      const GreyImage image = preprocess(scan, corpus.preprocessing, corpus.height, corpus.width);
      sample.fingerprint = corpus.preprocessing == Preprocessing::clean
                               ? fingerprint_of_cleaned(image)
                               : fingerprint_of_scan(scan);
      std::copy(image.pixels.begin(), image.pixels.end(), &corpus.pixels[start]);
    });
  } else if (takes_traces(corpus.preprocessing)) {
    const PenTrace trace = load_trace(sample.path);
    sample.hash = content_hash_of_trace(trace);
    sample.fingerprint = fingerprint_of_trace(trace);
    sample.rate_is_assumed = rate_is_assumed(trace, sample.path);
    const std::vector<float> features =
        preprocess_file(trace, sample.path, corpus.preprocessing, corpus.height, corpus.width);
    std::copy(features.begin(), features.end(), &corpus.features[start]);
  } else {
    sample.hash = content_hash_of_row(corpus, index);
  }
}

void read_samples(Corpus& corpus, const Progress& progress) {
  const int count = static_cast<int>(corpus.samples.size());
  const bool scans = takes_scans(corpus.preprocessing);
  corpus.pixels.resize(scans ? int64_t{count} * corpus.height * corpus.width : 0);
  corpus.features.resize(scans ? 0 : int64_t{count} * corpus.height * corpus.width);
  for_each_in_parallel(count, fmt::format("reading {}", input_name(corpus.preprocessing)), progress,
                       [&](int64_t index) { read_sample(corpus, index); });
  std::vector<std::string> untimed;
  for (const Sample& sample : corpus.samples) {
    if (sample.rate_is_assumed) untimed.push_back(sample.path);
  }
  add_note(corpus, assumed_rate_note, untimed);
}

}  // namespace

Corpus read_corpus(Corpus listed, int height, const Progress& progress) {
  listed.height = is_one_row(listed.preprocessing) ? 1 : height;
  if (listed.preprocessing == Preprocessing::pen_features) check_pen_feature_count(listed.width);
  read_samples(listed, progress);
  drop_duplicates(listed);
  return listed;
}

Corpus read_whole_corpus(Corpus listed, const std::filesystem::path& root, int height,
                         const Progress& progress) {
  Corpus corpus = read_corpus(std::move(listed), height, progress);
  if (corpus.writers.empty()) {
    throw InputError(
        fmt::format("{}: no writer has a genuine {} that is filed under no other writer or label",
                    root.string(), sample_noun(corpus)));
  }
  return corpus;
}

Corpus load_corpus(const std::vector<std::filesystem::path>& roots, Preprocessing preprocessing,
                   int height, int width, const Progress& progress) {
  Corpus listed = list_corpus(roots, preprocessing, width);
  return read_whole_corpus(std::move(listed), roots.front(), height, progress);
}

}  // namespace paraph
