#include "models/data/trace.h"

#include "models/data/corpus.h"
#include "models/data/pen_features.h"
#include "models/data/synth/synth.h"
#include "tests/models/data/pen_scribble.h"
#include "tests/models/data/scribble.h"
#include "tests/test_files.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Text : public FolderTest {
 protected:
  std::string points(const std::string& text) { return as_csv(read_trace(write("t", text))); }
  std::string message(const std::string& text) {
    return refusal([&] { points(text); });
  }
};

TEST_F(Text, GivesOneTraceHoweverItWasSaved) {
  const std::string expected = as_csv({{1.5, -2, 0, 0.25}, {3, 4, 10, 0}});
  for (const char* text : {
           "x,y,time,pressure\n1.5,-2,0,0.25\n3,4,10,0",
           "\xef\xbb\xbfx,y,time,pressure\r\n1.5,-2,0,0.25\r3,4,10,0\r\n",
           "x;y;time;pressure\n1,5;-2;0;0,25\n;;;\n3;4;10;0;\n",
           "x\ty\ttime\tpressure\n\n1.5\t\u22122\t0\t2.5E-1\n  \n+3\t4\t10\t0\n",
           "\"x\",\"y\",\"time\",\"pressure\"\n\"1,5\",\"-2\",\"0\",\"0,25\"\n3, 4, 10, 0\n",
           "Ann's x y; 2\n\nP ,Note,T (ms),Y,X\n0.25,\"a,\nb\",0,-2,1.5\n0,,10,4,3\n",
           "x,y,t,p\nmm,mm,ms,-\n1.5,-2,0,0.25\n3,4,10,0\n",
           "# x y t z\n1.5  -2 0 0.25\n 3 4 10 0 \n",
           "2\r\n1.5 -2 0 0 1550 710 0.25\r\n3 4 10 1 1480 770 0\r\n",
       }) {
    EXPECT_EQ(points(text), expected) << text;
  }
}

TEST_F(Text, FillsInMissingColumns) {
  EXPECT_EQ(points("2\n1 2 70 0\n3 4 80 1\n"), as_csv({{1, 2, 70, 1}, {3, 4, 80, 1}}));
  EXPECT_EQ(points("1 2 9\n3 4 0\n"), as_csv({{1, 2, 0, 9}, {3, 4, 0, 0}}));
  EXPECT_EQ(points("Ann\n1,5\t2\t9\n3\t4\t0\n"), as_csv({{1.5, 2, 0, 9}, {3, 4, 0, 0}}));
  EXPECT_EQ(points("x,y,pen_down\n1,2,1\n3,4,0\n"), as_csv({{1, 2, 0, 1}, {3, 4, 0, 0}}));
}

TEST_F(Text, NamesTheLineOfWhatIsWrongOrAmbiguous) {
  EXPECT_THAT(message("x,y\r\n1,2\r\n\r\n3,nan\r\n"), HasSubstr("t:4: 'nan' in column 2"));
  EXPECT_THAT(message("x,y,n\n1,2,\"a\nb\"\n3,\n"), HasSubstr("t:4: column 2 is empty"));
  EXPECT_THAT(message("x,y\n1,5,2,5\n"), HasSubstr("t:2: has 4 cells"));
  EXPECT_THAT(message("x;y\n7;8\n1,234;5\n"),
              HasSubstr("t:3: '1,234' may have decimals or thousands"));
  EXPECT_THAT(message("x;y\n1.234;5\n"), HasSubstr("t:2: '1.234' may have"));
  EXPECT_EQ(points("x;y\n1,234;0,5\n"), as_csv({{1.234, 0.5}}));
  EXPECT_THAT(message("x;y\n1,5;2\n1.234;5\n"),
              HasSubstr("t:3: '1.234' in column 1 and '1,5' on line 2"));
  EXPECT_THAT(message("x,y,t,time\n1,2,3,4\n"),
              HasSubstr("t:1: columns 3 and 4 both give the time"));
  EXPECT_THAT(message("x,y\n1,2\n\"3,4\n5,6\n"), HasSubstr("t:3: a quote opens"));
  EXPECT_THAT(message("1 2 3\n4 5\n"), HasSubstr("t:2: has 2 cells"));
  EXPECT_THAT(message("1 2 3 4\n"), HasSubstr("t:1: has 4 columns and no header"));
  EXPECT_THAT(message("a b c\n1 2 3\n"), HasSubstr("t:2: the row above"));
  EXPECT_THAT(message("1 2 0\n1 3 10\n1 4 20\n"), HasSubstr("may be time"));
  EXPECT_THAT(message("3\n1 2 70 0\n3 4 80 1\n"), HasSubstr("announces 3 points and holds 2"));
  EXPECT_THAT(message("PK\3\4\0"s), HasSubstr("as CSV"));
  EXPECT_THAT(message("\r\n"), HasSubstr("is empty"));
}

TEST_F(Text, HasLimits) {
  EXPECT_THAT(message("x,y\n1,1e31\n"), HasSubstr("limit of 1e30"));
  EXPECT_THAT(message("x,y\n" + std::string(1'000'001, ',')), HasSubstr("t:2: the row is over"));
  EXPECT_THAT(message("x,y" + std::string(16'383, ',') + "z"), HasSubstr("limit of 16384 columns"));
  std::string text = "x,y\n";
  for (int point = 0; point <= max_trace_points; ++point) text += "1,2\n";
  EXPECT_THAT(message(text), HasSubstr("limit of 200000 points"));
  fs::resize_file(file("t"), max_trace_bytes + 1);
  EXPECT_THAT(refusal([&] { read_trace(file("t")); }), HasSubstr("limit of 16 MB"));
}

TEST_F(Text, MayBeUtf16AsExcelSavesIt) {
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  for (const char16_t unit : std::u16string(u"José\r\nx\ty\r\n1,5\t\u22122\r\n")) {
    const char bytes[] = {static_cast<char>(unit), static_cast<char>(unit >> 8)};
    little += {bytes[0], bytes[1]};
    big += {bytes[1], bytes[0]};
  }
  EXPECT_EQ(points(little), as_csv({{1.5, -2}}));
  EXPECT_EQ(points(big), as_csv({{1.5, -2}}));
}

TEST(TraceFingerprint, IsTheSameOnAnotherTabletAndNotForAnotherSignature) {
  FingerprintIndex index;
  index.add({});
  index.add(fingerprint_of_trace(pen_scribble(200)));
  PenTrace other_tablet = pen_scribble(100);
  for (PenPoint& point : other_tablet) {
    point = {std::round(300 * point.x) + 5000, std::round(300 * point.y), 0, point.pressure};
  }
  EXPECT_EQ(index.find(fingerprint_of_trace(other_tablet)), 1);
  EXPECT_EQ(index.find(fingerprint_of_trace(pen_scribble(200, 1))), std::nullopt);
  EXPECT_EQ(index.find({}), std::nullopt);
}

class Features : public FolderTest {
 protected:
  void add(std::initializer_list<const char*> names) {
    for (const char* name : names) write(name, as_csv(pen_scribble(50, next_variant_++)));
  }

  static Corpus load(const std::vector<fs::path>& roots,
                     Preprocessing mode = Preprocessing::pen_features, int width = 47) {
    return load_corpus(roots, mode, 1, width);
  }

  static std::vector<std::string> summary(const Corpus& corpus) {
    std::vector<std::string> lines;
    lines.reserve(corpus.samples.size());
    for (const Sample& sample : corpus.samples) {
      lines.push_back(fmt::format("{} {} {}", corpus.writers[sample.writer].name,
                                  sample.forged ? "forged" : "genuine",
                                  sample.path.filename().string()));
    }
    return lines;
  }

 private:
  int next_variant_ = 0;
};

TEST_F(Features, ComeFromEveryLayoutOfTraces) {
  add({"1/Task1/U2S20.TXT", "1/Task1/U2S21.TXT", "1/Task2/U2S1.TXT",
       "2/Dutch/TrainingSet/Online Genuine/001_01.HWR",
       "2/Dutch/TrainingSet/Online Forgeries/170_001_02.HWR",
       "2/Dutch/TrainingSet/Offline Genuine/001_01.PNG", "3/Chinese/Ref(115)/013/13_013.HWR",
       "3/Chinese/Questioned(487)/013/01_182_013.HWR", "4/Bank/Ann/genuine/a.csv",
       "4/Bank/Ann/forged/b.dat"});
  write("4/Bank/Ann/genuine/a-again.csv",
        "Again\r\n" + contents_of(file("4/Bank/Ann/genuine/a.csv")));
  const Corpus corpus = load({folder});
  EXPECT_THAT(summary(corpus),
              ElementsAre("Task1/2 genuine U2S20.TXT", "Task1/2 forged U2S21.TXT",
                          "Task2/2 genuine U2S1.TXT", "Dutch/001 forged 170_001_02.HWR",
                          "Dutch/001 genuine 001_01.HWR", "Chinese/013 forged 01_182_013.HWR",
                          "Chinese/013 genuine 13_013.HWR", "Bank/Ann forged b.dat",
                          "Bank/Ann genuine a-again.csv"));
  EXPECT_THAT(corpus.notes, ElementsAre(HasSubstr("001_01.PNG"), HasSubstr("duplicates: 1 of 10")));
  std::vector<float> expected;
  for (const Sample& sample : corpus.samples) {
    const std::vector<float> row = load_features(sample.path, Preprocessing::pen_features, 47);
    expected.insert(expected.end(), row.begin(), row.end());
  }
  EXPECT_EQ(corpus.features, expected);
  EXPECT_EQ(corpus.preprocessing, Preprocessing::pen_features);
}

TEST_F(Features, ComeFromSyntheticTraces) {
  write_synthetic_corpus(folder, {.writers = 2, .genuine = 2, .forged = 1, .kind = SynthKind::pen},
                         {});
  EXPECT_EQ(load({folder}, Preprocessing::pen_features, 100).features.size(), 6 * 100);
}

TEST_F(Features, ComeFromTablesInTheOrderOfTheirNames) {
  const fs::path table =
      write("mcyt.csv",
            "Features\nF10;Label;id;F2;Writer;Hand\n1,5;forged;1;2;B;left\n3;genuine;2;4;B;left\n"
            "3,0;genuine;3;4;B;left\n5;genuine;4;6;A;\n");
  const Corpus corpus = load({table});
  EXPECT_EQ(corpus.preprocessing, Preprocessing::feature_table);
  EXPECT_EQ(corpus.width, 2);
  EXPECT_THAT(corpus.features, ElementsAre(6, 5, 2, 1.5, 4, 3));
  EXPECT_THAT(summary(corpus), ElementsAre("mcyt/A genuine mcyt.csv:6", "mcyt/B forged mcyt.csv:3",
                                           "mcyt/B genuine mcyt.csv:4"));
  EXPECT_THAT(corpus.notes, ElementsAre(HasSubstr("id, hand"), HasSubstr("duplicates: 1 of 4")));
  EXPECT_EQ(load({folder}, Preprocessing::feature_table, 2).features, corpus.features);
  for (const char* text : {"f10,f2\n5,6\n", "f2,writer,label,f10\n6,A,,5\n"}) {
    EXPECT_THAT(load_features(write("one", text), Preprocessing::feature_table, 2),
                ElementsAre(6, 5));
  }
}

TEST_F(Features, ANameIsOneWriterInAnyCaseAndEncodingOfItsAccents) {
  const Corpus corpus = load({write(
      "t.csv", "writer,label,u\n,,mm\nJos\u00e9,g,1\nJOS\u00c9,g,2\njose\u0301,f,3\nJose,g,4\n")});
  EXPECT_THAT(summary(corpus), ElementsAre("t/Jose genuine t.csv:6", "t/José genuine t.csv:3",
                                           "t/José genuine t.csv:4", "t/José forged t.csv:5"));
}

TEST_F(Features, TablesMustAgreeWithThemselvesAndTheModel) {
  const fs::path table = write("a.csv", "writer,label,u,v\nA,genuine,1,2\nA,forged,3,4\n");
  const auto with = [&](const std::string& text) {
    return refusal([&] { load({table, write("b.csv", text)}); });
  };
  EXPECT_THAT(with("writer,label,u,w\nA,genuine,1,2\n"), HasSubstr("not those of"));
  EXPECT_THAT(with("writer,label,u,U\nA,genuine,1,2\n"), HasSubstr("b.csv:1: 'U' in column 4"));
  EXPECT_THAT(with("writer,label,u,v\nA,genuine,n/a,2\nA,forged,3,4\n"),
              HasSubstr("b.csv:2: column 3"));
  EXPECT_THAT(refusal([&] { load({table}, Preprocessing::feature_table, 3); }),
              HasSubstr("has 2 features, and the model takes 3"));
  EXPECT_THAT(refusal([&] { load_features(table, Preprocessing::feature_table, 3); }),
              HasSubstr("has 2 features, and the model takes 3"));
  EXPECT_THAT(refusal([&] { load_features(table, Preprocessing::feature_table, 2); }),
              HasSubstr("a.csv:3: is a second row"));
}

TEST_F(Features, TheWrongKindIsSaidPlainly) {
  add({"pen/a/genuine/1.csv"});
  const fs::path trace = file("pen/a/genuine/1.csv");
  const fs::path scan = file("scan/a/genuine/1.png");
  const fs::path table = write("f.csv", "writer,label,u\nA,genuine,1\n");
  write_png(scan, scribble());
  const auto of_file = [](const fs::path& path, Preprocessing mode) {
    return refusal([&] { load_features(path, mode, 47); });
  };
  EXPECT_THAT(refusal([&] { load_scan(trace, Preprocessing::otsu, 8, 8); }),
              HasSubstr("1.csv: is a pen trace, and the model takes scans"));
  EXPECT_THAT(of_file(scan, Preprocessing::pen_features),
              HasSubstr("1.png: is a scan, and the model takes pen traces"));
  EXPECT_THAT(of_file(scan, Preprocessing::feature_table), HasSubstr("is a scan"));
  EXPECT_THAT(of_file(trace, Preprocessing::feature_table), HasSubstr("is a pen trace"));
  EXPECT_THAT(of_file(table, Preprocessing::pen_features), HasSubstr("is a feature table"));

  const auto of_data = [](const std::vector<fs::path>& roots, Preprocessing mode) {
    return refusal([&] { load(roots, mode); });
  };
  EXPECT_THAT(of_data({folder / "pen"}, Preprocessing::otsu),
              HasSubstr("pen: holds pen traces, and the model takes scans"));
  EXPECT_THAT(of_data({folder / "pen", folder / "scan"}, Preprocessing::pen_features),
              HasSubstr("scan: holds scans, and the model takes pen traces"));
  EXPECT_THAT(of_data({folder / "pen"}, Preprocessing::feature_table),
              HasSubstr("takes feature tables"));
  EXPECT_THAT(of_data({table}, Preprocessing::otsu), HasSubstr("f.csv: holds features"));
  EXPECT_THAT(of_data({table, folder / "pen"}, Preprocessing::pen_features),
              HasSubstr("do not mix"));
}

}  // namespace
}  // namespace paraph
