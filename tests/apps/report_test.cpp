// The numbers in report.html, and where it is written. tests/browser opens it in Chromium.
#include <fmt/core.h>

#include "tests/apps/command_test.h"

namespace paraph {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string between(const std::string& text, const std::string& before, const std::string& after) {
  const size_t found = text.find(before);
  if (found == std::string::npos) throw std::runtime_error("the page lacks " + before);
  const size_t start = found + before.size();
  return text.substr(start, text.find(after, start) - start);
}

class Report : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    succeed("synth --out pens --kind pen --writers 12 --genuine 6 --forged 4");
  }

  Outcome train(const std::string& flags) const {
    return succeed("train pens --model osvnet --split 50/25/25 --device cpu --threads 1 " + flags);
  }
  Outcome eval(const std::string& arguments) const {
    return succeed("eval --device cpu --threads 1 --json " + arguments);
  }
  std::string page(const std::string& name = "run/report.html") const {
    return contents_of(folder / name);
  }

  static void expect_numbers(const std::string& html, const nlohmann::json& result) {
    for (const auto& [name, count] : result["confusion"].items()) {
      EXPECT_EQ(between(html, "id='" + name + "'>", "<"), count.dump()) << name;
    }
    for (const auto& [card, key] : {std::pair{"Equal error rate", "eer"},
                                    {"Accuracy", "accuracy"},
                                    {"FAR", "far"},
                                    {"FRR", "frr"}}) {
      EXPECT_EQ(between(html, fmt::format("{}<b>", card), "%"),
                fmt::format("{:.1f}", 100 * result[key].get<double>()));
    }
  }
};

TEST_F(Report, TrainingShowsOnlyValidationWritersAndEvalOnlyTestWriters) {
  const double eer = train("--out run --steps 40 --json").json()["validation_eer"];
  const std::string trained = page();
  EXPECT_THAT(trained, HasSubstr("<b>3 validation writers</b>"));
  EXPECT_EQ(between(trained, "Equal error rate<b>", "%"), fmt::format("{:.1f}", 100 * eer));

  const nlohmann::json result = eval("run").json();
  const std::string evaluated = page();
  EXPECT_THAT(evaluated, HasSubstr("<b>3 test writers</b>"));
  expect_numbers(evaluated, result);
  for (const auto& [share, names] : result["writers"].items()) {
    for (const std::string name : names) {
      EXPECT_EQ(trained.find(name) != std::string::npos, share == "validation") << name;
      EXPECT_EQ(evaluated.find(name) != std::string::npos, share == "test") << name;
    }
  }
}

TEST_F(Report, AnotherEvaluationHasAPageOfItsOwnUntilAnotherRunTakesTheFolder) {
  train("--out run --steps 10");
  const std::string own = page();
  const nlohmann::json result = eval("run pens/ --references 3 --against random").json();
  const std::string other = "run/reports/pens-references-3-against-random.html";
  expect_numbers(page(other), result);
  EXPECT_TRUE(page() == own);

  write("run/reports/mine.html", "precious");
  train("--out run --steps 0 --overwrite");
  EXPECT_FALSE(exists(folder / other));
  EXPECT_EQ(page("run/reports/mine.html"), "precious");
}

TEST_F(Report, BeforeTrainingIsTheRunsOwnStart) {
  const auto map = [&](const std::string& run, const std::string& title) {
    return between(page(run + "/report.html"), "<h3>" + title + "</h3>", "</svg>");
  };
  train("--out untrained --steps 0 --seed 7");
  train("--out run --steps 40 --seed 7");
  EXPECT_EQ(map("run", "Before training"), map("untrained", "After training"));
  EXPECT_NE(map("run", "Before training"), map("run", "After training"));
}

TEST_F(Report, ResultsStandWhenThereCanBeNoReport) {
  write("run/report.html", "precious");
  write("run/reports", "not a folder");
  EXPECT_THAT(train("--out run --steps 10").err, HasSubstr("no report was written"));
  for (const std::string arguments : {"run", "run pens"}) {
    const Outcome outcome = eval(arguments);
    EXPECT_TRUE(outcome.json()["eer"].is_number());
    EXPECT_THAT(outcome.err, HasSubstr("no report was written"));
  }
  EXPECT_EQ(page(), "precious");
}

TEST_F(Report, AModelFileAloneReportsWhereItIsTold) {
  train("--out run --steps 10");
  EXPECT_THAT(eval("run/model.safetensors pens").err, HasSubstr("--report"));
  write("mine.html", "<p>Not a report</p>");
  EXPECT_EQ(paraph("eval run pens --report mine.html").status, 2);
  const nlohmann::json result = eval("run/model.safetensors pens --report here.html").json();
  expect_numbers(page("here.html"), result);
}

TEST_F(Report, WithoutForgeriesOtherWritersStandIn) {
  for (const auto& writer : std::filesystem::directory_iterator(folder / "pens")) {
    if (writer.is_directory()) remove_all(writer.path() / "forged");
  }
  train("--out run --steps 10");
  EXPECT_THAT(page(), HasSubstr("The nearest random forgeries"));
  nlohmann::json result = eval("run").json();
  expect_numbers(page(), result["random"]);
  EXPECT_THAT(page(), Not(HasSubstr("skilled forgeries")));
}

}  // namespace
}  // namespace paraph
