#include "models/data/split.h"

#include <numeric>

#include "tests/models/data/test_files.h"

namespace paraph {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Corpus corpora_of(std::initializer_list<int> writer_counts) {
  Corpus corpus;
  int index = 0;
  for (const int count : writer_counts) {
    corpus.writers.insert(corpus.writers.end(), count, {.name = "Hindi/w", .corpus = index++});
  }
  return corpus;
}

std::vector<size_t> sizes(int writers, Shares shares) {
  const Split split = split_writers(corpora_of({writers}), shares, 1);
  return {split.train.size(), split.validation.size(), split.test.size()};
}

TEST(Shares, AreThreePercentages) {
  const Shares shares = parse_shares("70/30/0");
  EXPECT_THAT((std::vector{shares.train, shares.validation, shares.test}), ElementsAre(70, 30, 0));
  for (const char* text :
       {"", "80/20", "80/10/10/", "0.8/0.1/0.1", "80,10,10", "80//20", "99999999999/1/1"}) {
    EXPECT_THAT(refusal([&] { parse_shares(text); }), HasSubstr("such as 80/10/10"));
  }
  EXPECT_THAT(refusal([] { parse_shares("80/10/5"); }), HasSubstr("add up to 95"));
  for (const char* text : {"90/0/10", "0/50/50", "90/20/-10"}) {
    EXPECT_THAT(refusal([&] { parse_shares(text); }), HasSubstr("above 0"));
  }
}

TEST(Split, RoundsSharesAndLeavesNoneEmpty) {
  EXPECT_THAT(sizes(100, {}), ElementsAre(80, 10, 10));
  EXPECT_THAT(sizes(159, {}), ElementsAre(127, 16, 16));
  EXPECT_THAT(sizes(3, {}), ElementsAre(1, 1, 1));
  EXPECT_THAT(sizes(4, {1, 1, 98}), ElementsAre(1, 1, 2));
  EXPECT_THAT(sizes(2, {1, 99, 0}), ElementsAre(1, 1, 0));
  EXPECT_EQ(refusal([] { sizes(2, {}); }),
            "Hindi: a split of 80/10/10 needs at least 3 writers, and this corpus has 2");
}

TEST(Split, PutsEveryWriterInOnePart) {
  const Split split = split_writers(corpora_of({20, 31}), {}, 5);
  std::vector<int> all = split.train;
  all.insert(all.end(), split.validation.begin(), split.validation.end());
  all.insert(all.end(), split.test.begin(), split.test.end());
  std::sort(all.begin(), all.end());
  std::vector<int> expected(51);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(all, expected);
}

TEST(Split, DependsOnTheSeedAndNotOnOtherCorpora) {
  const std::vector<int> alone = split_writers(corpora_of({40}), {}, 5).test;
  std::vector<int> second;
  for (const int writer : split_writers(corpora_of({17, 40}), {}, 5).test) {
    if (writer >= 17) second.push_back(writer - 17);
  }
  EXPECT_EQ(second, alone);
  EXPECT_NE(split_writers(corpora_of({40}), {}, 6).test, alone);
}

}  // namespace
}  // namespace paraph
