#include "models/data/preprocess.h"

#include "kernels/device/random.h"
#include "models/data/ink.h"
#include "models/data/marks.h"
#include "models/data/resample.h"
#include "models/data/series.h"
#include "tests/models/data/scribble.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr int height = 78;
constexpr int width = 110;

GreyImage on_larger_page(const GreyImage& image, int top, int left, int page_height,
                         int page_width) {
  GreyImage page = white_page(page_height, page_width);
  for (int y = 0; y < image.height; ++y)
    std::copy_n(image.row(y), image.width, page.row(top + y) + left);
  return page;
}

// About the origin, and askew by a degree.
bool is_on_frame(int y, int x, int half_height, int half_width) {
  const double outside =
      std::max(std::abs(y + x / 60.0) - half_height, std::abs(x - y / 60.0) - half_width);
  return outside >= 0 && outside < 3;
}

size_t count_marks(const GreyImage& image) { return join_runs(find_runs(image, 0)).size(); }

class Cleaning : public testing::Test {
 protected:
  static GreyImage clean(const GreyImage& scan) {
    return preprocess(scan, Preprocessing::clean, height, width);
  }
  double error(const GreyImage& scan) const { return difference(clean(scan), reference); }
  template <class Change>
  double error_after(Change change) const {
    return error(changed(original, change));
  }

  const GreyImage original = scribble();
  const GreyImage reference = clean(original);
  Random random{1};
};

TEST_F(Cleaning, GivesBrightInkOnZeroAndTellsSignaturesApart) {
  EXPECT_GT(std::count(reference.pixels.begin(), reference.pixels.end(), 0), 0.7 * height * width);
  EXPECT_EQ(*std::max_element(reference.pixels.begin(), reference.pixels.end()), 255);
  EXPECT_GT(error(scribble(17)), 1);  // One more loop.
}

TEST_F(Cleaning, IgnoresPaperPenAndPolarity) {
  EXPECT_LT(error_after([](int value, int, int) { return 0.8 * value; }), 0.01);
  EXPECT_LT(error_after([](int value, int, int) { return 10 + 0.2 * value; }), 0.02);
  EXPECT_LT(error_after([](int value, int, int) { return 204 + 0.2 * value; }), 0.02);
  EXPECT_EQ(error_after([](int value, int, int) { return 255 - value; }), 0);
  EXPECT_LT(error_after([](int value, int, int) { return 250 - 0.4 * value; }), 0.02);
  EXPECT_LT(error_after([](int value, int, int) { return value < 128 ? 0 : 255; }), 0.15);
}

TEST_F(Cleaning, IgnoresLightAndGrain) {
  EXPECT_LT(error_after([](int value, int, int x) { return value * (1 - x / 800.0); }), 0.05);
  EXPECT_LT(error_after([](int value, int y, int x) { return value * (x + y > 250 ? 0.55 : 1); }),
            0.1);
  EXPECT_LT(error_after([&](int value, int, int) { return random.normal(30 + 0.7 * value, 8); }),
            0.1);
  EXPECT_LT(error_after([](int value, int y, int) { return value * (y % 20 == 0 ? 0.85 : 1); }),
            0.05);
}

TEST_F(Cleaning, IgnoresMarginAndResolution) {
  EXPECT_EQ(error(on_larger_page(original, 403, 57, 600, 900)), 0);
  EXPECT_EQ(error(resample(original, {30, 108}, {36, 346}, 78, 310)), 0);
  EXPECT_LT(error(scribble(0, 3)), 0.1);
}

TEST_F(Cleaning, IgnoresDustHolesAndEdges) {
  GreyImage page = on_larger_page(original, 200, 200, 500, 800);
  draw_disc(page, 100, 650, 3);
  draw_disc(page, 400, 90, 14);
  EXPECT_EQ(error(page), 0);
  EXPECT_LT(error_after([&](int value, int, int) { return random.chance(0.002) ? 0 : value; }),
            0.05);
  EXPECT_EQ(
      error_after([](int value, int y, int x) { return x == 372 || y == 3 + x / 60 ? 0 : value; }),
      0);
}

TEST_F(Cleaning, FindsASignatureAnywhereOnAPage) {
  for (const int top : {0, 130, 800, 1614}) {
    for (const int left : {0, 430, 860}) {
      GreyImage page = on_larger_page(original, top, left, 1754, 1240);
      std::fill_n(page.row(1748), 3 * page.width, 0);  // The edge of the sheet.
      EXPECT_EQ(error(page), 0) << top << ' ' << left;
    }
  }
}

TEST_F(Cleaning, IgnoresFoldsStreaksAndABoxToSignIn) {
  const GreyImage page = on_larger_page(original, 600, 400, 1000, 900);
  const auto error_with = [&](auto is_line) {
    return error(
        changed(page, [&](int value, int y, int x) { return is_line(y, x) ? 40 : value; }));
  };
  EXPECT_EQ(error_with([](int y, int x) { return std::abs(y - 200 - x / 50) < 2; }), 0);
  EXPECT_EQ(error_with([](int, int x) { return x / 2 == 75; }), 0);
  EXPECT_EQ(error_with([](int y, int x) { return is_on_frame(y - 670, x - 590, 60, 180); }), 0);
}

TEST_F(Cleaning, FindsTheSheetOnADesk) {
  const auto photograph = [&](int value, int y, int x) {
    const bool on_sheet = std::abs(y - 250 + 0.1 * (x - 400)) < 150 && std::abs(x - 400) < 280;
    return on_sheet ? random.normal(20 + 0.75 * value, 2) : random.normal(70, 15);
  };
  EXPECT_LT(error(changed(on_larger_page(original, 180, 200, 500, 800), photograph)), 0.05);
}

TEST(Ink, KeepsDotsAndDetachedStrokes) {
  GreyImage page = on_larger_page(scribble(), 100, 100, 400, 800);
  draw_disc(page, 120, 250, 2.5);
  draw_disc(page, 190, 455, 2.5);
  for (int x = 150; x < 400; ++x) draw_disc(page, 240, x, 2);
  for (int y = 150; y < 190; ++y) draw_disc(page, y, 70, 2);
  EXPECT_EQ(count_marks(extract_ink(page)), 5);
}

TEST(Marks, JoinAtCornersAndFromBelow) {
  const GreyImage image{3, 7, {1, 0, 1, 0, 0, 0, 1,  //
                               1, 0, 1, 0, 0, 0, 0,  //
                               0, 1, 0, 0, 1, 1, 0}};
  std::vector<int64_t> areas;
  for (const Mark& mark : join_runs(find_runs(image, 0))) areas.push_back(mark.area);
  EXPECT_THAT(areas, ElementsAre(5, 1, 2));
}

TEST(Marks, ByTheMillionAreRefused) {
  GreyImage halftone = black_image(2600, 4000);
  for (size_t pixel = 0; pixel < halftone.pixels.size(); pixel += 2) halftone.pixels[pixel] = 255;
  EXPECT_THAT(refusal([&] { find_runs(halftone, 0); }), HasSubstr("specks"));
}

TEST(Resample, InterpolatesUpAndAveragesDown) {
  EXPECT_THAT(resample({1, 2, {0, 200}}, {0, 1}, {0, 2}, 1, 4).pixels,
              ElementsAre(0, 50, 150, 200));
  EXPECT_THAT(resample({6, 1, {0, 0, 80, 0, 0, 0}}, {0, 6}, {0, 1}, 3, 1).pixels,
              ElementsAre(10, 30, 0));
}

TEST(Preprocessing, ResizeChangesNothingButTheSize) {
  const GreyImage scan = changed(scribble(), [](int value, int, int) { return 0.8 * value; });
  EXPECT_EQ(difference(preprocess(scan, Preprocessing::resize, scan.height, scan.width), scan), 0);
}

TEST(Preprocessing, StandardizedHasPaperAtZeroAndADeviationOfOne) {
  for (const auto mode : {Preprocessing::standardized, Preprocessing::box_standardized}) {
    const GreyImage image = preprocess(scribble(), mode, height, width);
    Series values(image.pixels.begin(), image.pixels.end());
    EXPECT_EQ(quantile(values, 0.5), 0);
    EXPECT_NEAR(deviation(values) * pixel_scale(mode), 1, 0.01);
    const GreyImage dim = changed(scribble(), [](int value, int, int) { return 60 + value / 2; });
    EXPECT_LT(difference(preprocess(dim, mode, height, width), image), 0.05);
  }
}

TEST(Preprocessing, OnlyTheBoxIgnoresTheMargin) {
  const auto error = [](Preprocessing mode) {
    return difference(preprocess(on_larger_page(scribble(), 90, 30, 300, 500), mode, height, width),
                      preprocess(scribble(), mode, height, width));
  };
  EXPECT_EQ(error(Preprocessing::box_standardized), 0);
  EXPECT_GT(error(Preprocessing::standardized), 0.5);
}

TEST(Preprocessing, OtsuWhitensThePaperAndKeepsTheGreysOfInk) {
  const auto on_paper = [](int paper, int grain) {
    return changed(scribble(), [=](int value, int y, int x) {
      return value < 128 ? 40 + x % 30 : paper + (x + y) % 2 * grain;
    });
  };
  const GreyImage scan = on_paper(200, 6);
  EXPECT_EQ(preprocess(scan, Preprocessing::otsu, scan.height, scan.width).pixels,
            on_paper(255, 0).pixels);
}

TEST(Preprocessing, NamesAreThoseOfModelFiles) {
  for (const char* name : {"resize", "clean", "standardized", "box_standardized", "otsu",
                           "pen_features", "time_functions", "feature_table"}) {
    EXPECT_EQ(preprocessing_name(parse_preprocessing(name)), name);
  }
  EXPECT_THAT(refusal([] { parse_preprocessing("sobel"); }), HasSubstr("sobel"));
}

using BlankPage = FolderTest;

TEST_F(BlankPage, IsRefusedInEveryModeByName) {
  Random random(2);
  const GreyImage white = white_page(140, 380);
  GreyImage speck = white;
  draw_disc(speck, 70, 200, 6);
  const std::vector<GreyImage> pages = {
      white,
      speck,
      black_image(140, 380),
      black_image(1, 1),
      GreyImage{1, 3, {255, 0, 255}},
      changed(white, [&](int, int, int) { return random.normal(200, 10); }),
      changed(white, [&](int, int, int) { return random.chance(0.01) ? 0 : 255; }),
      changed(white, [](int, int y, int x) { return x + y > 250 ? 120 : 240 - x / 10; }),
      changed(white, [](int, int y, int x) { return std::abs(y - 80 - x / 40) < 2 ? 0 : 255; }),
      changed(white,
              [](int, int y, int x) { return is_on_frame(y - 70, x - 190, 40, 150) ? 0 : 255; }),
      changed(white, [](int, int y, int x) { return y % 40 < 2 || x % 40 < 2 ? 120 : 255; }),
      changed(white_page(600, 600),
              [](int, int y, int x) {  // A hair.
                return y > 300 && std::abs(std::hypot(y - 300, x - 300) - 20) < 1 ? 0 : 255;
              }),
  };
  for (const GreyImage& page : pages) {
    write_png(file("blank.png"), page);
    for (const Preprocessing mode :
         {Preprocessing::resize, Preprocessing::clean, Preprocessing::standardized,
          Preprocessing::box_standardized, Preprocessing::otsu}) {
      EXPECT_THAT(refusal([&] { load_scan(file("blank.png"), mode, height, width); }),
                  StartsWith(file("blank.png").string() + ": is blank"));
    }
  }
}

}  // namespace
}  // namespace paraph
