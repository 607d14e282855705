#include "models/training/training_data.h"

#include <fmt/core.h>
#include <algorithm>
#include "kernels/errors.h"
#include "models/evaluation/protocol.h"

namespace paraph {
namespace {

// A lone validation writer with one signature, or with no forgeries, cannot set a threshold.
void fill_validation(Split& split, const Corpus& corpus) {
  while (split.train.size() > 2 && !forgeries_among(corpus, split.validation)) {
    const auto richest = std::ranges::max_element(
        split.train, {}, [&](int writer) { return corpus.writers[writer].genuine.size(); });
    if (corpus.writers[*richest].genuine.size() < 2) return;
    split.validation.insert(std::ranges::upper_bound(split.validation, *richest), *richest);
    split.train.erase(richest);
  }
}

}  // namespace

Corpus corpus_for(const TrainRequest& request, ListingRules rules, const Progress& progress) {
  const Network& network = *request.network;
  if (request.features > 0 && !is_one_row(request.recipe.preprocessing)) {
    throw InputError(
        fmt::format("--features: {} takes {}, not global features", network.name,
                    takes_scans(request.recipe.preprocessing) ? "scans" : "time functions"));
  }
  const Preprocessing preprocessing = request.recipe.preprocessing;
  const int width = request.features > 0 ? request.features : network.width;
  std::optional<Corpus> listed;
  if (request.listing && rules == ListingRules::current) {
    listed = listed_as(*request.listing, preprocessing, width);
  }
  if (!listed) listed = list_corpus(request.data, preprocessing, width, rules);
  return read_whole_corpus(std::move(*listed), request.data.front(), network.height, progress);
}

Split split_for(const TrainRequest& request, const Corpus& corpus, bool continues) {
  const auto* fold = std::get_if<Fold>(&request.division);
  Split split = fold != nullptr
                    ? split_fold(corpus, *fold, request.split_seed)
                    : split_writers(corpus, std::get<Shares>(request.division), request.split_seed);
  fill_validation(split, corpus);
  const bool has_too_few = continues && request.training_writers > std::ssize(split.train);
  if (request.training_writers == 0 || has_too_few) return split;
  return with_training_writers(split, request.training_writers, request.split_seed);
}

}  // namespace paraph
