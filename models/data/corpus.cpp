#include "models/data/corpus.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "kernels/errors.h"
#include "models/data/files.h"
#include "models/data/listing.h"
#include "models/data/parallel.h"
#include "models/data/pen_features.h"
#include "models/data/scan.h"

namespace paraph {
namespace {

template <class Value>
uint64_t hash_of(const Value* values, size_t count) {
  return XXH3_64bits(values, count * sizeof(Value));
}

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

// Of samples of equal size, laid end to end.
template <class Value>
void close_gaps(std::vector<Value>& values, const std::vector<bool>& kept) {
  const size_t size = values.size() / kept.size();
  size_t end = 0;
  for (size_t index = 0; index < kept.size(); ++index) {
    if (!kept[index]) continue;
    if (end < index * size) std::copy_n(values.data() + index * size, size, values.data() + end);
    end += size;
  }
  values.resize(end);
}

const char* noun(const Corpus& corpus) {
  return takes_scans(corpus.preprocessing) ? "scan" : "signature";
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

// Writers of two corpora with a genuine signature in common are one person, who must not be split
// into a training and a test writer. Their samples all go to the first.
void merge_shared_writers(Corpus& corpus) {
  std::vector<int> merged_into(corpus.writers.size());
  std::iota(merged_into.begin(), merged_into.end(), 0);
  const auto person = [&](int writer) {
    while (merged_into[writer] != writer) writer = merged_into[writer];
    return writer;
  };
  std::map<uint64_t, int> owner_of;
  std::vector<std::string> merged;
  for (const Sample& sample : corpus.samples) {
    if (sample.forged) continue;
    const int owner = owner_of.try_emplace(sample.hash, sample.writer).first->second;
    if (corpus.writers[owner].corpus == corpus.writers[sample.writer].corpus) continue;
    const auto [first, second] = std::minmax({person(owner), person(sample.writer)});
    if (first == second) continue;
    merged_into[second] = first;
    merged.push_back(corpus.writers[second].name + " = " + corpus.writers[first].name);
  }
  for (Sample& sample : corpus.samples) sample.writer = person(sample.writer);
  add_note(corpus, "merged writers of two corpora who share a genuine signature", merged);
}

// Two copies of a scan that cannot both be right. One writer's signature among the forgeries of
// another can: it is a random forgery.
bool contradict(const Corpus& corpus, const Sample& a, const Sample& b) {
  if (corpus.writers[a.writer].corpus != corpus.writers[b.writer].corpus) return false;
  return a.writer == b.writer ? a.forged != b.forged : a.forged == b.forged;
}

// Which samples stay: of equal ones the first genuine or else the first, and none if they
// contradict.
std::vector<bool> choose_among_copies(Corpus& corpus) {
  const std::vector<Sample>& samples = corpus.samples;
  std::map<uint64_t, int> original_of;
  for (int index = 0; index < std::ssize(samples); ++index) {
    int& original = original_of.try_emplace(samples[index].hash, index).first->second;
    if (samples[original].forged && !samples[index].forged) original = index;
  }
  std::vector<bool> kept(samples.size(), true);
  std::vector<std::string> shared;
  std::vector<std::string> contradictory;
  for (int index = 0; index < std::ssize(samples); ++index) {
    const int original = original_of[samples[index].hash];
    if (index == original) continue;
    kept[index] = false;
    ++corpus.duplicates;
    const auto both = [&] {
      return fmt::format("{} = {}", samples[index].path.string(), samples[original].path.string());
    };
    if (contradict(corpus, samples[index], samples[original])) {
      kept[original] = false;
      contradictory.push_back(both());
    } else if (samples[index].writer != samples[original].writer) {
      shared.push_back(both());
    }
  }
  if (corpus.duplicates > 0) {
    corpus.notes.push_back(fmt::format("dropped exact duplicates: {} of {} {}s", corpus.duplicates,
                                       samples.size(), noun(corpus)));
  }
  add_note(corpus, fmt::format("kept one copy of {}s filed under two writers", noun(corpus)),
           shared);
  add_note(
      corpus,
      fmt::format("dropped every copy of {}s whose writers or labels contradict", noun(corpus)),
      contradictory);
  return kept;
}

// Closes the gaps in place, and fills each writer's lists.
void keep_samples(Corpus& corpus, std::vector<bool> kept) {
  std::vector<Sample> samples;
  std::vector<Writer> writers;
  std::vector<bool> has_genuine(corpus.writers.size());
  std::vector<bool> has_samples(corpus.writers.size());
  for (const Sample& sample : corpus.samples) has_samples[sample.writer] = true;
  for (size_t index = 0; index < kept.size(); ++index) {
    if (kept[index] && !corpus.samples[index].forged)
      has_genuine[corpus.samples[index].writer] = true;
  }
  std::vector<int> new_writer;
  std::vector<std::string> dropped;
  for (size_t index = 0; index < corpus.writers.size(); ++index) {
    new_writer.push_back(static_cast<int>(writers.size()));
    if (has_genuine[index]) {
      writers.push_back(std::move(corpus.writers[index]));
    } else if (has_samples[index]) {
      dropped.push_back(corpus.writers[index].name);
    }
  }
  add_note(corpus, fmt::format("dropped writers with no genuine {} of their own", noun(corpus)),
           dropped);

  for (int from = 0; from < std::ssize(kept); ++from) {
    Sample& sample = corpus.samples[from];
    if (!has_genuine[sample.writer]) {
      kept[from] = false;
      continue;
    }
    sample.writer = new_writer[sample.writer];
    if (!kept[from]) {
      corpus.dropped_copies.push_back(std::move(sample));
      continue;
    }
    const int to = static_cast<int>(samples.size());
    Writer& writer = writers[sample.writer];
    (sample.forged ? writer.forged : writer.genuine).push_back(to);
    samples.push_back(std::move(sample));
  }
  close_gaps(corpus.pixels, kept);
  close_gaps(corpus.features, kept);
  corpus.samples = std::move(samples);
  corpus.writers = std::move(writers);
}

}  // namespace

uint64_t content_hash(const GreyImage& scan) {
  const uint64_t size =
      static_cast<uint64_t>(scan.height) << 32 | static_cast<uint64_t>(scan.width);
  return XXH3_64bits_withSeed(scan.pixels.data(), scan.pixels.size(), size);
}

uint64_t content_hash_of_trace(const PenTrace& trace) {
  return hash_of(trace.data(), trace.size());
}

uint64_t content_hash_of_row(const Corpus& corpus, int64_t sample) {
  return hash_of(&corpus.features[sample * corpus.width], corpus.width);
}

Corpus read_corpus(Corpus listed, int height, const Progress& progress) {
  listed.height = is_one_row(listed.preprocessing) ? 1 : height;
  if (listed.preprocessing == Preprocessing::pen_features) check_pen_feature_count(listed.width);
  read_samples(listed, progress);
  merge_shared_writers(listed);
  keep_samples(listed, choose_among_copies(listed));
  return listed;
}

Corpus read_whole_corpus(Corpus listed, const std::filesystem::path& root, int height,
                         const Progress& progress) {
  Corpus corpus = read_corpus(std::move(listed), height, progress);
  if (corpus.writers.empty()) {
    throw InputError(
        fmt::format("{}: no writer has a genuine {} that is filed under no other writer or label",
                    root.string(), noun(corpus)));
  }
  return corpus;
}

Corpus load_corpus(const std::vector<std::filesystem::path>& roots, Preprocessing preprocessing,
                   int height, int width, const Progress& progress) {
  Corpus listed = list_corpus(roots, preprocessing, width);
  return read_whole_corpus(std::move(listed), roots.front(), height, progress);
}

}  // namespace paraph
