#include "models/evaluation/protocol.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <stdexcept>

#include "kernels/device/random.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

constexpr int reference_draws = 10;
constexpr int random_forgeries_per_set = 10;

using Samples = std::vector<int>;

bool contains(const Samples& samples, int sample) {
  return std::find(samples.begin(), samples.end(), sample) != samples.end();
}

bool takes_all_pairs(const Protocol& protocol) {
  return protocol.references == 1 && !protocol.first;
}

bool has_enough(const Writer& writer, const Protocol& protocol) {
  if (takes_all_pairs(protocol) && !writer.genuine.empty() && !writer.forged.empty()) return true;
  return std::ssize(writer.genuine) > protocol.references;
}

std::vector<Samples> choose_reference_sets(Samples genuine, const Protocol& protocol,
                                           Random& random) {
  std::vector<Samples> sets;
  if (takes_all_pairs(protocol)) {
    for (const int sample : genuine) sets.push_back({sample});
    return sets;
  }
  for (int draw = 0; draw < (protocol.first ? 1 : reference_draws); ++draw) {
    if (!protocol.first) random.shuffle(genuine);
    Samples set(genuine.begin(), genuine.begin() + protocol.references);
    std::sort(set.begin(), set.end());
    if (std::find(sets.begin(), sets.end(), set) == sets.end()) sets.push_back(std::move(set));
  }
  return sets;
}

// Different samples from a pool that also holds the writer's own.
Samples draw_random_forgeries(const Corpus& corpus, int writer, const Samples& pool,
                              Random& random) {
  const size_t others = pool.size() - corpus.writers[writer].genuine.size();
  Samples drawn;
  while (drawn.size() < std::min<size_t>(random_forgeries_per_set, others)) {
    const int sample = pool[random.below(static_cast<int>(pool.size()))];
    if (corpus.samples[sample].writer != writer && !contains(drawn, sample))
      drawn.push_back(sample);
  }
  return drawn;
}

}  // namespace

std::string_view label_name(Label label) {
  constexpr std::array<std::string_view, 3> names = {"genuine", "skilled", "random"};
  return names.at(static_cast<size_t>(label));
}

Trial list_decisions(const Corpus& corpus, const std::vector<int>& writers,
                     const Protocol& protocol) {
  if (protocol.references < 1) {
    throw InputError(fmt::format("references {}: at least one is needed", protocol.references));
  }
  std::map<int, Samples> genuine_of_corpus;
  for (const int index : writers) {
    const Writer& writer = corpus.writers[index];
    Samples& pool = genuine_of_corpus[writer.corpus];
    pool.insert(pool.end(), writer.genuine.begin(), writer.genuine.end());
  }

  Trial trial;
  for (const int index : writers) {
    const Writer& writer = corpus.writers[index];
    if (!has_enough(writer, protocol)) {
      ++trial.writers_left_out;
      continue;
    }
    // Keyed by content, so a writer's references do not depend on who else is scored.
    Random random(protocol.seed, corpus.samples[writer.genuine[0]].hash);
    for (Samples& references : choose_reference_sets(writer.genuine, protocol, random)) {
      const int set = static_cast<int>(trial.reference_sets.size());
      const auto ask = [&](int query, Label label) {
        trial.decisions.push_back({index, set, query, label});
      };
      for (const int query : writer.genuine) {
        if (takes_all_pairs(protocol) ? query > references[0] : !contains(references, query))
          ask(query, Label::genuine);
      }
      for (const int query : writer.forged) ask(query, Label::skilled);
      for (const int query :
           draw_random_forgeries(corpus, index, genuine_of_corpus[writer.corpus], random)) {
        ask(query, Label::random);
      }
      trial.reference_sets.push_back(std::move(references));
    }
  }
  return trial;
}

std::optional<Label> forgeries_among(const Corpus& corpus, const std::vector<int>& writers) {
  const Trial trial = list_decisions(corpus, writers, {});
  const auto has = [&](Label label) {
    return std::ranges::count(trial.decisions, label, &Decision::label) > 0;
  };
  for (const Label forgeries : {Label::skilled, Label::random}) {
    if (has(Label::genuine) && has(forgeries)) return forgeries;
  }
  return std::nullopt;
}

void check_distance(float distance) {
  if (!std::isfinite(distance)) {
    throw NotFiniteDistance(
        fmt::format("a distance is {}: the network's output is not finite", distance));
  }
}

float distance_to_references(std::span<const int> references, int query,
                             const SampleDistance& distance) {
  double sum = 0;
  for (const int reference : references) sum += distance(reference, query);
  const auto mean = static_cast<float>(sum / static_cast<double>(references.size()));
  check_distance(mean);
  return mean;
}

void fill_distances(Trial& trial, const SampleDistance& distance) {
  for (Decision& decision : trial.decisions) {
    decision.distance = distance_to_references(trial.reference_sets[decision.reference_set],
                                               decision.query, distance);
  }
}

}  // namespace paraph
