#include "models/evaluation/scores_csv.h"

#include <csv.h>
#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <string>
#include <system_error>

#include "kernels/errors.h"

namespace paraph {
namespace {

// A spreadsheet runs a cell that starts like a formula, quoted or not. An apostrophe keeps it text.
std::string text_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(text.begin(), '\'');
  std::string cell(2 * text.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), text.data(), text.size()));
  return cell;
}

std::string why_unwritable(const std::filesystem::path& path) {
  const std::string cause = std::generic_category().message(errno);
  return fmt::format("{}: cannot be written: {}", path.string(), cause);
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
  std::ofstream file(path, std::ios::binary);
  if (!file) throw InputError(why_unwritable(path));
  file << "writer,reference,query,label,distance\n";
  for (const Decision& decision : trial.decisions) {
    file << fmt::format("{},{},{},{},{}\n", text_cell(corpus.writers[decision.writer].name),
                        reference_cells[decision.reference_set],
                        text_cell(corpus.samples[decision.query].path), label_name(decision.label),
                        decision.distance);
  }
  file.close();
  if (!file) throw std::runtime_error(why_unwritable(path));
}

}  // namespace paraph
