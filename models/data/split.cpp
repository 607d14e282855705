#include "models/data/split.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "kernels/device/random.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
  throw InputError(fmt::format("split {}: {}", text, cause));
}

std::string text_of(Shares shares) {
  return fmt::format("{}/{}/{}", shares.train, shares.validation, shares.test);
}

void check(Shares shares) {
  if (shares.train < 1 || shares.validation < 1 || shares.test < 0) {
    refuse(text_of(shares),
           "training and validation need a share above 0, and only test may have 0");
  }
  const int64_t sum = int64_t{shares.train} + shares.validation + shares.test;
  if (sum != 100) refuse(text_of(shares), fmt::format("the shares add up to {}, not 100", sum));
}

}  // namespace

Shares parse_shares(std::string_view text) {
  Shares shares;
  const char* next = text.data();
  const char* const end = next + text.size();
  for (int* share : {&shares.train, &shares.validation, &shares.test}) {
    const auto [stop, error] = std::from_chars(next, end, *share);
    const bool last = share == &shares.test;
    if (error != std::errc() || (last ? stop != end : stop == end || *stop != '/')) {
      refuse(text, "give whole percentages for training, validation and test, such as 80/10/10");
    }
    if (!last) next = stop + 1;
  }
  check(shares);
  return shares;
}

Split split_writers(const Corpus& corpus, Shares shares, uint64_t seed) {
  check(shares);
  std::map<int, std::vector<int>> writers_of_corpus;
  for (int writer = 0; writer < std::ssize(corpus.writers); ++writer) {
    writers_of_corpus[corpus.writers[writer].corpus].push_back(writer);
  }
  Split split;
  for (auto& entry : writers_of_corpus) {
    std::vector<int>& writers = entry.second;
    const int count = static_cast<int>(writers.size());
    const int needed = shares.test > 0 ? 3 : 2;
    if (count < needed) {
      const std::string& name = corpus.writers[writers[0]].name;
      throw InputError(
          fmt::format("{}: a split of {} needs at least {} writers, and this corpus has {}",
                      name.substr(0, name.find('/')), text_of(shares), needed, count));
    }
    const auto nearest = [count](int share, int most) {
      return std::clamp((count * share + 50) / 100, 1, most);
    };
    const int test = shares.test > 0 ? nearest(shares.test, count - 2) : 0;
    const int validation = nearest(shares.validation, count - test - 1);
    Random(seed).shuffle(writers);
    for (int rank = 0; rank < count; ++rank) {
      (rank < test                ? split.test
       : rank < test + validation ? split.validation
                                  : split.train)
          .push_back(writers[rank]);
    }
  }
  for (std::vector<int>* part : {&split.train, &split.validation, &split.test})
    std::sort(part->begin(), part->end());
  return split;
}

}  // namespace paraph
