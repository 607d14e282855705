// The real program, killed at every moment, interrupted, and short of disk.
#include <sys/file.h>

#include "tests/apps/signalled_process.h"
#include "tests/apps/small_run_test.h"

namespace paraph {
namespace {

using testing::HasSubstr;

class Interruptions : public SmallRunTest {
 protected:
  void SetUp() override {
    SmallRunTest::SetUp();
    const Ending whole = run("--out whole");
    ASSERT_EQ(whole.status, 0) << output();
    uninterrupted = files_of("whole");
    halfway = moment_of_step(whole, 3);
  }

  Ending run(const std::string& flags, const SignalsByMoment& signals = {}) const {
    return run_signalled(program(), train + flags, folder, signals);
  }

  std::string output() const { return contents_of(folder / "err.txt"); }

  // The moment at which the line of this step's validation is printed, in the run just ended.
  int moment_of_step(const Ending& ending, int step) const {
    const std::string text = output();
    const size_t start = text.find(fmt::format("step {:6}", step));
    auto lines_before = std::count(text.begin(), text.begin() + start, '\n');
    int moment = 0;
    while (!ending.printed.at(moment) || lines_before-- > 0) ++moment;
    return moment;
  }

  // From the folder `before`, or none. With `stop_at`, Ctrl-C comes at that step, so that the kills
  // fall in the save of a checkpoint. `recover` is called after each kill.
  void kill_at_every_moment(const std::string& before, const std::string& flags, int stop_at,
                            const std::function<void()>& recover) const {
    const auto attempt = [&](const SignalsByMoment& signals) {
      remove_all(folder / "run");
      if (!before.empty()) copy_run(before, "run");
      return run("--out run " + flags, signals);
    };
    SignalsByMoment stop;
    if (stop_at > 0) stop[moment_of_step(attempt({}), stop_at)] = SIGINT;
    int kills = 0;
    for (int moment = stop.empty() ? 0 : stop.begin()->first + 1;; ++moment, ++kills) {
      SCOPED_TRACE(fmt::format("killed at moment {}", moment));
      SignalsByMoment signals = stop;
      signals[moment] = SIGKILL;
      if (attempt(signals).signal != SIGKILL) break;
      recover();
      if (HasFailure()) return;
    }
    EXPECT_GT(kills, 15);
  }

  void resume() const {
    succeed(train + "--out run --resume");
    expect_files("run", uninterrupted);
  }

  std::string evaluation(const std::string& run) const {
    nlohmann::json result = succeed("eval " + run + " --json --device cpu --threads 1").json();
    return nlohmann::json{result["writers"], result["threshold"], result["eer"]}.dump();
  }

  void stop_halfway(const std::string& run_folder) const {
    ASSERT_EQ(run("--out " + run_folder, {{halfway, SIGINT}}).status, 3) << output();
  }

  Files uninterrupted;
  int halfway = 0;  // a moment of a run in a new folder
};

TEST_F(Interruptions, ANewRunKilledAtAnyMomentResumesToTheSameFiles) {
  kill_at_every_moment("", "", 0, [&] { resume(); });
}

TEST_F(Interruptions, AKillInsideASaveLeavesOneCheckpointOrTheOther) {
  stop_halfway("stopped");
  kill_at_every_moment("stopped", "--resume", 5, [&] {
    evaluation("run");
    EXPECT_THAT(succeed("train --out run --resume").err,
                testing::ContainsRegex("resuming after step [35]"));
    expect_files("run", uninterrupted);
  });
}

TEST_F(Interruptions, AKillAsAResumedRunFinishesLeavesNoCheckpointBehind) {
  stop_halfway("stopped");
  kill_at_every_moment("stopped", "--resume", 0, [&] { resume(); });
}

TEST_F(Interruptions, AKillWhileOverwritingLeavesOneRunOrTheOtherWhole) {
  const std::string other = "--seed 1 --split-seed 1 ";
  ASSERT_EQ(run(other + "--out older", {{halfway, SIGINT}}).status, 3);
  const Files older = files_of("older");
  const std::string older_scores = evaluation("older");
  const std::string newer_scores = evaluation("whole");
  ASSERT_NE(older_scores, newer_scores);
  int kept = 0;
  int replaced = 0;
  kill_at_every_moment("older", "--overwrite", 0, [&] {
    const std::string scores = evaluation("run");
    if (scores == newer_scores) {
      ++replaced;
      return resume();
    }
    ++kept;
    EXPECT_EQ(scores, older_scores);
    expect_refused("train --out run --resume --seed 0", "seed was 1, not 0");
    expect_files("run", older);
  });
  EXPECT_GT(kept, 0);
  EXPECT_GT(replaced, 0);
}

TEST_F(Interruptions, ARunKilledBeforeItsFirstCheckpointStartsAgainWithItsFlags) {
  ASSERT_EQ(run("--out run", {{halfway, SIGKILL}}).signal, SIGKILL);
  expect_refused("eval run", "--resume");
  copy_run("run", "again");
  EXPECT_THAT(succeed("train --out run --resume").err, HasSubstr("from step 0"));
  expect_files("run", uninterrupted);
  // It holds no work, so the first command may simply be repeated.
  succeed(train + "--out again");
}

TEST_F(Interruptions, SignalsSaveAndExit) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    SCOPED_TRACE(strsignal(signal));
    remove_all(folder / "run");
    // Twice, as `timeout` and a closing terminal send them.
    EXPECT_EQ(run("--out run", {{halfway, signal}, {halfway + 1, signal}}).status, 3);
    EXPECT_THAT(output(), HasSubstr("interrupted and saved"));
    EXPECT_THAT(succeed("train --out run --resume").err, HasSubstr("resuming after step 3"));
    expect_files("run", uninterrupted);
  }
}

TEST_F(Interruptions, AFullDiskKeepsThePreviousCheckpointAndSaysSo) {
  stop_halfway("run");
  const Files before = files_of("run");
  const std::string on_full_disk = "ulimit -f 16 && paraph " + train + "--out run ";
  const Outcome resumed = shell(on_full_disk + "--resume");
  EXPECT_EQ(resumed.status, 3);
  EXPECT_THAT(resumed.err,
              HasSubstr("run: not saved: File too large. The previous checkpoint is kept"));
  expect_files("run", before);
  const Outcome overwritten = shell(on_full_disk + "--overwrite --seed 1");
  EXPECT_EQ(overwritten.status, 3);
  EXPECT_THAT(overwritten.err, HasSubstr("What the folder held is kept"));
  expect_files("run", before);
  resume();
}

TEST_F(Interruptions, AFolderTakesOneTrainerAndIsReplacedOnlyOnRequest) {
  expect_refused(train + "--out whole", "--overwrite");
  const int other_trainer = open((folder / "whole").c_str(), O_RDONLY | O_CLOEXEC);
  ASSERT_EQ(flock(other_trainer, LOCK_EX), 0);
  expect_refused(train + "--out whole --overwrite", "another trainer");
  expect_refused(train + "--out ./whole/ --resume", "another trainer");
  close(other_trainer);
  expect_files("whole", uninterrupted);
  write("theirs/run.json", "{\"precious\": true}");
  expect_refused(train + "--out theirs", "run.json");
}

}  // namespace
}  // namespace paraph
