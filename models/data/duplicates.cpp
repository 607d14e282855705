#include "models/data/duplicates.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <numeric>
#include "models/data/listing.h"

namespace paraph {
namespace {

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
                                       samples.size(), sample_noun(corpus)));
  }
  add_note(corpus, fmt::format("kept one copy of {}s filed under two writers", sample_noun(corpus)),
           shared);
  add_note(corpus,
           fmt::format("dropped every copy of {}s whose writers or labels contradict",
                       sample_noun(corpus)),
           contradictory);
  return kept;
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
  add_note(corpus,
           fmt::format("dropped writers with no genuine {} of their own", sample_noun(corpus)),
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

void drop_duplicates(Corpus& corpus) {
  merge_shared_writers(corpus);
  keep_samples(corpus, choose_among_copies(corpus));
}

}  // namespace paraph
