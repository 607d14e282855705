#include "models/evaluation/scores_csv.h"

#include <csv.h>
#include <fmt/core.h>

#include <string>

#include "models/data/text.h"
#include "models/evaluation/metrics.h"
#include "models/run/result_file.h"

namespace paraph {
namespace {

// A spreadsheet runs a cell that starts like a formula, quoted or not. An apostrophe keeps it text.
std::string text_cell(const std::string& name) {
  std::string text = to_utf8(name);
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

}  // namespace

void write_scores_csv(const std::filesystem::path& path, const Corpus& corpus, const Trial& trial) {
  std::vector<std::string> reference_cells;
  for (const std::vector<int>& references : trial.reference_sets) {
    std::string joined;
    for (const int sample : references)
      joined.append(joined.empty() ? "" : "|").append(corpus.samples[sample].path);
    reference_cells.push_back(text_cell(joined));
  }
  std::vector<std::string> writer_cells;
  std::vector<std::string> query_cells;
  for (const Writer& writer : corpus.writers) writer_cells.push_back(text_cell(writer.name));
  for (const Sample& sample : corpus.samples) query_cells.push_back(text_cell(sample.path));
  std::string text;
  for (const Decision& decision : trial.decisions) {
    text += fmt::format("{},{},{},{},{}\n", writer_cells[decision.writer],
                        reference_cells[decision.reference_set], query_cells[decision.query],
                        label_name(decision.label), decision.distance);
  }
  write_result(path, "writer,reference,query,label,distance\n", {text});
}

void write_roc_csv(const std::filesystem::path& path, const Trial& trial, Label forgeries) {
  std::string text;
  for (const RocPoint& point : roc_curve(trial.decisions, forgeries)) {
    text += fmt::format("{},{},{}\n", point.threshold, point.far, 1 - point.true_accept_rate);
  }
  if (text.empty()) {
    throw InputError(fmt::format("{}: no curve, since these writers offer no {} forgeries",
                                 path.string(), label_name(forgeries)));
  }
  write_result(path, "threshold,far,frr\n", {text});
}

}  // namespace paraph
