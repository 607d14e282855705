#include "models/data/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "kernels/errors.h"
#include "models/data/search.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;

// "Hindi", or "Hindi-2" for a second folder of that name.
std::string claim_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}-{}", wanted, copy);
  return name;
}

void add_writer(Corpus& corpus, Writer writer, const std::vector<TableRow>& rows) {
  for (const TableRow& row : rows) {
    if (row.features.empty() && corpus.preprocessing == Preprocessing::feature_table) {
      throw InputError(fmt::format("{}: pen traces and feature tables do not mix; give one kind",
                                   row.path.string()));
    }
    corpus.samples.push_back({row.path, static_cast<int>(corpus.writers.size()), row.forged});
    corpus.features.insert(corpus.features.end(), row.features.begin(), row.features.end());
  }
  corpus.writers.push_back(std::move(writer));
}

Listing list(const std::vector<fs::path>& roots, std::optional<Preprocessing> wanted, int width,
             ListingRules rules) {
  Findings found = search_for_signatures(roots, wanted, width, rules);
  Listing listing{
      .skipped = {{"skipped what is not a signature", std::move(found.clutter)},
                  {"skipped files that fit no layout", std::move(found.misfits)},
                  {fmt::format("skipped files that are not {}", name_of_wanted(wanted)),
                   std::move(found.other_kind)},
                  {"skipped what was already read", std::move(found.revisited)},
                  {"skipped empty folders", std::move(found.empty_folders)},
                  {"skipped columns that are not features", std::move(found.skipped_columns)}},
      .missing = std::move(found.missing)};
  Corpus& corpus = listing.corpus;
  const bool tabled = !found.feature_names.empty();
  corpus.preprocessing =
      tabled ? Preprocessing::feature_table : wanted.value_or(Preprocessing::clean);
  corpus.width = tabled ? static_cast<int>(found.feature_names.size()) : width;
  corpus.feature_names = std::move(found.feature_names);
  std::set<std::string> names;
  for (const FoundCorpus& one : found.corpora) {
    const int index = static_cast<int>(names.size());
    const std::string& corpus_name = listing.corpus_names.emplace_back(claim_name(one.name, names));
    for (const auto& [name, rows] : one.writers) {
      add_writer(corpus, {.name = fmt::format("{}/{}", corpus_name, name), .corpus = index}, rows);
    }
  }
  for (const auto& [what, skipped] : listing.skipped) add_note(corpus, what, skipped);
  return listing;
}

}  // namespace

void add_note(Corpus& corpus, std::string_view what, const std::vector<std::string>& names) {
  constexpr size_t shown = 3;
  if (names.empty()) return;
  std::string note = fmt::format("{}: {}", what, names[0]);
  for (size_t i = 1; i < std::min(shown, names.size()); ++i) note += ", " + names[i];
  if (names.size() > shown) note += fmt::format(" and {} more", names.size() - shown);
  corpus.notes.push_back(std::move(note));
}

Corpus list_corpus(const std::vector<fs::path>& roots, Preprocessing preprocessing, int width,
                   ListingRules rules) {
  return list(roots, preprocessing, width, rules).corpus;
}

Listing list_any_corpus(const std::vector<fs::path>& roots) {
  return list(roots, std::nullopt, 0, ListingRules::current);
}

std::optional<Corpus> listed_as(const Listing& listing, Preprocessing preprocessing, int width) {
  const auto is_other = [&](const Sample& sample) {
    return is_other_kind(sample.path, preprocessing);
  };
  if (listing.corpus.preprocessing == Preprocessing::feature_table || !listing.missing.empty() ||
      std::ranges::any_of(listing.corpus.samples, is_other)) {
    return std::nullopt;
  }
  Corpus listed = listing.corpus;
  listed.preprocessing = preprocessing;
  listed.width = width;
  return listed;
}

Corpus listed_part(Corpus listed, const std::function<bool(const Writer&)>& is_chosen) {
  const std::vector<Sample> samples = std::exchange(listed.samples, {});
  const std::vector<float> features = std::exchange(listed.features, {});
  const size_t width = features.size() / samples.size();
  for (size_t index = 0; index < samples.size(); ++index) {
    if (!is_chosen(listed.writers[samples[index].writer])) continue;
    listed.samples.push_back(samples[index]);
    std::copy_n(features.data() + index * width, width, std::back_inserter(listed.features));
  }
  return listed;
}

}  // namespace paraph
