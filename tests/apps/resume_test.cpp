// format_1_run was stopped by Ctrl-C at step 10 by release 0.1.0, which was given `pens` and
//   --model osvnet --steps 20 --batch 3 --seed 5 --split 60/20/20 --learning-rate 0.002
//   --precision f32 --threads 1
// Every release must finish it.
#include "tests/apps/small_run_test.h"

namespace paraph {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class Resuming : public SmallRunTest {
 protected:
  void SetUp() override {
    SmallRunTest::SetUp();
    copy_run(PARAPH_STORED_RUN, "run");
  }

  json record() const { return json::parse(contents_of(folder / "run/run.json")); }

  void change_record(const json& changes) const {
    json changed = record();
    changed.merge_patch(changes);
    write("run/run.json", changed.dump());
  }

  // These are the figures of that release's uninterrupted run.
  void expect_finished() const {
    const Outcome outcome = paraph(
        "verify run --reference pens/0/genuine/0.csv --query pens/0/forged/3.csv "
        "--precision f32 --threads 1 --json");
    EXPECT_EQ(outcome.err, "");
    EXPECT_NEAR(outcome.json()["results"][0]["distance"], 0.626555, 1e-3);
    EXPECT_NEAR(outcome.json()["threshold"], 0.416229, 1e-3);
    EXPECT_EQ(std::ranges::count(contents_of(folder / "run/metrics.csv"), '\n'), 11);
    EXPECT_EQ(record()["finished"], true);
    EXPECT_FALSE(exists(folder / "run/resume.safetensors"));
  }

  const std::string resume = "train pens --out run --resume ";
};

TEST_F(Resuming, AStoredRunNeedsNoneOfItsFlags) {
  const json before = record();
  write("run/model.safetensors.partial", "left by a kill");
  const std::string notes = succeed(resume).err;
  EXPECT_THAT(notes, HasSubstr("resuming after step 10"));
  EXPECT_THAT(notes, Not(HasSubstr("may differ")));
  expect_finished();
  EXPECT_EQ(record()["ran_on"], before["ran_on"]);
  EXPECT_FALSE(exists(folder / "run/model.safetensors.partial"));
}

TEST_F(Resuming, AStoredRunTakesItsFlagsAgain) {
  succeed(resume +
          "--model osvnet --recipe best --steps 20 --batch 3 --seed 5 --split 60/20/20 "
          "--learning-rate 0.002 --margin 1 --features 47 --precision f32 --threads 1");
  expect_finished();
}

TEST_F(Resuming, EachChangeIsRefusedByName) {
  const Files before = files_of("run");
  for (const auto& [flags, words] : std::map<std::string, std::string>{
           {"--model twin-cnn", "model was osvnet, not twin-cnn"},
           {"--recipe paper", "recipe was best, not paper"},
           {"--seed 0", "seed was 5, not 0"},
           {"--split-seed 1", "split-seed was 0, not 1"},
           {"--split 40/40/20", "split was 60/20/20, not 40/40/20"},
           {"--fold 1/5", "split was 60/20/20, not fold 1/5"},
           {"--train-writers 2", "train-writers was 3, not 2"},
           {"--features 100", "input was 1x47, not 1x100"},
           {"--steps 30", "budget was 20 steps"},
           {"--dropout off", "dropout was true, not false"},
           {"--batch 2", "batch was 3 writers"},
           {"--learning-rate 0.003", "learning-rate was 0.002, not 0.003"},
           {"--optimizer sgd", "optimizer was adamw, not sgd"},
           {"--loss contrastive", "loss was triplet, not contrastive"}}) {
    expect_refused(resume + flags, words);
  }
  write("pens/2/forged/4.csv", zigzag(2, 9));
  expect_refused(resume, "the data is not the same");
  expect_files("run", before);
}

TEST_F(Resuming, ARunThatNeverBeganIsCheckedLikeANewOne) {
  expect_refused("train pens --out new --resume --model osvnet --steps 0 --train-writers 99",
                 "training writers: must be from 1 to");
}

TEST_F(Resuming, EndsWellInBf16WhenTheBestWeightsCameBeforeTheStop) {
  // No later validation can equal this one.
  std::string checkpoint = contents_of(folder / "run/resume.safetensors");
  checkpoint.at(checkpoint.find("checksum")) = 'C';
  const size_t start = checkpoint.find(':', checkpoint.find("best_eer")) + 1;
  const size_t length = checkpoint.find(',', start) - start;
  write("run/resume.safetensors",
        checkpoint.replace(start, length, fmt::format("{:<{}}", -1, length)));
  succeed(resume + "--precision bf16 --device cpu");
  EXPECT_TRUE(exists(folder / "run/report.html"));
}

TEST_F(Resuming, AStoredRunSkipsWhatItsReleaseSkipped) {
  for (int writer = 0; writer < 5; ++writer) {
    write(fmt::format("pens/{}/fake/9.csv", writer), zigzag(writer, 9));
  }
  succeed(resume);
  expect_finished();
  succeed("eval run --threads 1");
  EXPECT_THAT(succeed(train + "--out new").err, HasSubstr("30 signatures"));
}

TEST_F(SmallRunTest, ValidationGetsAnotherWriterIfItCannotSetAThreshold) {
  for (int writer = 0; writer < 5; ++writer) {
    remove_all(folder / fmt::format("pens/{}/forged", writer));
  }
  EXPECT_THAT(succeed(train + "--out run").err, HasSubstr("2 to train, 2 to validate, 1 to test"));
  EXPECT_THAT(succeed("train --out run --resume").err, HasSubstr("finished already"));
}

class Manifests : public SmallRunTest {
 protected:
  // Of signatures in `listed/real` and `listed/fake`.
  void write_manifest(const std::vector<std::string>& writers) const {
    std::string rows = "path,writer,label\n";
    for (int writer = 0; writer < std::ssize(writers); ++writer) {
      for (int sample = 0; sample < 5; ++sample) {
        const char* label = sample < 3 ? "real" : "fake";
        const std::string path = fmt::format("{}/{}-{}.csv", label, writer, sample);
        write("listed/" + path, zigzag(writer, sample));
        rows += fmt::format("{},{},{}\n", path, writers[writer], label);
      }
    }
    write("listed/labels.csv", rows);
  }

  const std::string flags = " --out run --model osvnet --steps 0 --device cpu --threads 1";
};

TEST_F(Manifests, CountForMoreThanFoldersNamedRealAndFake) {
  write_manifest({"a", "b", "c", "d", "e"});
  EXPECT_THAT(succeed("train listed" + flags).err, HasSubstr("25 signatures; writers: 3 to train"));
}

TEST_F(Manifests, KeepTheWritersThatAStoredRunToldApart) {
  write_manifest({"a", "b", "c", "\u00c9", "\u00e9"});
  EXPECT_THAT(succeed("train listed" + flags).err, HasSubstr("writers: 2 to train"));
  json record = json::parse(contents_of(folder / "run/run.json"));
  record["settings"].erase("listing");
  record["settings"].erase("data");
  record["settings"]["train-writers"] = "3";
  write("run/run.json", record.dump());
  remove(folder / "run/model.safetensors");
  EXPECT_THAT(succeed("train --out run --resume").err, HasSubstr("writers: 3 to train"));
}

TEST_F(Manifests, FeaturesKeepTheOrderOfTheirBytes) {
  std::string rows = "writer,label,\xe9lan,vitesse,a,b\n";
  for (int row = 0; row < 20; ++row) {
    rows += fmt::format("{},{},{},{},1,2\n", row / 4, row % 4 < 2 ? "g" : "f", row, row * row);
  }
  write("table.csv", rows);
  succeed("train table.csv" + flags);
  const std::string model = contents_of(folder / "run/model.safetensors");
  EXPECT_LT(model.find("vitesse"), model.find("xe9lan"));
}

TEST_F(Resuming, OtherArithmeticIsAllowedAndNamed) {
  EXPECT_THAT(succeed(resume + "--no-fuse").err, HasSubstr("fused was true, not false"));
}

TEST_F(Resuming, KeepsARecipeThatIsNoLongerTheDefault) {
  const json settings{
      {"batch", "3 writers with 2 genuine and 1 forged, random forgeries weighing 0.35"},
      {"budget", "2.5 epochs, 7 validations, patience 9"},
      {"dropout", "false"},
      {"genuine-margin", "0.1"},
      {"optimizer-constants", "decays 0.8 and 0.95, epsilon 1e-07, weight decay 0.02"},
      {"writer-augmentation",
       "rotation 0.1, shear 0.2, stretch 0.3, shift 0.4, bend 0.5, noise 0.7"},
      {"sample-augmentation", "rotation 1, shear 2, stretch 3, shift 4, bend 5, pen 6, noise 0.25"},
      {"schedule", "plateau"},
      {"unit-embeddings", "true"}};
  change_record({{"settings", settings}});
  succeed(resume);
  for (const auto& [name, value] : settings.items()) EXPECT_EQ(settings_of("run")[name], value);
}

TEST_F(Resuming, RefusesAConstantThatHasChangedSince) {
  change_record({{"settings", {{"schedule-constants", "warm-up 0.5, factor 0.1, patience 2"}}}});
  expect_refused(resume, "schedule-constants was warm-up 0.5");
}

TEST_F(Resuming, ItsBudgetGivenAgainKeepsItsValidations) {
  succeed(
      "train pens --out run --overwrite --model osvnet --device cpu --threads 1 --steps 2 "
      "--validations 1");
  EXPECT_THAT(succeed(resume + "--steps 2").err, HasSubstr("finished already"));
  expect_refused(resume + "--validations 2", "budget was 2 steps, 1 validations");
}

TEST_F(Resuming, ReadsBackEveryKindOfSetting) {
  for (const std::string flags :
       {"--recipe paper --steps 1", "--recipe triplet --epochs 0.01", "--minutes 1e-05",
        "--steps 1 --head classifier", "--steps 2 --validations 1 --dropout on",
        "--steps 1 --loss cross-entropy --optimizer sgd",
        "--steps 1 --fold 2/5 --train-writers 1 --split-seed 3 --features 100",
        "--steps 1 --mining semi-hard --distance minkowski --margin 0.3"}) {
    succeed("train pens --out run --overwrite --model osvnet --device cpu --threads 1 " + flags);
    for (const std::string& again : {std::string(), flags}) {
      EXPECT_EQ(succeed("train --out run --resume " + again).err, "the run is finished already\n");
    }
  }
}

// Release 0.1.0 wrote its files one by one, so a kill could leave any of these.
TEST_F(Resuming, TheModelDecidesWhetherARunIsFinished) {
  change_record({{"finished", true}});
  EXPECT_THAT(succeed(resume).err, HasSubstr("resuming after step 10"));
  expect_finished();

  copy(std::filesystem::path(PARAPH_STORED_RUN) / "resume.safetensors", folder / "run");
  EXPECT_THAT(succeed(resume).err, HasSubstr("finished already"));
  expect_finished();

  change_record({{"finished", false}});
  EXPECT_THAT(succeed(resume).err, HasSubstr("finished already"));
  expect_finished();

  remove(folder / "run/model.safetensors");
  EXPECT_THAT(succeed(resume).err, HasSubstr("from step 0"));
  // Begun anew, it is the run that its flags give today.
  succeed(
      "train pens --out anew --model osvnet --steps 20 --batch 3 --seed 5 --split 60/20/20 "
      "--learning-rate 0.002 --dropout on --precision f32 --threads 1 --device cpu");
  EXPECT_TRUE(contents_of(folder / "run/model.safetensors") ==
              contents_of(folder / "anew/model.safetensors"));
}

TEST_F(Resuming, DamageIsNamedOrMended) {
  const std::string checkpoint = contents_of(folder / "run/resume.safetensors");
  write("run/resume.safetensors", checkpoint.substr(0, 100000));
  expect_refused(resume, "resume.safetensors: cut short");
  write("run/resume.safetensors", contents_of(folder / "run/model.safetensors"));
  expect_refused(resume, "resume.safetensors: the tensor best.");
  write("run/resume.safetensors", checkpoint);
  change_record({{"settings", {{"seed", "five"}}}});
  expect_refused(resume, "run.json: cannot resume: its 'seed' is damaged");
  change_record({{"settings", {{"seed", "5"}}}});
  write("run/model.safetensors", "");
  succeed(resume);
  expect_finished();
  remove(folder / "run/run.json");
  expect_refused(resume, "with no run.json it cannot be resumed");
  expect_refused("train --out nowhere --resume", "name DATA");
}

class ModelFiles : public Resuming {
 protected:
  const std::string stored = contents_of(PARAPH_STORED_RUN "/model.safetensors");
  const std::string verify =
      "verify model --reference pens/0/genuine/0.csv --query pens/0/forged/3.csv --threads 1";

  // As another tool would save it: with no checksum.
  void write_edited(const std::string& from, const std::string& to) const {
    std::string bytes = stored;
    bytes.at(bytes.find("checksum")) = 'C';
    write("model", bytes.replace(bytes.find(from), from.size(), to));
  }
};

TEST_F(ModelFiles, NoCutOrChangedByteAltersAVerdict) {
  write("model", stored);
  const std::string verdict = paraph(verify).out;
  ASSERT_NE(verdict, "");
  // Closest together in the header.
  for (size_t at = 0; at < stored.size(); at += 1 + at / 8) {
    SCOPED_TRACE(at);
    write("model", stored.substr(0, at));
    expect_refused(verify, at < 8 ? "model: too short" : "model: cut short");
    std::string changed = stored;
    changed[at] ^= 1;
    write("model", changed);
    const Outcome outcome = paraph(verify);
    EXPECT_EQ(outcome.out, outcome.status == 2 ? "" : verdict);
  }
}

TEST_F(ModelFiles, ForeignOnesAreRefusedWithTheCause) {
  write("model", "PK\3\4 is how PyTorch's own files begin");
  expect_refused(verify, "model: not a safetensors file");
  write("model", contents_of(folder / "run/resume.safetensors"));
  expect_refused(verify, "model: not a Paraph model");
  write_edited(R"("osvnet")", R"("newnet")");
  expect_refused(verify, "model: no model 'newnet'");
  write_edited("dense2.weight", "dense9.weight");
  expect_refused(verify, "dense2.weight is missing");
}

}  // namespace
}  // namespace paraph
