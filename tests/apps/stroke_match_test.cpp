#include <stb_image.h>

#include <cmath>

#include "models/data/grey_image.h"
#include "tests/apps/command_test.h"

namespace paraph {
namespace {

class StrokeMatchCommands : public CommandTest {
 protected:
  void SetUp() override {
    CommandTest::SetUp();
    succeed("synth --out scans --writers 6 --genuine 3 --forged 2");
  }

  std::string train(const std::string& flags) const {
    succeed("train scans --out run --overwrite --device cpu --batch 2 " + flags);
    return settings_of("run")["model"];
  }

  // A wave, whose last third may be upright bars instead.
  void write_wave(const std::string& name, bool ends_in_bars) const {
    GreyImage scan{200, 640, std::vector<uint8_t>(200 * 640, 255)};
    for (int y = 40; y < 160; ++y) {
      for (int x = 20; x < 620; ++x) {
        const double slope = std::hypot(1, 55 / 60.0 * std::cos(x / 60.0));
        const bool on_wave = std::abs(y - 100 - 55 * std::sin(x / 60.0)) < 2 * slope;
        if (ends_in_bars && x >= 420 ? x % 95 < 4 : on_wave) scan.row(y)[x] = 0;
      }
    }
    write_png(folder / name, scan);
  }

  // Below the legend: how many pixels are orange or red, in each eighth of the width.
  struct Picture {
    int height;
    std::array<int, 8> coloured{};
  };

  Picture explain(const std::string& references, const std::string& queries) const {
    const Outcome outcome =
        paraph("verify run --explain why.png --reference " + references + " --query " + queries);
    EXPECT_LE(outcome.status, 1) << outcome.err;
    Picture picture{};
    int width = 0;
    const std::unique_ptr<uint8_t, void (*)(void*)> pixels(
        stbi_load((folder / "why.png").c_str(), &width, &picture.height, nullptr, 3),
        stbi_image_free);
    for (int pixel = 60 * width; pixel < picture.height * width; ++pixel) {
      const uint8_t* colour = pixels.get() + 3 * pixel;
      picture.coloured[pixel % width * 8 / width] += colour[0] > colour[2] + 40;
    }
    return picture;
  }
};

TEST_F(StrokeMatchCommands, ItIsTheDefaultUnlessAnEmbeddingIsAskedFor) {
  EXPECT_EQ(train("--steps 0"), "stroke-match");
  EXPECT_THAT(succeed("embed run scans/001/genuine/* --out rows.npy").out,
              testing::HasSubstr("3x12672"));
  EXPECT_EQ(train("--steps 0 --recipe triplet"), "signet");
  for (const std::string flags : {"--recipe paper", "--distance manhattan"}) {
    EXPECT_EQ(train("--steps 0 " + flags), "twin-cnn") << flags;
  }
  expect_refused("train scans --out other --model stroke-match --loss triplet", "no embedding");
}

TEST_F(StrokeMatchCommands, AnExplanationColoursTheStrokesThatDiffer) {
  train("--steps 0");
  write_wave("wave.png", false);
  write_wave("bars.png", true);
  const Picture same = explain("bars.png wave.png", "wave.png");
  EXPECT_THAT(same.coloured, testing::Each(0));
  EXPECT_GT(explain("wave.png", "wave.png wave.png").height, 1.5 * same.height);

  const Picture other = explain("wave.png", "bars.png");
  // The bars also move the frame, so the start of the wave is not quite the same either.
  EXPECT_GT(other.coloured[3], 2 * other.coloured[0]);
}

TEST_F(StrokeMatchCommands, AnExplanationReplacesNoScanAndNeedsLocalMatching) {
  const std::string verify =
      "verify run --reference scans/001/genuine/01.png --query scans/001/forged/01.png --explain ";
  const std::string scan = contents_of(folder / "scans/001/forged/02.png");
  train("--steps 0");
  expect_refused(verify + "scans/001/forged/02.png", "is not replaced");
  EXPECT_EQ(contents_of(folder / "scans/001/forged/02.png"), scan);
  expect_refused(verify + "why.jpg", ".png");
  expect_refused(verify + "why.png --query scans/*/*/* scans/001/*/*", "at most 32");
  train("--steps 0 --model signet");
  expect_refused(verify + "why.png", "signet does not compare");
  EXPECT_FALSE(exists(folder / "why.png"));
}

}  // namespace
}  // namespace paraph
