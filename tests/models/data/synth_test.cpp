#include "models/data/synth/synth.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <omp.h>

#include <cmath>
#include <fstream>
#include <map>
#include <numbers>
#include <numeric>
#include <set>

#include "kernels/errors.h"
#include "models/data/preprocess.h"
#include "models/data/scan.h"
#include "models/data/synth/kinematics.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSubsetOf;
using testing::Key;
using testing::ThrowsMessage;
using Values = std::vector<double>;
using Files = std::map<std::string, std::string>;

Files read_files(const fs::path& folder) {
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    files[entry.path().lexically_relative(folder)] = contents_of(entry.path());
  }
  return files;
}

// The chance that one of `high` exceeds one of `low`.
double auc(const Values& low, const Values& high) {
  double wins = 0;
  for (const double a : low) {
    for (const double b : high) wins += b > a ? 1 : b == a ? 0.5 : 0;
  }
  return wins / static_cast<double>(low.size() * high.size());
}

double mean(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// What can be measured of a scan without reading it.
std::map<std::string, double> side_features(const fs::path& path) {
  const GreyImage scan = read_scan(path);
  const double paper = scan.pixels.front();
  synth::Bounds box;
  Values ink;
  for (int row = 0; row < scan.height; ++row) {
    for (int column = 0; column < scan.width; ++column) {
      const double darkness = paper - scan.pixels[row * scan.width + column];
      if (darkness < 40) continue;
      ink.push_back(darkness);
      box.add(synth::Point(column, row));
    }
  }
  return {{"canvas width", scan.width},
          {"canvas height", scan.height},
          {"paper brightness", paper},
          {"mean ink darkness", mean(ink)},
          {"darkest ink", *std::max_element(ink.begin(), ink.end())},
          {"amount of ink", ink.size()},
          {"ink width", box.width()},
          {"ink height", box.height()},
          {"left margin", box.left},
          {"file size", fs::file_size(path)}};
}

// Between two thumbnails, whatever the darkness of their ink.
double cosine_distance(const GreyImage& a, const GreyImage& b) {
  const auto dot = [](const GreyImage& left, const GreyImage& right) {
    return std::inner_product(left.pixels.begin(), left.pixels.end(), right.pixels.begin(), 0.0);
  };
  return 1 - dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

struct Motion {
  double seconds = 0;
  int speed_peaks = 0;
};

// Also checks each row of the file.
Motion read_motion(const fs::path& path) {
  std::ifstream file(path);
  std::string header;
  std::getline(file, header);
  EXPECT_EQ(header, "x,y,time,pressure");
  std::vector<synth::Point> points;
  Motion motion;
  double x = 0;
  double y = 0;
  double pressure = 0;
  for (char comma = 0; file >> x >> comma >> y >> comma >> motion.seconds >> comma >> pressure;) {
    EXPECT_NEAR(motion.seconds, points.size() / synth::samples_per_second, 1e-9);
    EXPECT_TRUE(pressure >= 0 && pressure <= 1) << pressure;
    points.emplace_back(x, y);
  }
  EXPECT_TRUE(file.eof()) << path;
  constexpr size_t step = 4;  // long enough that the rounding of positions makes no peaks
  const auto speed = [&](size_t at) { return std::abs(points[at + step] - points[at]); };
  for (size_t at = step; at + 2 * step < points.size(); at += step) {
    motion.speed_peaks += speed(at) > std::max(speed(at - step), speed(at + step));
  }
  return motion;
}

class Synth : public FolderTest {
 protected:
  Files corpus(const SynthOptions& options) const {
    const fs::path out = folder / "corpus";
    fs::remove_all(out);
    write_synthetic_corpus(out, options, {});
    return read_files(out);
  }

  fs::path sample(int writer, std::string_view label, int index, std::string_view type) const {
    return folder / fmt::format("{:03}/{}/{:02}.{}", writer + 1, label, index + 1, type);
  }
};

TEST_F(Synth, WritesThePlainLayout) {
  EXPECT_THAT(
      corpus({.writers = 2, .genuine = 2, .forged = 1}),
      ElementsAre(Key("001/forged/01.png"), Key("001/genuine/01.png"), Key("001/genuine/02.png"),
                  Key("002/forged/01.png"), Key("002/genuine/01.png"), Key("002/genuine/02.png")));
  EXPECT_THAT(corpus({.writers = 1, .genuine = 1, .forged = 0, .kind = SynthKind::pen}),
              ElementsAre(Key("001/genuine/01.csv")));
}

TEST_F(Synth, DependsOnTheSeedButNotOnThreadsOrCounts) {
  const int threads = omp_get_max_threads();
  for (const SynthKind kind : {SynthKind::scan, SynthKind::pen}) {
    omp_set_num_threads(1);
    const Files few = corpus({.writers = 3, .genuine = 2, .forged = 2, .kind = kind});
    omp_set_num_threads(3);
    const Files more = corpus({.writers = 5, .genuine = 3, .forged = 5, .kind = kind});
    omp_set_num_threads(threads);
    EXPECT_THAT(few, IsSubsetOf(more));

    const Files other = corpus({.writers = 3, .genuine = 2, .forged = 2, .kind = kind, .seed = 1});
    std::set<std::string> distinct;
    for (const auto& [name, bytes] : more) distinct.insert(bytes);
    for (const auto& [name, bytes] : other) distinct.insert(bytes);
    EXPECT_EQ(distinct.size(), more.size() + other.size());
  }
}

TEST_F(Synth, RefusesBadInputAndTouchesNothing) {
  const auto refuses = [](const fs::path& out, const SynthOptions& options, const char* message) {
    EXPECT_THAT([&] { write_synthetic_corpus(out, options, {}); },
                ThrowsMessage<InputError>(HasSubstr(message)));
  };
  std::ofstream(folder / "notes") << "mine";
  refuses(folder, {}, "is not empty");
  refuses(folder / "notes", {}, "notes: is not a folder");
  refuses(folder / "notes" / "below", {}, "below: ");
  refuses("", {}, "out: ");
  refuses(folder / "new", {.writers = 0}, "writers: ");
  refuses(folder / "new", {.genuine = 0}, "genuine: ");
  refuses(folder / "new", {.genuine = 10'001}, "genuine: ");
  refuses(folder / "new", {.forged = -1}, "forged: ");
  EXPECT_FALSE(fs::exists(folder / "new"));
  EXPECT_EQ(read_files(folder), (Files{{"notes", "mine"}}));
}

TEST_F(Synth, ReportsProgressAndPassesOnAFailure) {
  std::vector<int64_t> reports;
  const Progress fail_at_the_end = [&](std::string_view, int64_t done, int64_t total) {
    reports.push_back(done);
    if (done == total) throw std::runtime_error("interrupted");
  };
  const SynthOptions options{.writers = 3, .genuine = 1, .forged = 1};
  EXPECT_THROW(write_synthetic_corpus(folder, options, fail_at_the_end), std::runtime_error);
  EXPECT_THAT(reports, ElementsAre(1, 2, 3));
}

// Samples are compared within a writer, where a small bias is not hidden by the writers' variety.
TEST_F(Synth, NothingButTheHandwritingSeparatesTheClasses) {
  constexpr int writers = 120;
  constexpr int samples = 4;
  write_synthetic_corpus(folder, {.writers = writers, .genuine = samples, .forged = samples}, {});
  std::map<std::string, Values> aucs;
  for (int writer = 0; writer < writers; ++writer) {
    std::map<std::string, std::map<std::string, Values>> values;
    for (const char* label : {"genuine", "forged"}) {
      for (int index = 0; index < samples; ++index) {
        for (const auto& [feature, value] : side_features(sample(writer, label, index, "png"))) {
          values[feature][label].push_back(value);
        }
      }
    }
    for (auto& [feature, of] : values) aucs[feature].push_back(auc(of["genuine"], of["forged"]));
  }
  const double standard_error = std::sqrt((2.0 * samples + 1) / (12 * samples * samples * writers));
  for (const auto& [feature, values] : aucs) {
    EXPECT_NEAR(mean(values), 0.5, 3 * standard_error) << feature;
  }
}

TEST_F(Synth, ShapeTellsWritersApartEasilyAndForgersWithDifficulty) {
  constexpr int writers = 30;
  constexpr int samples = 4;
  write_synthetic_corpus(folder, {.writers = writers, .genuine = samples + 1, .forged = samples},
                         {});
  const auto thumbnail = [&](int writer, std::string_view label, int index) {
    return load_scan(sample(writer, label, index, "png"), Preprocessing::clean, 12, 24);
  };
  Values genuine;
  Values skilled;
  Values random;
  for (int writer = 0; writer < writers; ++writer) {
    const GreyImage reference = thumbnail(writer, "genuine", samples);
    for (int index = 0; index < samples; ++index) {
      const int stranger = (writer + index + 1) % writers;
      genuine.push_back(cosine_distance(reference, thumbnail(writer, "genuine", index)));
      skilled.push_back(cosine_distance(reference, thumbnail(writer, "forged", index)));
      random.push_back(cosine_distance(reference, thumbnail(stranger, "genuine", 0)));
    }
  }
  EXPECT_GT(auc(genuine, random), 0.99);
  EXPECT_GT(auc(genuine, skilled), 0.85);
  EXPECT_LT(auc(genuine, skilled), 0.98);
  EXPECT_GT(auc(skilled, random), 0.9);
}

TEST_F(Synth, ForgersAreSlowerAndLessFluent) {
  constexpr int writers = 30;
  write_synthetic_corpus(
      folder, {.writers = writers, .genuine = 1, .forged = 1, .kind = SynthKind::pen}, {});
  int slower = 0;
  int jerkier = 0;
  for (int writer = 0; writer < writers; ++writer) {
    const Motion genuine = read_motion(sample(writer, "genuine", 0, "csv"));
    const Motion forged = read_motion(sample(writer, "forged", 0, "csv"));
    EXPECT_TRUE(genuine.seconds > 1 && genuine.seconds < 12) << genuine.seconds;
    slower += forged.seconds > genuine.seconds;
    jerkier += forged.speed_peaks > genuine.speed_peaks;
  }
  EXPECT_GE(slower, 0.8 * writers);
  EXPECT_GE(jerkier, 0.8 * writers);
}

TEST(SigmaLognormal, AStrokeFollowsItsArcWithALongTail) {
  // Half of the unit circle, anticlockwise from its lowest point, which is where the trace starts.
  const synth::ActionPlan plan{
      .strokes = {{.target = {0, 0}}, {.target = {0, 2}, .turn = std::numbers::pi}},
      .hand = {.overlap = 0.1, .asymmetry = 0.3, .tempo = 1}};
  Random random(0);
  const synth::Trace trace = synth::perform(plan, random);
  Values steps;
  for (size_t index = 1; index < trace.size(); ++index) {
    EXPECT_NEAR(std::abs(trace[index].position - synth::Point(0, 1)), 1, 1e-9);
    EXPECT_GE(trace[index].position.real(), 0);
    steps.push_back(std::abs(trace[index].position - trace[index - 1].position));
  }
  EXPECT_NEAR(std::abs(trace.back().position - synth::Point(0, 2)), 0, 0.01);
  // At a lognormal's mode its integral is the standard normal's at -sigma.
  const auto fastest = std::max_element(steps.begin(), steps.end());
  EXPECT_NEAR(std::accumulate(steps.begin(), fastest, *fastest / 2) / std::numbers::pi, 0.382,
              0.01);
}

}  // namespace
}  // namespace paraph
