#include "tests/fuzz/parsers.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernels/errors.h"
#include "models/data/fingerprint.h"
#include "models/data/layouts.h"
#include "models/data/pen_features.h"
#include "models/data/tables.h"
#include "models/data/text.h"
#include "models/run/model.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;

void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error(fmt::format("it is not so that {}", property));
}

// A file in memory, with the same name at every call.
fs::path file_of(const std::string& bytes) {
  static const int file = memfd_create("fuzzed", 0);
  require(pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes) &&
              ftruncate(file, std::ssize(bytes)) == 0,
          "the input was written");
  return fmt::format("/proc/self/fd/{}", file);
}

template <class Read>
auto unless_refused(const std::string& bytes, Read read) -> std::optional<decltype(read({}))> {
  const fs::path path = file_of(bytes);
  try {
    return read(path);
  } catch (const InputError& error) {
    require(std::string_view(error.what()).starts_with(path.native()), "a refusal names the file");
    return std::nullopt;
  }
}

// Reads text as it is and as Windows would save it, which must come to the same.
template <class Read>
auto read_both_ways(const std::string& text, Read read) {
  auto result = unless_refused(text, read);
  if (text.find_first_of("\r\xef\xfe") != std::string::npos) return result;
  std::string saved = "\xef\xbb\xbf";
  for (const char letter : text) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  require(unless_refused(saved, read) == result, "CRLF and a BOM change nothing");
  return result;
}

void require_finite(const std::vector<float>& values) {
  for (const float value : values) require(std::isfinite(value), "features are finite");
}

bool accepts_trace(const std::string& text) {
  const auto numbers_of = [](const fs::path& path) {
    std::vector<double> numbers;
    for (const PenPoint& point : read_trace(path)) {
      numbers.insert(numbers.end(), {point.x, point.y, point.time, point.pressure});
    }
    return numbers;
  };
  if (!read_both_ways(text, numbers_of)) return false;
  const PenTrace trace = read_trace(file_of(text));
  fingerprint_of_trace(trace);
  try {
    require_finite(pen_features(trace, 100));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool accepts_table(const std::string& text) {
  const auto rows_of = [](const fs::path& path) {
    const SignatureTable table = read_signature_table(path, false);
    require(!table.rows.empty(), "a table has rows");
    std::vector<std::tuple<fs::path, std::string, bool, std::vector<float>>> rows;
    for (const TableRow& row : table.rows) {
      require(!row.writer.empty(), "a row has a writer");
      require(row.features.size() == table.feature_names.size(), "a row has every feature");
      require_finite(row.features);
      rows.emplace_back(row.path, row.writer, row.forged, row.features);
    }
    return rows;
  };
  const auto one_row_of = [](const fs::path& path) {
    std::vector<float> features = read_feature_row(path, 2, {"a", "b"});
    require(features.size() == 2, "a row has the model's width");
    require_finite(features);
    return features;
  };
  const bool is_table = read_both_ways(text, rows_of).has_value();
  return read_both_ways(text, one_row_of).has_value() || is_table;
}

bool accepts_name(const std::string& name) {
  const std::string text = to_utf8(name);
  require(to_utf8(text) == text, "a name becomes UTF-8");
  const fs::path file = fs::path("/nowhere/corpus/" + name);
  // A walk through folders gives no other paths.
  if (file != file.lexically_normal() || name.find('\0') != std::string::npos) return false;
  if (is_clutter(file.filename(), false)) return false;
  const std::optional<FilePlace> place = place_file(file);
  if (!place) return false;
  require(!place->writer.empty(), "a file has a writer");
  require(!file.lexically_relative(place->corpus).native().starts_with("../"),
          "a file lies in its corpus");
  return true;
}

// A bare header gets its length and some values, since mutations would seldom keep those right.
bool accepts_model(const std::string& bytes) {
  const uint64_t length = bytes.size();
  const std::string whole = std::string(reinterpret_cast<const char*>(&length), sizeof length) +
                            bytes + std::string(24, '=');
  const std::optional<Model> model =
      unless_refused(bytes.starts_with('{') ? whole : bytes,
                     [](const fs::path& path) { return load_model(path); });
  if (!model) return false;
  require(model->verifier.width > 0, "a model has an input");
  require(std::isfinite(model->threshold_for(1)), "a threshold is finite");
  for (const auto& [name, tensor] : model->weights) {
    // Reads every value, for the sanitizer to see.
    require(std::string(tensor.raw_bytes()).size() <= whole.size(), "a tensor lies in its file");
  }
  return true;
}

std::string loops(const char* heading, const char* row) {
  std::string text = heading;
  for (int at = 0; at < 30; ++at) {
    text += fmt::format(fmt::runtime(row), at * 3 + at % 5, at * at % 17, at * 10, 1 + at % 7);
  }
  return text;
}

std::string as_utf16(const std::string& ascii) {
  std::string text = "\xff\xfe";
  for (const char letter : ascii) text += {letter, '\0'};
  return text;
}

const std::string model_header =
    R"({"w":{"dtype":"F32","shape":[2,3],"data_offsets":[0,24]},"__metadata__":{)"
    R"("paraph_format":"1","network":"osvnet","preprocessing":"feature_table","width":"2",)"
    R"("unit_embeddings":"false","distance":"euclidean","head":"none","finished":"true",)"
    R"("standardization":"{\"mean\":[0,1],\"deviation\":[1,2]}","thresholds":"[[1,0.5],[3,0.4]]",)"
    R"("writers":"{\"train\":[\"a\"],\"validation\":[],\"test\":[]}","seen":"[7]",)"
    R"("calibrated_on_forgeries":"true","feature_names":"[\"a\",\"b\"]"}})";

}  // namespace

const std::vector<FuzzedParser>& fuzzed_parsers() {
  static const std::vector<FuzzedParser> parsers = {
      {"trace",
       accepts_trace,
       {loops("x,y,time,pressure\n", "{},{},{},{}\n"), loops("30\n", "{} {} {} 1 90 45 {}\n"),
        loops("", "{0} {1} {3}\n"), loops("Ann\nT (ms);\"Y\";X;pen_down\n", "{2};{1},5;{0};{3}\n"),
        as_utf16(loops("x\ty\tt\tp\n", "{}\t{}\t{}\t{}\n"))}},
      {"table",
       accepts_table,
       {"path,writer,label\n\"a, b.png\",Ann,genuine\nx\\2.png,ANN,forged\n",
        "Title\nid;Writer;Label;f10;f2;hand\n1;A;g;1,5;-2e3;left\n\n2;B;f;3;4;\n", "b\ta\n1.5\t2\n",
        as_utf16("writer\tlabel\tu\nA\treal\t1\n")}},
      {"name",
       accepts_name,
       {"Ann/genuine/1.png", "001/H-S-1-G-01.tif", "full_org/original_1_1.png", "001/cf-001-01.jpg",
        "forged/NFI-00301001.png", "train/001_forg/1.png", "U1S21.TXT",
        "TrainingSet/Offline Forgeries/0119001_1.png", "Questioned(9)/013/01_182_013.HWR"}},
      {"model", accepts_model, {model_header}},
  };
  return parsers;
}

}  // namespace paraph
