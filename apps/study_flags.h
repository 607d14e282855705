#pragma once

#include "apps/command.h"
#include "models/nets/names.h"
#include "models/training/study.h"

namespace paraph {

// An option that takes one of `names`.
template <class Choice, class Target>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, const Names<Choice>& names,
                        Target& target, const std::string& help) {
  std::string all;
  for (const auto& entry : names) all += (all.empty() ? "" : "|") + entry.first;
  const auto keep = [flag, &names, &target](const std::string& name) {
    target = choice_in(names, name, flag);
  };
  return app.add_option_function<std::string>(flag, keep, help)->type_name(all);
}

// The flags that change a recipe.
class StudyFlags {
 public:
  explicit StudyFlags(CLI::App& app);

  Study study() const;

 private:
  Study study_;
  int64_t batch_ = 0;
  int64_t steps_ = -1;
  int64_t validations_ = 0;
  std::optional<double> epochs_;
  std::optional<double> minutes_;
};

}  // namespace paraph
