// `audit`, and what the other commands make of copies, odd folders and odd names.
#include <fmt/core.h>
#include <stb_image_write.h>

#include "models/data/resample.h"
#include "models/data/scan.h"
#include "models/data/text.h"
#include "tests/apps/command_test.h"
#include "tests/models/data/pen_scribble.h"
#include "tests/models/data/scribble.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class Corpora : public CommandTest {
 protected:
  void copy(const std::string& from, const std::string& to) const {
    fs::copy(folder / from, file(to), fs::copy_options::recursive);
  }

  // As a JPEG of three quarters the size.
  void save_again(const std::string& from, const std::string& to) const {
    const GreyImage scan = read_scan(folder / from);
    const GreyImage small = resample(scan, {0, 1.0 * scan.height}, {0, 1.0 * scan.width},
                                     scan.height * 3 / 4, scan.width * 3 / 4);
    stbi_write_jpg(file(to).c_str(), small.width, small.height, 1, small.pixels.data(), 70);
  }

  static double auc_of(const json& audit, const std::string& corpus, const std::string& feature) {
    for (const json& leak : audit["leaks"]) {
      if (leak["corpus"] == corpus && leak["feature"] == feature) return leak["auc"];
    }
    return -1;
  }

  void train_on_traces(const std::string& data) const {
    succeed("train " + data + " --model osvnet --out run --steps 2 --split 50/25/25");
  }
};

TEST_F(Corpora, AuditCountsCopiesOfEveryKindAndListsBadFiles) {
  succeed("synth --out D --writers 3 --genuine 2 --forged 1");
  const GreyImage scan = read_scan(folder / "D/001/genuine/01.png");
  stbi_write_bmp(file("D/001/genuine/same.bmp").c_str(), scan.width, scan.height, 1,
                 scan.pixels.data());
  copy("D/001/genuine/02.png", "D/002/genuine/theirs.png");
  copy("D/003/genuine/01.png", "D/003/forged/mislabelled.png");
  save_again("D/002/forged/01.png", "D/002/forged/again.jpg");
  write("D/001/forged/empty.png", "");
  write_png(file("D/001/forged/white.png"), white_page(50, 50));
  write("D/001/forged/Thumbs.db", "");

  const json audit = succeed("audit D --json").json();
  EXPECT_EQ(audit["writers"], 3);
  EXPECT_EQ(audit["genuine"], 8);
  EXPECT_EQ(audit["forged"], 5);
  EXPECT_EQ(audit["duplicates"], 3);
  EXPECT_EQ(audit["duplicates_by_kind"],
            json({{"within_writer", 1}, {"across_writers", 1}, {"across_labels", 1}}));
  EXPECT_EQ(audit["per_writer"][0],
            json({{"name", "D/001"}, {"genuine", 3}, {"forged", 1}, {"duplicates", 1}}));
  EXPECT_EQ(audit["near_duplicates"].dump(),
            R"([["D/002/forged/01.png","D/002/forged/again.jpg"]])");
  EXPECT_EQ(audit["same_writers"][0],
            json({{"writer", "D/001"}, {"other", "D/002"}, {"shared", 1}}));
  EXPECT_EQ(audit["unreadable"].size(), 2U);
  EXPECT_EQ(audit["skipped"][0]["names"][0], "D/001/forged/Thumbs.db");
  EXPECT_THAT(succeed("audit D").out, HasSubstr("white.png: is blank"));
  expect_refused("audit nowhere", "nowhere");

  write("m.csv", "path,writer,label\nD/001/genuine/01.png,A,genuine\ngone.png,A,forged\n");
  EXPECT_THAT(succeed("audit m.csv").out, HasSubstr("m.csv:3: gone.png is no file"));
}

TEST_F(Corpora, AuditMeasuresLeaksInEachCorpusAndBetweenFolders) {
  const auto on_grey = [](int value, int, int) { return value * 0.8; };
  for (int writer = 1; writer <= 2; ++writer) {
    const auto name = [&](const char* pattern) {
      return file(fmt::format(fmt::runtime(pattern), writer));
    };
    write_png(name("all/paper/{}/genuine/1.png"), changed(scribble(20 * writer), on_grey));
    write_png(name("all/paper/{}/forged/1.png"), scribble(20 * writer + 5));
    write_png(name("all/size/train/{}/1_1.PNG"), scribble(20 * writer + 10));
    write_png(name("all/size/train/{}_forg/1_1.png"), scribble(20 * writer + 15, writer));
  }
  copy("all/size/train/2", "all/size/test/2");
  copy("all/size/train/2_forg", "all/size/test/2_forg");
  const json audit = succeed("audit all --json").json();
  EXPECT_EQ(auc_of(audit, "paper", "paper_brightness"), 1);
  EXPECT_EQ(auc_of(audit, "paper", "canvas_height"), 0.5);
  EXPECT_EQ(auc_of(audit, "paper", "file_type"), 0.5);
  EXPECT_EQ(auc_of(audit, "size", "paper_brightness"), 0.5);
  EXPECT_EQ(auc_of(audit, "size", "canvas_height"), 0.75);
  EXPECT_EQ(auc_of(audit, "size", "file_type"), 1);
  EXPECT_THAT(succeed("audit all").out,
              HasSubstr("2 of the 2 files in all/size/test are also in all/size/train"));
}

TEST_F(Corpora, AuditTakesTracesAndFeatureTables) {
  PenTrace trace = pen_scribble(100);
  write("D/a/genuine/sound.csv", as_csv(trace));
  trace[5].time = trace[4].time;
  write("D/a/genuine/repeats.csv", as_csv(trace));
  trace.resize(200);
  trace[9].time = 0;
  write("D/a/forged/steps-back.csv", as_csv(trace));
  const json audit = succeed("audit D --json").json();
  std::map<std::string, int> oddities;
  for (const json& oddity : audit["oddities"]) oddities[oddity["kind"]] = oddity["count"];
  EXPECT_EQ(json(oddities), json({{"repeated_timestamps", 2}, {"backward_timestamps", 1}}));
  EXPECT_EQ(auc_of(audit, "D", "duration"), 1);

  write("t.csv", "writer,label,a,b\nA,g,1,5\nA,g,1,5\nA,f,2,5\n");
  const json table = succeed("audit t.csv --json").json();
  EXPECT_EQ(table["duplicates"], 1);
  EXPECT_EQ(auc_of(table, "t", "a"), 1);
  EXPECT_EQ(auc_of(table, "t", "b"), 0.5);
}

TEST_F(Corpora, EvalKnowsSeenWritersRenamedAndSavedAgain) {
  succeed("synth --out D --writers 4 --genuine 2 --forged 1");
  succeed("train D --out run --steps 0 --split 50/25/25 --model tssn --recipe paper");
  const std::string tested = succeed("eval run --json").json()["writers"]["test"][0];
  for (const std::string writer : {"001", "002", "003", "004"}) {
    for (const char* name : {"/genuine/01", "/genuine/02", "/forged/01"}) {
      save_again("D/" + writer + name + ".png", "E/x" + writer + name + ".jpg");
    }
  }
  const json scores = succeed("eval run E --json").json();
  EXPECT_EQ(scores["writers"]["test"], json({"E/x" + tested.substr(2)}));
  EXPECT_EQ(scores["writers_left_out"]["seen"], 3);
}

TEST_F(Corpora, FingerprintsStayInTheRunsFolder) {
  succeed("synth --out D --kind pen --writers 8 --genuine 3 --forged 2");
  train_on_traces("D");
  const std::string model = contents_of(folder / "run/model.safetensors");
  std::istringstream lines(contents_of(folder / "run/fingerprints.txt"));
  int count = 0;
  for (std::string line; lines >> line; ++count) EXPECT_EQ(model.find(line), std::string::npos);
  EXPECT_EQ(count, 6 * 5);
  EXPECT_EQ(model.find("fingerprint"), std::string::npos);

  for (const auto& entry : fs::recursive_directory_iterator(folder / "D")) {
    if (entry.path().extension() != ".csv") continue;
    PenTrace trace = read_trace(entry.path());
    for (PenPoint& point : trace) point.x += 100;
    write("moved/" + entry.path().lexically_relative(folder / "D").string(), as_csv(trace));
  }
  const auto seen_by = [&](const std::string& run_and_data) {
    return succeed("eval --json " + run_and_data).json()["writers_left_out"]["seen"];
  };
  EXPECT_EQ(seen_by("run moved"), 6);
  EXPECT_EQ(seen_by("run/model.safetensors D"), 6);
  EXPECT_EQ(seen_by("run/model.safetensors moved"), 0);
  EXPECT_THAT(succeed("eval run/model.safetensors moved").err, HasSubstr("only exact copies"));

  succeed("synth --out E --kind pen --writers 4 --genuine 3 --forged 2 --seed 1");
  succeed("train E --init run --out next --steps 0");
  EXPECT_EQ(seen_by("next moved"), 6);
  succeed("train E --init run/model.safetensors --out next --steps 0 --overwrite");
  EXPECT_EQ(seen_by("next moved"), 0);
  remove(folder / "run/fingerprints.txt");
  EXPECT_THAT(succeed("eval run moved").err, HasSubstr("only exact copies"));
  write("run/fingerprints.txt", "cut sho");
  expect_refused("eval run", "fingerprints.txt: damaged");
}

TEST_F(Corpora, EvalReadsOnlyItsTestWritersAndNoticesTheirChanges) {
  succeed("synth --out D --kind pen --writers 8 --genuine 3 --forged 2");
  train_on_traces("D");
  const json before = succeed("eval run --json").json();
  const std::string trained = before["writers"]["train"][0];
  const std::string tested = before["writers"]["test"][0];

  // Both copies of the seen trace are dropped, and still show whose folders these are.
  for (const std::string writer : {"E/a", "E/b"}) {
    copy(trained + "/genuine/01.csv", writer + "/genuine/seen.csv");
    write(writer + "/genuine/new.csv", as_csv(pen_scribble(100, writer.back() - 'a')));
  }
  expect_refused("eval run E", "every writer");

  rename(folder / tested, folder / (tested + " renamed"));
  EXPECT_EQ(succeed("eval run --json").json()["eer"], before["eer"]);
  rename(folder / (tested + " renamed"), folder / tested);
  write(tested + "/genuine/new.csv", as_csv(pen_scribble()));
  expect_refused("eval run", "have changed");
  remove(folder / tested / "genuine/new.csv");
  write(trained + "/genuine/01.csv", "damaged");
  EXPECT_EQ(succeed("eval run --json").json(), before);
}

TEST_F(Corpora, AModelKnowsItsFeaturesByName) {
  std::string rows;
  for (int row = 0; row < 32; ++row) {
    rows +=
        fmt::format("w{},{},{},{},0,0\n", row / 4, row % 4 == 3 ? "f" : "g", row, row * row % 11);
  }
  write("t.csv", "writer,label,speed,size,u,v\n" + rows);
  train_on_traces("t.csv");
  write("a.csv", "speed,size,u,v\n1,9,0,0\n");
  write("b.csv", "u;SIZE;Speed;v\n;mm;mm/s;\n0;9;1;0\n");
  write("c.csv", "speed,slant,u,v\n1,9,0,0\n");
  EXPECT_EQ(
      succeed("verify run --reference a.csv --query b.csv --json").json()["results"][0]["distance"],
      0);
  expect_refused("verify run --reference c.csv --query a.csv", "lacks the model's feature 'size'");
  write("u.csv", "writer,label,speed,slant,u,v\n" + rows);
  expect_refused("eval run u.csv", "and has 'slant'");
}

TEST_F(Corpora, TracesWithNoTimesAreComparedOnlyWithTheirLike) {
  succeed("synth --out D --kind pen --writers 8 --genuine 3 --forged 2");
  train_on_traces("D");
  std::string untimed;
  for (const PenPoint& point : pen_scribble(200)) {
    untimed += fmt::format("{} {} {}\n", point.x, point.y, point.pressure);
  }
  write("timed.csv", as_csv(pen_scribble(200)));
  write("untimed.txt", untimed);
  write("untimed.HWR", untimed);
  EXPECT_EQ(succeed("verify run --reference timed.csv --query untimed.HWR").err, "");
  EXPECT_THAT(succeed("verify run --reference untimed.txt --query untimed.txt").err,
              HasSubstr("200 Hz"));
  expect_refused("verify run --reference timed.csv --query untimed.txt",
                 "untimed.txt: has no times");
  expect_refused("verify run --reference untimed.txt --query timed.csv",
                 "untimed.txt: has no times");
}

TEST_F(Corpora, NamesStayTextEverywhere) {
  const std::string odd = "\x1b[2J\xc2\x9b\xe2\x80\xae\xff\n";
  succeed("synth --out D --kind pen --writers 8 --genuine 3 --forged 2");
  copy("D/001/genuine/01.csv", "D/001/genuine/copy.csv");
  rename(folder / "D", folder / ("=हिंदी " + odd));
  const std::string trace = " =*/001/genuine/01.csv";
  for (const std::string& command :
       {std::string("audit =*"), std::string("eval run --scores s.csv"),
        fmt::format("verify run --reference{0} --query{0}", trace)}) {
    if (!exists(folder / "run")) train_on_traces("=*");
    for (const char* flag : {"", " --json"}) {
      const Outcome outcome = succeed(command + flag);
      const std::string text = outcome.out + outcome.err;
      EXPECT_EQ(to_utf8(text), text) << command;
      for (const char* control : {"\x1b", "\xc2\x9b", "\xe2\x80\xae"}) {
        EXPECT_THAT(text, Not(HasSubstr(control))) << command;
      }
    }
  }
  EXPECT_EQ(succeed("audit =* --json").json()["corpora"][0]["name"],
            "=हिंदी \x1b[2J\xc2\x9b\xe2\x80\xae\ufffd\n");
  const std::string scores = contents_of(folder / "s.csv");
  EXPECT_EQ(to_utf8(scores), scores);
  EXPECT_THAT(scores, HasSubstr("\n\"'=हिंदी "));
}

TEST_F(Corpora, AReferenceSavedAgainCountsOnce) {
  succeed("synth --out few --writers 3 --genuine 3 --forged 2 --threads 1");
  succeed("train few --out run --steps 0 --batch 1 --device cpu --threads 1");
  save_again("few/001/genuine/01.png", "again.jpg");
  const std::string verify =
      "verify run --json --threads 1 --query few/001/genuine/02.png --reference "
      "few/001/genuine/01.png ";
  const json alone = paraph(verify).json();
  EXPECT_EQ(paraph(verify + "again.jpg").json(), alone);
  EXPECT_NE(paraph(verify + "few/001/genuine/03.png").json(), alone);
}

}  // namespace
}  // namespace paraph
