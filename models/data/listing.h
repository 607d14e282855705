#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <optional>
#include "models/data/corpus.h"
#include "models/data/layouts.h"

namespace paraph {

// The writers and the samples of the kind that `preprocessing` takes, from names and tables alone:
// samples have no hash yet, writers no lists, and only feature tables have given features. Corpora
// come in the order of the roots; writers and files in the order of their names, with 2 before 10.
Corpus list_corpus(const std::vector<std::filesystem::path>& roots, Preprocessing preprocessing,
                   int width, ListingRules rules = ListingRules::current);

// The setting of a run that says its rules; the first runs have none.
constexpr const char* listing_setting = "listing";
inline ListingRules listing_rules_in(const std::map<std::string, std::string>& settings) {
  return settings.contains(listing_setting) ? ListingRules::current : ListingRules::first;
}

// With only the chosen writers' samples.
Corpus listed_part(Corpus listed, const std::function<bool(const Writer&)>& is_chosen);

// The same search, for scans and traces alike.
struct Listing {
  struct Skipped {
    std::string what;  // As its note begins.
    std::vector<std::string> names;
  };

  Corpus corpus;
  std::vector<std::string> corpus_names;
  std::vector<Skipped> skipped;
  std::map<std::filesystem::path, std::string> missing;  // Samples of manifests, with the fault.
};
Listing list_any_corpus(const std::vector<std::filesystem::path>& roots);

// What list_corpus would give, if this listing can tell: it holds files of that kind alone, and
// none is missing.
std::optional<Corpus> listed_as(const Listing& listing, Preprocessing preprocessing, int width);

// Notes "what: first, second, third and 4 more", unless there are no names.
void add_note(Corpus& corpus, std::string_view what, const std::vector<std::string>& names);

}  // namespace paraph
