#pragma once

#include <fmt/core.h>

#include <map>

#include "tests/apps/command_test.h"

namespace paraph {

// A corpus of pen traces, `pens`, on which osvnet trains in a few milliseconds. The stored run was
// trained on these very bytes.
class SmallRunTest : public CommandTest {
 protected:
  using Files = std::map<std::string, std::string>;

  void SetUp() override {
    CommandTest::SetUp();
    for (int writer = 0; writer < 5; ++writer) {
      for (int sample = 0; sample < 5; ++sample) {
        write(fmt::format("pens/{}/{}/{}.csv", writer, sample < 3 ? "genuine" : "forged", sample),
              zigzag(writer, sample));
      }
    }
  }

  static std::string zigzag(int writer, int sample) {
    const auto wave = [](int at, int period) { return std::abs(at % (2 * period) - period); };
    std::string text = "x,y,time,pressure\n";
    for (int at = 0; at < 60 + 3 * sample; ++at) {
      text += fmt::format("{},{},{},{}\n", at * 9 + (20 + sample) * wave(at, 4 + writer),
                          (30 + 2 * sample) * wave(at + sample, 11 - writer),
                          at * (10 + sample / 3), 300 + 9 * wave(at, 5 + sample));
    }
    return text;
  }

  // All that a run's folder holds, hidden files too, without what tells the time: the reports, and
  // the seconds of metrics.csv.
  Files files_of(const std::string& run) const {
    Files files;
    for (const auto& entry : std::filesystem::directory_iterator(folder / run)) {
      files[entry.path().filename()] = entry.is_directory() ? "" : contents_of(entry.path());
    }
    files.erase("report.html");
    if (!files.contains("metrics.csv")) return files;
    std::istringstream rows(std::exchange(files["metrics.csv"], ""));
    for (std::string row; std::getline(rows, row);) {
      const size_t seconds = row.find(',', row.find(',') + 1);
      files["metrics.csv"] += row.erase(seconds, row.find(',', seconds + 1) - seconds) + "\n";
    }
    return files;
  }

  void expect_files(const std::string& run, const Files& expected) const {
    Files files = files_of(run);
    for (const auto& [name, bytes] : expected) {
      EXPECT_TRUE(files[name] == bytes) << name << " differs";
      files.erase(name);
    }
    for (const auto& entry : files) ADD_FAILURE() << entry.first << " is left over";
  }

  void copy_run(const std::filesystem::path& from, const std::string& to) const {
    remove_all(folder / to);
    copy(folder / from, folder / to, std::filesystem::copy_options::recursive);
  }

  const std::string train =
      "train pens --model osvnet --steps 6 --batch 2 --device cpu --threads 1 ";
};

}  // namespace paraph
