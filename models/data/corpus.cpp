#include "models/data/corpus.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <map>
#include <mutex>

#include "kernels/errors.h"
#include "models/data/listing.h"
#include "models/data/scan.h"

namespace paraph {
namespace {

uint8_t* pixels_of(Corpus& corpus, int64_t sample) {
  return corpus.pixels.data() + sample * corpus.height * corpus.width;
}

// Of several bad files the first is reported, whichever thread meets one first.
void decode_samples(Corpus& corpus, Preprocessing preprocessing, const Progress& progress) {
  const int count = static_cast<int>(corpus.samples.size());
  corpus.pixels.resize(int64_t{count} * corpus.height * corpus.width);
  std::atomic<int> first_failed = count;
  std::exception_ptr failure;
  std::mutex mutex;
  int done = 0;
#pragma omp parallel for schedule(dynamic)
  for (int index = 0; index < count; ++index) {
    if (index > first_failed) continue;
    try {
      Sample& sample = corpus.samples[index];
      const GreyImage scan = read_scan(sample.path);
      sample.hash = content_hash(scan);
      const GreyImage image =
          preprocess_file(scan, sample.path, preprocessing, corpus.height, corpus.width);
      std::copy(image.pixels.begin(), image.pixels.end(), pixels_of(corpus, index));
      const std::lock_guard lock(mutex);
      if (progress) progress("reading scans", ++done, count);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (index < first_failed) {
        first_failed = index;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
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
    corpus.notes.push_back(
        fmt::format("dropped exact duplicates: {} of {} scans", corpus.duplicates, samples.size()));
  }
  add_note(corpus, "kept one copy of scans filed under two writers", shared);
  add_note(corpus, "dropped every copy of scans whose writers or labels contradict", contradictory);
  return kept;
}

// Closes the gaps in place, and fills each writer's lists.
void keep_samples(Corpus& corpus, const std::vector<bool>& kept) {
  std::vector<Sample> samples;
  std::vector<Writer> writers;
  std::vector<bool> has_genuine(corpus.writers.size());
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
    } else {
      dropped.push_back(corpus.writers[index].name);
    }
  }
  add_note(corpus, "dropped writers with no genuine scan of their own", dropped);

  for (int from = 0; from < std::ssize(kept); ++from) {
    Sample& sample = corpus.samples[from];
    if (!kept[from] || !has_genuine[sample.writer]) continue;
    const int to = static_cast<int>(samples.size());
    if (to < from)
      std::copy(pixels_of(corpus, from), pixels_of(corpus, from + 1), pixels_of(corpus, to));
    sample.writer = new_writer[sample.writer];
    Writer& writer = writers[sample.writer];
    (sample.forged ? writer.forged : writer.genuine).push_back(to);
    samples.push_back(std::move(sample));
  }
  corpus.pixels.resize(samples.size() * corpus.height * corpus.width);
  corpus.samples = std::move(samples);
  corpus.writers = std::move(writers);
}

}  // namespace

uint64_t content_hash(const GreyImage& scan) {
  const uint64_t size =
      static_cast<uint64_t>(scan.height) << 32 | static_cast<uint64_t>(scan.width);
  return XXH3_64bits_withSeed(scan.pixels.data(), scan.pixels.size(), size);
}

Corpus load_corpus(const std::vector<std::filesystem::path>& roots, Preprocessing preprocessing,
                   int height, int width, const Progress& progress) {
  Corpus corpus = list_corpus(roots);
  corpus.preprocessing = preprocessing;
  corpus.height = height;
  corpus.width = width;
  decode_samples(corpus, preprocessing, progress);
  keep_samples(corpus, choose_among_copies(corpus));
  if (corpus.writers.empty()) {
    throw InputError(
        fmt::format("{}: no writer has a genuine scan that is filed under no other writer or label",
                    roots.front().string()));
  }
  return corpus;
}

}  // namespace paraph
