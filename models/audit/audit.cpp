#include "models/audit/audit.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "models/data/content_hash.h"
#include "models/data/parallel.h"
#include "models/evaluation/metrics.h"

namespace paraph {
namespace {

std::vector<Inspection> inspect_all(const Listing& listing, const Progress& progress) {
  const Corpus& corpus = listing.corpus;
  std::vector<Inspection> inspections(corpus.samples.size());
  const auto inspect = [&](int index) {
    const std::filesystem::path& path = corpus.samples[index].path;
    if (corpus.preprocessing == Preprocessing::feature_table) {
      inspections[index].hash = content_hash_of_row(corpus, index);
    } else if (listing.missing.contains(path)) {
      inspections[index].error = listing.missing.at(path);
    } else {
      inspections[index] = inspect_file(path);
    }
  };
  for_each_in_parallel(std::ssize(inspections), "reading signatures", progress, inspect);
  return inspections;
}

void count_files(const Listing& listing, Audit& result) {
  const std::vector<Writer>& writers = listing.corpus.writers;
  for (const std::string& name : listing.corpus_names) result.corpora.push_back({name});
  for (const Writer& writer : writers) result.writers.push_back({writer.name});
  const auto add = [&](int writer, int Counts::*count) {
    ++(result.total.*count);
    ++(result.corpora[writers[writer].corpus].*count);
    ++(result.writers[writer].*count);
  };
  for (int writer = 0; writer < std::ssize(writers); ++writer) add(writer, &Counts::writers);
  for (const Sample& sample : result.samples) {
    add(sample.writer, sample.forged ? &Counts::forged : &Counts::genuine);
  }
  for (const std::vector<int>& group : result.copies.groups) {
    for (size_t copy = 1; copy < group.size(); ++copy) {
      add(result.samples[group[copy]].writer, &Counts::duplicates);
    }
  }
}

// A feature's value stands in for a verifier's distance.
Decision decision_by(const Sample& sample, double value) {
  return {.label = sample.forged ? Label::skilled : Label::genuine,
          .distance = static_cast<float>(value)};
}

// Among the readable samples of one corpus, each content once for a label.
void find_leaks(const Listing& listing, const std::vector<Inspection>& inspections, int corpus,
                const std::vector<int>& members, std::vector<Leak>& leaks) {
  const std::vector<Sample>& samples = listing.corpus.samples;
  const auto add = [&](std::string_view feature, const std::vector<Decision>& decisions,
                       bool has_direction) {
    const std::optional<Separation> found = separation(decisions, Label::skilled);
    if (!found) return;
    Leak leak{listing.corpus_names[corpus], std::string(feature),
              std::max(found->auc, 1 - found->auc)};
    if (has_direction && leak.auc > 0.5) leak.higher_in = found->auc > 0.5 ? "forged" : "genuine";
    leaks.push_back(std::move(leak));
  };
  const std::vector<std::string>& columns = listing.corpus.feature_names;
  for (size_t column = 0; column < columns.size(); ++column) {
    std::vector<Decision> decisions;
    decisions.reserve(members.size());
    for (const size_t member : members) {
      decisions.push_back(
          decision_by(samples[member], listing.corpus.features[member * columns.size() + column]));
    }
    add(columns[column], decisions, true);
  }
  if (!columns.empty()) return;

  // File types have no order, so each stands for the share of forgeries among its files.
  struct Tally {
    double forged = 0;
    double files = 0;
  };
  std::map<std::string, Tally> types;
  std::map<std::string_view, std::vector<Decision>> by_feature;
  for (const int member : members) {
    Tally& tally = types[inspections[member].file_type];
    tally.forged += samples[member].forged;
    ++tally.files;
    for (const auto& [name, value] : inspections[member].features) {
      by_feature[name].push_back(decision_by(samples[member], value));
    }
  }
  for (const auto& [name, decisions] : by_feature) add(name, decisions, true);
  std::vector<Decision> by_type;
  for (const int member : members) {
    const Tally& tally = types.at(inspections[member].file_type);
    by_type.push_back(decision_by(samples[member], tally.forged / tally.files));
  }
  add("file_type", by_type, false);
}

}  // namespace

Audit audit(const std::vector<std::filesystem::path>& roots, const Progress& progress) {
  const Listing listing = list_any_corpus(roots);
  const std::vector<Inspection> inspections = inspect_all(listing, progress);

  Audit result;
  std::vector<std::vector<int>> members(listing.corpus_names.size());
  std::set<std::tuple<int, bool, uint64_t>> distinct;
  std::map<std::string_view, OddFiles> oddities;
  for (int index = 0; index < std::ssize(inspections); ++index) {
    const Inspection& inspection = inspections[index];
    const Sample& sample = listing.corpus.samples[index];
    if (!inspection.error.empty()) {
      result.unreadable.push_back({sample.path, inspection.error});
      continue;
    }
    for (const Oddity& oddity : inspection.oddities) {
      OddFiles& files = oddities.try_emplace(oddity.key, OddFiles{oddity}).first->second;
      files.samples.push_back(static_cast<int>(result.samples.size()));
    }
    const int corpus = listing.corpus.writers[sample.writer].corpus;
    if (distinct.emplace(corpus, sample.forged, inspection.hash).second) {
      members[corpus].push_back(index);
    }
    result.samples.push_back(
        {sample.path, sample.writer, sample.forged, inspection.hash, inspection.fingerprint});
  }
  for (auto& entry : oddities) result.oddities.push_back(std::move(entry.second));
  result.copies = find_copies(result.samples);
  count_files(listing, result);
  for (int corpus = 0; corpus < std::ssize(members); ++corpus) {
    find_leaks(listing, inspections, corpus, members[corpus], result.leaks);
  }
  std::ranges::stable_sort(result.leaks, std::greater(), &Leak::auc);
  std::ranges::copy_if(listing.skipped, std::back_inserter(result.skipped),
                       [](const Listing::Skipped& skipped) { return !skipped.names.empty(); });
  return result;
}

}  // namespace paraph
