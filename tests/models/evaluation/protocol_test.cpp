#include "models/evaluation/protocol.h"

#include <cmath>
#include <set>

#include "models/evaluation/scores_csv.h"
#include "tests/models/counted_corpus.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Writer 0's decisions with a label, as "references>query".
std::vector<std::string> asked(const Trial& trial, Label label) {
  std::vector<std::string> result;
  for (const Decision& decision : trial.decisions) {
    if (decision.writer != 0 || decision.label != label) continue;
    std::string text;
    for (const int sample : trial.reference_sets[decision.reference_set])
      text += std::to_string(sample);
    result.push_back(text.append(">").append(std::to_string(decision.query)));
  }
  return result;
}

TEST(Protocol, OneReferenceTakesAllPairs) {
  const Trial trial = list_decisions(corpus_of({{3, 2}, {1, 1}, {1, 0}}), {0, 1}, {});
  EXPECT_THAT(asked(trial, Label::genuine), ElementsAre("0>1", "0>2", "1>2"));
  EXPECT_THAT(asked(trial, Label::skilled), ElementsAre("0>3", "0>4", "1>3", "1>4", "2>3", "2>4"));
  EXPECT_THAT(asked(trial, Label::random), ElementsAre("0>5", "1>5", "2>5"));
  EXPECT_EQ(trial.writers_left_out, 0);
}

TEST(Protocol, FirstTakesOneSetAndCountsWritersWithTooFew) {
  const Corpus corpus = corpus_of({{4, 1}, {2, 5}});
  const Trial trial = list_decisions(corpus, {0, 1}, {.references = 2, .first = true});
  EXPECT_THAT(asked(trial, Label::genuine), ElementsAre("01>2", "01>3"));
  EXPECT_THAT(asked(trial, Label::skilled), ElementsAre("01>4"));
  EXPECT_EQ(trial.writers_left_out, 1);
  EXPECT_THAT(asked(list_decisions(corpus, {0}, {.first = true}), Label::genuine),
              ElementsAre("0>1", "0>2", "0>3"));
  EXPECT_THAT(refusal([&] { list_decisions(corpus, {0}, {.references = 0}); }),
              HasSubstr("references 0"));
}

TEST(Protocol, DrawsAreSeededAndNeverAskAboutAReference) {
  const Corpus corpus = corpus_of({{24, 30}, {24, 30}, {24, 30, 1}});
  const Trial trial = list_decisions(corpus, {0, 1, 2}, {.references = 5, .seed = 1});
  EXPECT_EQ(asked(trial, Label::genuine).size(), 10 * 19);
  EXPECT_EQ(asked(trial, Label::skilled).size(), 10 * 30);
  EXPECT_EQ(asked(trial, Label::random).size(), 10 * 10);
  std::set<std::pair<int, int>> seen;
  for (const Decision& decision : trial.decisions) {
    const std::vector<int>& references = trial.reference_sets[decision.reference_set];
    std::set<int> involved(references.begin(), references.end());
    involved.insert(decision.query);
    EXPECT_EQ(involved.size(), 6);
    EXPECT_TRUE(seen.emplace(decision.reference_set, decision.query).second);
    const Sample& query = corpus.samples[decision.query];
    EXPECT_EQ(query.forged, decision.label == Label::skilled);
    EXPECT_EQ(query.writer != decision.writer, decision.label == Label::random);
    EXPECT_EQ(corpus.writers[query.writer].corpus, corpus.writers[decision.writer].corpus);
  }
  const auto genuine_alone = [&](uint64_t seed) {
    return asked(list_decisions(corpus, {0}, {.references = 5, .seed = seed}), Label::genuine);
  };
  EXPECT_EQ(genuine_alone(1), asked(trial, Label::genuine));
  EXPECT_NE(genuine_alone(2), asked(trial, Label::genuine));
}

TEST(Protocol, DoesNotRepeatASetOfReferences) {
  EXPECT_LE(list_decisions(corpus_of({{3, 1}}), {0}, {.references = 2}).reference_sets.size(), 3);
}

TEST(Protocol, AveragesOverReferencesAndRefusesNan) {
  Trial trial = list_decisions(corpus_of({{3, 1}}), {0}, {.references = 2, .first = true});
  fill_distances(trial, [](int reference, int query) { return 10.0F * query + reference; });
  EXPECT_EQ(trial.decisions.at(0).distance, 20.5);
  EXPECT_EQ(trial.decisions.at(1).distance, 30.5);
  EXPECT_THROW(fill_distances(trial, [](int, int) { return NAN; }), std::runtime_error);
}

using ScoresCsv = FolderTest;

TEST_F(ScoresCsv, KeepsNamesAsText) {
  const Corpus corpus{.writers = {{"=SUM(1)/a"}},
                      .samples = {{"a,1.png"}, {"b \"2\".png"}, {"-c.png"}}};
  const Trial trial{{{0, 1}, {2}},
                    {{0, 0, 2, Label::skilled, 0.1F}, {0, 1, 0, Label::random, 2.5F}}};
  write_scores_csv(file("scores.csv"), corpus, trial);
  EXPECT_EQ(contents_of(file("scores.csv")), R"(writer,reference,query,label,distance
"'=SUM(1)/a","a,1.png|b ""2"".png","'-c.png",skilled,0.1
"'=SUM(1)/a","'-c.png","a,1.png",random,2.5
)");
  EXPECT_THAT(refusal([&] { write_scores_csv(folder / "no/scores.csv", corpus, trial); }),
              HasSubstr("no/scores.csv: cannot be written"));
}

}  // namespace
}  // namespace paraph
