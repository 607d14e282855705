// The words that flags, run records and model files use for each choice.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "models/nets/recipe.h"

namespace paraph {

template <class Choice>
using Names = std::vector<std::pair<std::string, Choice>>;

inline const Names<Loss> loss_names{{"contrastive", Loss::contrastive},
                                    {"triplet", Loss::triplet},
                                    {"cross-entropy", Loss::cross_entropy}};
inline const Names<Head> head_names{{"none", Head::none},
                                    {"pairwise", Head::pairwise},
                                    {"classifier", Head::classifier},
                                    {"match", Head::match}};
inline const Names<Metric> metric_names{{"euclidean", Metric::euclidean},
                                        {"manhattan", Metric::manhattan},
                                        {"minkowski", Metric::minkowski}};
inline const Names<Mining> mining_names{
    {"all", Mining::all}, {"hard", Mining::hard}, {"semi-hard", Mining::semi_hard}};
inline const Names<UpdateRule> optimizer_names{{"sgd", UpdateRule::sgd},
                                               {"rmsprop", UpdateRule::rmsprop},
                                               {"adam", UpdateRule::adam},
                                               {"adamw", UpdateRule::adamw}};
inline const Names<Schedule::Kind> schedule_names{{"constant", Schedule::Kind::constant},
                                                  {"one-cycle", Schedule::Kind::one_cycle},
                                                  {"plateau", Schedule::Kind::plateau}};

template <class Choice>
const std::string& name_in(const Names<Choice>& names, Choice choice) {
  return std::ranges::find(names, choice, &std::pair<std::string, Choice>::second)->first;
}

[[noreturn]] void refuse_name(std::string_view what, std::string_view name,
                              const std::vector<std::string_view>& known);

// Throws an InputError that lists the names.
template <class Choice>
Choice choice_in(const Names<Choice>& names, std::string_view name, std::string_view what) {
  std::vector<std::string_view> known;
  for (const auto& [text, choice] : names) {
    if (text == name) return choice;
    known.push_back(text);
  }
  refuse_name(what, name, known);
}

}  // namespace paraph
