#include "models/data/split.h"

#include <numeric>

#include "tests/test_files.h"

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

TEST(Fold, IsOneOfAtLeastTwo) {
  EXPECT_EQ(parse_fold("2/5").index, 2);
  EXPECT_EQ(parse_fold("2/5").count, 5);
  for (const char* text : {"", "2", "2/5/1", "2 of 5"}) {
    EXPECT_THAT(refusal([&] { parse_fold(text); }), HasSubstr("such as 2/5"));
  }
  for (const char* text : {"0/5", "6/5", "1/1"}) {
    EXPECT_THAT(refusal([&] { parse_fold(text); }), HasSubstr("from 1 to K"));
  }
}

TEST(Fold, TestsEveryWriterOnceAndUsesEveryWriterEachTime) {
  const Corpus corpus = corpora_of({40, 7});
  std::vector<int> tested(47);
  for (int index = 1; index <= 5; ++index) {
    const Split split = split_fold(corpus, {index, 5}, 3);
    std::vector<int> used(47);
    for (const auto* part : {&split.train, &split.validation, &split.test}) {
      for (const int writer : *part) ++used[writer];
    }
    EXPECT_THAT(used, testing::Each(1));
    EXPECT_EQ(split.validation.size(), 4 + 2);
    for (const int writer : split.test) ++tested[writer];
  }
  EXPECT_THAT(tested, testing::Each(1));
  EXPECT_EQ(split_fold(corpora_of({3}), {3, 3}, 1).train.size(), 1);
  EXPECT_THAT(refusal([] { split_fold(corpora_of({3}), {1, 2}, 1); }), HasSubstr("at least 4"));
  EXPECT_THAT(refusal([] { split_fold(corpora_of({9}), {1, 10}, 1); }), HasSubstr("at least 10"));
}

TEST(TrainingWriters, AreNestedAndLeaveTheOtherPartsAlone) {
  const Split whole = split_writers(corpora_of({20}), {}, 1);
  std::vector<int> fewer;
  for (int count = 1; count <= 16; ++count) {
    const Split split = with_training_writers(whole, count, 7);
    EXPECT_EQ(split.train.size(), count);
    EXPECT_THAT(split.train, testing::IsSupersetOf(fewer));
    EXPECT_EQ(split.validation, whole.validation);
    EXPECT_EQ(split.test, whole.test);
    fewer = split.train;
  }
  EXPECT_EQ(fewer, whole.train);
  EXPECT_THAT(refusal([&] { with_training_writers(whole, 17, 7); }), HasSubstr("split's 16"));
  EXPECT_THAT(refusal([&] { with_training_writers(whole, 0, 7); }), HasSubstr("not 0"));
}

}  // namespace
}  // namespace paraph
