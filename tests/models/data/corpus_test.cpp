#include "models/data/corpus.h"

#include <fmt/core.h>
#include <omp.h>
#include <stb_image_write.h>

#include "models/data/content_hash.h"
#include "tests/models/data/scribble.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Loading : public FolderTest {
 protected:
  void add(std::initializer_list<const char*> names) {
    for (const char* name : names) write_png(file(name), scribble(next_variant_++));
  }

  void copy(const std::string& from, const std::string& to) { fs::copy_file(file(from), file(to)); }

  static Corpus load(const std::vector<fs::path>& roots, const Progress& progress = {}) {
    return load_corpus(roots, Preprocessing::clean, 16, 24, progress);
  }

  // "corpus writer: genuine... / forged...", after checking that all indices and pixels agree.
  static std::vector<std::string> summary(const Corpus& corpus) {
    std::vector<std::string> lines;
    std::vector<uint8_t> pixels;
    for (const Sample& sample : corpus.samples) {
      const GreyImage image = load_scan(sample.path, Preprocessing::clean, 16, 24);
      pixels.insert(pixels.end(), image.pixels.begin(), image.pixels.end());
    }
    EXPECT_EQ(corpus.pixels, pixels);
    for (const Writer& writer : corpus.writers) {
      std::string line = fmt::format("{} {}:", writer.corpus, writer.name);
      for (const bool forged : {false, true}) {
        if (forged) line += " /";
        for (const int index : forged ? writer.forged : writer.genuine) {
          const Sample& sample = corpus.samples[index];
          EXPECT_EQ(&corpus.writers[sample.writer], &writer);
          EXPECT_EQ(sample.forged, forged);
          line.append(" ").append(sample.path.stem());
        }
      }
      lines.push_back(line);
    }
    return lines;
  }

 private:
  int next_variant_ = 0;
};

TEST_F(Loading, PlainLayoutInNaturalOrderAndAnyCase) {
  add({"zip/Bank/José Ñ/Genuine/10.PNG", "zip/Bank/José Ñ/Genuine/2.png",
       "zip/Bank/José Ñ/FORGED/x", "zip/Bank/Ann/genuine/a.png"});
  const Corpus corpus = load({folder});
  EXPECT_THAT(summary(corpus), ElementsAre("0 Bank/Ann: a /", "0 Bank/José Ñ: 2 10 / x"));
  EXPECT_THAT(corpus.notes, ElementsAre());
}

TEST_F(Loading, Bhsig260IsACorpusAScriptFromAnyDirection) {
  add({"BH/Hindi/001/H-S-1-G-01.tif", "BH/Hindi/001/h-s-1-f-01.TIF",
       "BH/Bengali/001/B-S-1-G-01.tif"});
  EXPECT_THAT(summary(load({folder / "BH"})),
              ElementsAre("0 Bengali/001: B-S-1-G-01 /", "1 Hindi/001: H-S-1-G-01 / h-s-1-f-01"));
  const fs::path before = fs::current_path();
  fs::current_path(folder / "BH/Hindi");
  for (const char* root : {".", "../Hindi/", "001", "001/.."}) {
    EXPECT_THAT(summary(load({root})), ElementsAre("0 Hindi/001: H-S-1-G-01 / h-s-1-f-01"));
  }
  fs::current_path(before);
}

TEST_F(Loading, Cedar) {
  add({"CEDAR/full_org/original_10_1.png", "CEDAR/full_org/original_9_1.png",
       "CEDAR/full_forg/forgeries_9_1.png"});
  const auto expected =
      ElementsAre("0 CEDAR/9: original_9_1 / forgeries_9_1", "0 CEDAR/10: original_10_1 /");
  EXPECT_THAT(summary(load({folder / "CEDAR"})), expected);
  EXPECT_THAT(summary(load({folder / "CEDAR/full_org", folder / "CEDAR/full_forg"})), expected);
}

TEST_F(Loading, GpdsAndKaggle30InOneCall) {
  add({"GPDS/012/c-012-01.jpg", "GPDS/012/cf-012-01.jpg", "K/genuine/NFI-00101001.png",
       "K/genuine/NFI-00201002.png", "K/forged/NFI-00103002.png"});
  EXPECT_THAT(summary(load({folder / "GPDS", folder / "K"})),
              ElementsAre("0 GPDS/012: c-012-01 / cf-012-01", "1 K/001: NFI-00101001 /",
                          "1 K/002: NFI-00201002 / NFI-00103002"));
}

TEST_F(Loading, SigComp2011TakesItsScansAndNotesItsTraces) {
  add({"a/Dutch/TrainingSet/Offline Genuine/001_1.PNG",
       "a/Dutch/TrainingSet/Offline Forgeries/0119001_01.png",
       "a/Dutch/TrainingSet/Online Genuine/001_01.HWR", "b/Dutch/Reference(646)/013/13_013.PNG",
       "b/Dutch/Questioned(1287)/013/01_013.png", "b/Dutch/Questioned(1287)/013/01_0113013.PNG"});
  const Corpus corpus = load({folder});
  EXPECT_THAT(summary(corpus), ElementsAre("0 Dutch/001: 001_1 / 0119001_01",
                                           "1 Dutch-2/013: 01_013 13_013 / 01_0113013"));
  EXPECT_THAT(corpus.notes, ElementsAre(AllOf(HasSubstr("not scans"), HasSubstr("001_01.HWR"))));
}

TEST_F(Loading, SignDataIsOneCorpusWithoutItsRepeats) {
  add({"sign_data/train/001/001_01.PNG", "sign_data/train/001_forg/0119001_01.png",
       "sign_data/train/049/01_049.png", "sign_data/train/049_forg/01_0114049.PNG"});
  copy("sign_data/train/049/01_049.png", "sign_data/test/049/01_049.png");
  write("sign_data/train_data.csv", "049/01_049.png,049_forg/01_0114049.PNG,1\n");
  const Corpus corpus = load({folder / "sign_data"});
  EXPECT_THAT(summary(corpus), ElementsAre("0 sign_data/001: 001_01 / 0119001_01",
                                           "0 sign_data/049: 01_049 / 01_0114049"));
  EXPECT_EQ(corpus.duplicates, 1);
}

TEST_F(Loading, ManifestByItsNameOrItsFolder) {
  add({"D/x/a, b.png", "D/x/2.png", "D/x/3.png", "D/x/unlisted.png"});
  write("D/mcyt.csv",
        "Label,Age,Writer,Path\nGenuine,30,Ann,\"x/a, b.png\"\nforged,,ANN,x\\2.png\n"
        "genuine,4,Bob," +
            file("D/x/3.png").string());
  const auto expected = ElementsAre("0 mcyt/Ann: a, b / 2", "0 mcyt/Bob: 3 /");
  EXPECT_THAT(summary(load({folder / "D/mcyt.csv"})), expected);
  EXPECT_THAT(summary(load({folder})), expected);
  const Corpus corpus = load({folder / "D"});
  EXPECT_THAT(summary(corpus), expected);
  EXPECT_THAT(corpus.notes,
              ElementsAre(testing::EndsWith("layout: " + file("D/x/unlisted.png").string())));
}

TEST_F(Loading, NamesTheLineOfAManifestThatItCannotUse) {
  add({"1.png"});
  const auto message = [&](const std::string& row) {
    return refusal([&] { load({write("m.csv", "path,writer,label\n\n" + row)}); });
  };
  EXPECT_THAT(message("1.png,Ann,1"), HasSubstr("m.csv:3: '1' in column 3 could mean either"));
  EXPECT_THAT(message("1.png,,genuine"), HasSubstr("m.csv:3: column 2 is empty"));
  EXPECT_THAT(message("2.png,Ann,genuine"),
              AllOf(HasSubstr("m.csv:3: "), HasSubstr("2.png is no file")));
  EXPECT_THAT(message(""), HasSubstr("no rows"));
}

TEST_F(Loading, NotesAllThatItSkips) {
  add({"D/a/genuine/1.png", "D/a/other/2.png", "D/b/forged/3.png"});
  for (const char* name : {"D/a/genuine/Thumbs.db", "D/.DS_Store", "D/README", "D/pairs.txt",
                           "__MACOSX/D/a/genuine/._1.png"}) {
    write(name, "not a scan");
  }
  fs::create_directory_symlink(folder / "D", folder / "D/loop");
  const Corpus corpus = load({folder});
  EXPECT_THAT(summary(corpus), ElementsAre("0 D/a: 1 /"));
  EXPECT_THAT(corpus.notes, ElementsAre(AllOf(HasSubstr(".DS_Store"), HasSubstr("and 2 more")),
                                        HasSubstr("other/2.png"), HasSubstr("D/loop"),
                                        HasSubstr("no genuine scan of their own: D/b")));
}

TEST_F(Loading, TakesFoldersAsPeopleNameThem) {
  add({"D/Ann Lee.MD/Real/1.png", "D/Ann Lee.MD/Forgeries/2.png"});
  for (const char* name : {"READ ME.pdf", "1.png~", "1.png:Zone.Identifier"}) {
    write(std::string("D/Ann Lee.MD/Real/") + name, "not a scan");
  }
  create_directories(folder / "D/Bob");
  const Corpus corpus = load({folder});
  EXPECT_THAT(summary(corpus), ElementsAre("0 D/Ann Lee.MD: 1 / 2"));
  EXPECT_THAT(corpus.notes, ElementsAre(HasSubstr("READ ME.pdf"),
                                        AllOf(HasSubstr("empty folders"), HasSubstr("D/Bob"))));
}

TEST_F(Loading, TakesNoScanForAReadMe) {
  add({"D/a/genuine/1.png", "D/a/genuine/Read, Megan.png"});
  EXPECT_EQ(load({folder}).samples.size(), 2U);
}

TEST_F(Loading, KeepsRootsOfOneNameApartAndReadsEachOnce) {
  add({"x/D/a/genuine/1.png", "y/D/a/genuine/2.png"});
  EXPECT_THAT(summary(load({folder / "y/D", folder / "x/D", folder / "x"})),
              ElementsAre("0 D/a: 2 /", "1 D-2/a: 1 /"));
}

TEST_F(Loading, DropsDuplicatesByPixels) {
  add({"D/a/genuine/1.png", "D/a/genuine/3.png"});
  const GreyImage same = scribble(0);
  stbi_write_bmp(file("D/a/genuine/2.bmp").c_str(), same.width, same.height, 1, same.pixels.data());
  const Corpus corpus = load({folder});
  EXPECT_THAT(summary(corpus), ElementsAre("0 D/a: 1 3 /"));
  EXPECT_EQ(corpus.duplicates, 1);
  EXPECT_THAT(corpus.notes, ElementsAre("dropped exact duplicates: 1 of 3 scans"));
  // Runs store these hashes, so they must not change from release to release.
  EXPECT_EQ(content_hash({2, 3, {1, 2, 3, 4, 5, 6}}), 17999531562296716504U);
  EXPECT_NE(content_hash({3, 2, {1, 2, 3, 4, 5, 6}}), content_hash({2, 3, {1, 2, 3, 4, 5, 6}}));
}

TEST_F(Loading, SettlesCopiesThatDisagree) {
  add({"D/a/genuine/own.png", "D/a/genuine/two-labels.png", "D/a/genuine/two-writers.png",
       "D/b/genuine/lent.png"});
  copy("D/a/genuine/two-labels.png", "D/a/forged/1.png");
  copy("D/a/genuine/two-writers.png", "D/b/genuine/2.png");
  copy("D/b/genuine/lent.png", "D/a/forged/3.png");
  copy("D/a/genuine/own.png", "E/c/genuine/4.png");
  const Corpus corpus = load({folder});
  EXPECT_THAT(summary(corpus), ElementsAre("0 D/a: own /", "0 D/b: lent /"));
  EXPECT_EQ(corpus.duplicates, 4);
  EXPECT_THAT(corpus.notes, Contains(AllOf(HasSubstr("contradict"), HasSubstr("two-labels"),
                                           HasSubstr("two-writers"))));
}

TEST_F(Loading, MergesOnePersonInTwoCorpora) {
  add({"D/a/genuine/1.png", "E/x/genuine/2.png", "E/x/forged/3.png", "E/y/genuine/4.png"});
  copy("D/a/genuine/1.png", "E/x/genuine/5.png");
  const Corpus corpus = load({folder});
  EXPECT_THAT(summary(corpus), ElementsAre("0 D/a: 1 2 / 3", "1 E/y: 4 /"));
  EXPECT_THAT(corpus.notes, Contains(HasSubstr("E/x = D/a")));
}

TEST_F(Loading, IsTheSameOnAnyNumberOfThreadsAndReportsProgress) {
  add({"a/genuine/1.png", "a/genuine/2.png", "a/forged/3.png", "b/genuine/4.png"});
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const Corpus serial = load({folder});
  omp_set_num_threads(3);
  std::vector<int64_t> left;
  const Corpus parallel = load({folder}, [&](std::string_view, int64_t done, int64_t total) {
    left.push_back(total - done);
  });
  omp_set_num_threads(threads);
  EXPECT_EQ(parallel.pixels, serial.pixels);
  EXPECT_THAT(left, ElementsAre(3, 2, 1, 0));
}

TEST_F(Loading, NamesWhatItCannotUse) {
  const auto message = [](const fs::path& root) { return refusal([&] { load({root}); }); };
  EXPECT_THAT(message(folder), AllOf(StartsWith(folder.string()), HasSubstr("{genuine,forged}")));
  EXPECT_THAT(message(folder / "typo"), HasSubstr("typo: no such folder"));
  add({"a/forged/1.png"});
  EXPECT_THAT(message(file("a/forged/1.png")), HasSubstr("1.png: is a file"));
  EXPECT_THAT(message(folder), HasSubstr("no writer has a genuine scan"));
  write_png(file("a/genuine/3.png"), white_page(50, 50));
  EXPECT_THAT(message(folder), HasSubstr("3.png: is blank"));
  write("a/genuine/2.pdf", "%PDF");
  EXPECT_THAT(message(folder), HasSubstr("2.pdf: is a PDF"));
}

}  // namespace
}  // namespace paraph
