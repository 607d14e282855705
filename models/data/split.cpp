#include "models/data/split.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>

#include "kernels/device/random.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw InputError(fmt::format("split {}: {}", text, cause));
}

void check(Shares shares) {
  if (shares.train < 1 || shares.validation < 1 || shares.test < 0) {
    refuse(text_of(shares),
           "training and validation need a share above 0, and only test may have 0");
  }
  const int64_t sum = int64_t{shares.train} + shares.validation + shares.test;
  if (sum != 100) refuse(text_of(shares), fmt::format("the shares add up to {}, not 100", sum));
}

void check(Fold fold) {
  if (fold.count < 2 || fold.index < 1 || fold.index > fold.count) {
    throw InputError(text_of(fold) + ": give I/K with at least 2 folds and I from 1 to K");
  }
}

// Whether the text is these whole numbers, with slashes between them.
bool read_numbers(std::string_view text, std::initializer_list<int*> numbers) {
  const char* next = text.data();
  const char* const end = next + text.size();
  for (int* number : numbers) {
    if (number != *numbers.begin() && (next == end || *next++ != '/')) return false;
    const auto [stop, error] = std::from_chars(next, end, *number);
    if (error != std::errc()) return false;
    next = stop;
  }
  return next == end;
}

// Of one corpus's shuffled writers, taken as a ring: the test writers start at `first`, the
// validation writers follow, and the rest train.
struct Cut {
  int first = 0;
  int test = 0;
  int validation = 0;
};

Split split_each_corpus(const Corpus& corpus, std::string_view purpose, int needed, uint64_t seed,
                        const std::function<Cut(int writers)>& cut_of) {
  std::map<int, std::vector<int>> writers_of_corpus;
  for (int writer = 0; writer < std::ssize(corpus.writers); ++writer) {
    writers_of_corpus[corpus.writers[writer].corpus].push_back(writer);
  }
  Split split;
  for (auto& entry : writers_of_corpus) {
    std::vector<int>& writers = entry.second;
    const int count = static_cast<int>(writers.size());
    if (count < needed) {
      const std::string& name = corpus.writers[writers[0]].name;
      throw InputError(fmt::format("{}: {} needs at least {} writers, and this corpus has {}",
                                   name.substr(0, name.find('/')), purpose, needed, count));
    }
    const Cut cut = cut_of(count);
    Random(seed).shuffle(writers);
    for (int rank = 0; rank < count; ++rank) {
      (rank < cut.test                    ? split.test
       : rank < cut.test + cut.validation ? split.validation
                                          : split.train)
          .push_back(writers[(cut.first + rank) % count]);
    }
  }
  for (std::vector<int>* part : {&split.train, &split.validation, &split.test})
    std::sort(part->begin(), part->end());
  return split;
}

}  // namespace

std::string text_of(Shares shares) {
  return fmt::format("{}/{}/{}", shares.train, shares.validation, shares.test);
}

std::string text_of(Fold fold) { return fmt::format("fold {}/{}", fold.index, fold.count); }

Shares parse_shares(std::string_view text) {
  Shares shares;
  if (!read_numbers(text, {&shares.train, &shares.validation, &shares.test})) {
    refuse(text, "give whole percentages for training, validation and test, such as 80/10/10");
  }
  check(shares);
  return shares;
}

Split split_writers(const Corpus& corpus, Shares shares, uint64_t seed) {
  check(shares);
  const int needed = shares.test > 0 ? 3 : 2;
  return split_each_corpus(corpus, "a split of " + text_of(shares), needed, seed, [&](int count) {
    const auto nearest = [count](int share, int most) {
      return std::clamp((count * share + 50) / 100, 1, most);
    };
    const int test = shares.test > 0 ? nearest(shares.test, count - 2) : 0;
    return Cut{.test = test, .validation = nearest(shares.validation, count - test - 1)};
  });
}

Fold parse_fold(std::string_view text) {
  Fold fold;
  if (!read_numbers(text, {&fold.index, &fold.count})) {
    throw InputError(
        fmt::format("fold {}: give the fold and the number of folds, such as 2/5", text));
  }
  check(fold);
  return fold;
}

Split split_fold(const Corpus& corpus, Fold fold, uint64_t seed) {
  check(fold);
  // The largest fold must leave a writer to train on and one to validate on.
  const int needed = fold.count == 2 ? 4 : fold.count;
  const std::string purpose = fmt::format("a split into {} folds", fold.count);
  return split_each_corpus(corpus, purpose, needed, seed, [&](int count) {
    const auto end_of = [&](int64_t index) { return static_cast<int>(index * count / fold.count); };
    const int first = end_of(fold.index - 1);
    const int test = end_of(fold.index) - first;
    const int rest = count - test;
    return Cut{first, test, std::min(std::max((rest + 4) / 8, 2), rest - 1)};
  });
}

Split with_training_writers(Split split, int count, uint64_t seed) {
  if (count < 1 || count > std::ssize(split.train)) {
    throw InputError(fmt::format("training writers: must be from 1 to the split's {}, not {}",
                                 split.train.size(), count));
  }
  Random(seed, 1).shuffle(split.train);
  split.train.resize(count);
  std::sort(split.train.begin(), split.train.end());
  return split;
}

}  // namespace paraph
