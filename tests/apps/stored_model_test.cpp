// format_1.safetensors is an osvnet with a similarity head, trained on `paraph synth --kind pen`.
// Every release must open it and give the same distance.
#include <fmt/core.h>

#include <cmath>

#include "tests/apps/command_test.h"

namespace paraph {
namespace {

class StoredModel : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    write("a.csv", loops(7, 11));
    write("b.csv", loops(7.5, 9));
  }

  static std::string loops(double across, double down) {
    std::string text = "x,y,time,pressure\n";
    for (int at = 0; at < 300; ++at) {
      text += fmt::format("{},{},{},{}\n", at * 4 + std::lround(90 * std::cos(at / across)),
                          std::lround(200 * std::sin(at / down)), at * 10, 300 + at % 50);
    }
    return text;
  }

  const std::string stored = contents_of(PARAPH_STORED_MODEL);
  const std::string verify = "verify model --reference a.csv --query b.csv --precision f32 --json";
};

TEST_F(StoredModel, OfFormatOneGivesItsDistance) {
  write("model", stored);
  const nlohmann::json result = succeed(verify).json();
  EXPECT_NEAR(result["results"][0]["distance"], 0.427545, 1e-4);
  EXPECT_NEAR(result["threshold"], 0.446529, 1e-6);
}

TEST_F(StoredModel, IsRefusedWhenCutShortAlteredOrNewer) {
  write("model", stored.substr(0, stored.size() - 1));
  expect_refused(verify, "cut short");
  std::string newer = stored;
  const std::string key = R"("paraph_format":")";
  newer.at(newer.find(key) + key.size()) = '2';
  write("model", newer);
  expect_refused(verify, "checksum");
  newer.at(newer.find("checksum")) = 'C';
  write("model", newer);
  expect_refused(verify, "format 2");
}

}  // namespace
}  // namespace paraph
