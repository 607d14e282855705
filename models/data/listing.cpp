#include "models/data/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "kernels/errors.h"
#include "models/data/layouts.h"
#include "models/data/tables.h"
#include "models/data/text.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;

struct FoundCorpus {
  fs::path source;  // Its folder or its table.
  std::string name;
  std::map<std::string, std::vector<TableRow>, NaturalOrder> writers;
};

struct Search {
  std::optional<Preprocessing> wanted;  // Or else any kind.
  int width;
  ListingRules rules;
  bool takes_other_words = true;
  std::vector<FoundCorpus> corpora;
  std::set<fs::path> visited;
  size_t signatures = 0;
  fs::path first_table;
  std::vector<std::string> feature_names;
  std::vector<std::string> clutter;
  std::vector<std::string> misfits;
  std::vector<std::string> other_kind;
  std::vector<std::string> revisited;
  std::vector<std::string> empty_folders;
  std::vector<std::string> skipped_columns;
  std::map<fs::path, std::string> missing;

  Search(std::optional<Preprocessing> wanted, int width, ListingRules rules)
      : wanted(wanted), width(width), rules(rules) {}

  bool wants_scans() const { return wanted && takes_scans(*wanted); }
  std::string_view wanted_name() const { return wanted ? input_name(*wanted) : "signatures"; }

  [[noreturn]] void refuse_kind(const fs::path& path, std::string_view held) const {
    throw InputError(
        fmt::format("{}: holds {}, and the model takes {}", path.string(), held, wanted_name()));
  }

  bool is_new(const fs::path& path) {
    if (visited.insert(fs::canonical(path)).second) return true;
    revisited.push_back(path);
    return false;
  }

  void add(const fs::path& source, const std::string& name, TableRow row) {
    if (!row.fault.empty()) {
      if (wanted) throw InputError(row.fault);
      missing[row.path] = row.fault;
    }
    const FileKind unwanted = wants_scans() ? FileKind::text : FileKind::image;
    if (wanted && row.features.empty() &&
        (wanted == Preprocessing::feature_table || kind_by_name(row.path) == unwanted)) {
      other_kind.push_back(row.path);
      return;
    }
    const auto found =
        std::find_if(corpora.rbegin(), corpora.rend(),
                     [&](const FoundCorpus& corpus) { return corpus.source == source; });
    FoundCorpus& corpus =
        found == corpora.rend() ? corpora.emplace_back(FoundCorpus{source, name}) : *found;
    std::vector<TableRow>& rows = corpus.writers[row.writer];
    rows.push_back(std::move(row));
    ++signatures;
  }

  // Layouts read the absolute path, since a root such as "." hides the names that they need.
  void visit_folder(const fs::path& folder, const fs::path& absolute) {
    if (!is_new(folder)) return;
    std::map<std::string, bool, NaturalOrder> is_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      is_folder[entry.path().filename()] = entry.is_directory();
    }
    if (is_folder.empty()) empty_folders.push_back(folder);
    for (const auto& [name, descend] : is_folder) {
      if (is_clutter(name, descend, rules)) {
        clutter.push_back(folder / name);
      } else if (descend) {
        visit_folder(folder / name, absolute / name);
      } else if (const std::optional<FilePlace> place = place_file(absolute / name);
                 place && (takes_other_words || !place->in_other_words)) {
        add(place->corpus, place->corpus.filename(), {folder / name, place->writer, place->forged});
      } else {
        (kind_by_name(name) == FileKind::text ? clutter : misfits).push_back(folder / name);
      }
    }
  }

  void check_features(const fs::path& path, const std::vector<std::string>& names) {
    if (wanted && !is_one_row(*wanted)) refuse_kind(path, "features and no path column");
    if (wanted == Preprocessing::feature_table && std::ssize(names) != width) {
      throw InputError(fmt::format("{}: has {} features, and the model takes {}", path.string(),
                                   names.size(), width));
    }
    if (first_table.empty()) {
      first_table = path;
      feature_names = names;
    } else if (names != feature_names) {
      throw InputError(
          fmt::format("{}: its features are not those of {}", path.string(), first_table.string()));
    }
  }

  void visit_table(const fs::path& path) {
    if (!is_new(path)) return;
    SignatureTable table =
        read_signature_table(path, wanted == Preprocessing::feature_table, rules);
    if (!table.feature_names.empty()) check_features(path, table.feature_names);
    skipped_columns.insert(skipped_columns.end(), table.skipped_columns.begin(),
                           table.skipped_columns.end());
    for (TableRow& row : table.rows) add(path, path.stem(), std::move(row));
  }

  // Those in the folder, or in one that it only encloses.
  std::set<fs::path> tables_in(const fs::path& folder) const {
    std::set<fs::path> tables;
    std::vector<fs::path> folders;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const fs::path& path = entry.path();
      if (is_clutter(path.filename(), entry.is_directory(), rules)) continue;
      if (entry.is_directory() && !entry.is_symlink()) folders.push_back(path);
      if (kind_by_name(path) == FileKind::text && is_signature_table(path)) tables.insert(path);
    }
    return tables.empty() && folders.size() == 1 ? tables_in(folders[0]) : tables;
  }

  // A folder that fits no layout may hold the table that describes it.
  void visit_table_in(const fs::path& folder) {
    const std::set<fs::path> tables = tables_in(folder);
    if (tables.size() > 1) {
      throw InputError(
          fmt::format("{}: holds {} manifests or feature tables; name the ones to read",
                      tables.begin()->parent_path().string(), tables.size()));
    }
    if (tables.empty()) return;
    const size_t before = signatures;
    visit_table(*tables.begin());
    if (signatures == before) return;
    std::set<fs::path> used = {tables.begin()->lexically_normal()};
    for (const auto& [name, rows] : corpora.back().writers) {
      for (const TableRow& row : rows) used.insert(row.path.lexically_normal());
    }
    const auto is_used = [&](const fs::path& path) {
      return used.contains(path.lexically_normal());
    };
    std::erase_if(clutter, is_used);
    std::erase_if(misfits, is_used);
  }

  void visit_root(const fs::path& root) try {
    if (!fs::exists(root))
      throw InputError(fmt::format("{}: no such folder or file", root.string()));
    const size_t found_before = signatures + revisited.size();
    const size_t others_before = other_kind.size();
    const auto found_nothing = [&] { return signatures + revisited.size() == found_before; };
    if (fs::is_directory(root)) {
      takes_other_words = rules != ListingRules::first && tables_in(root).empty();
      visit_folder(root, fs::canonical(root));
      if (found_nothing()) visit_table_in(root);
    } else if (kind_by_name(root) == FileKind::image) {
      throw InputError(
          fmt::format("{}: is a file of one scan; give a folder or a manifest", root.string()));
    } else {
      visit_table(root);
    }
    if (!found_nothing()) return;
    if (other_kind.size() > others_before) {
      refuse_kind(root, kind_by_name(other_kind.back()) == FileKind::text ? "pen traces" : "scans");
    }
    throw InputError(fmt::format(
        "{}: holds no {} laid out as WRITER/{{genuine,forged}}/FILE or as a public corpus, and no "
        "table with the columns writer and label",
        root.string(), wanted == Preprocessing::feature_table ? "pen traces" : wanted_name()));
  } catch (const fs::filesystem_error& error) {
    const fs::path& culprit = error.path1().empty() ? root : error.path1();
    throw InputError(fmt::format("{}: {}", culprit.string(), error.code().message()));
  }
};

// "Hindi", or "Hindi-2" for a second folder of that name.
std::string claim_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = wanted;
  for (int copy = 2; !taken.insert(name).second; ++copy) name = fmt::format("{}-{}", wanted, copy);
  return name;
}

void add_writer(Corpus& corpus, Writer writer, const std::vector<TableRow>& rows) {
  for (const TableRow& row : rows) {
    if (row.features.empty() && corpus.preprocessing == Preprocessing::feature_table) {
      throw InputError(fmt::format("{}: pen traces and feature tables do not mix; give one kind",
                                   row.path.string()));
    }
    corpus.samples.push_back({row.path, static_cast<int>(corpus.writers.size()), row.forged});
    corpus.features.insert(corpus.features.end(), row.features.begin(), row.features.end());
  }
  corpus.writers.push_back(std::move(writer));
}

Listing list(const std::vector<fs::path>& roots, Search search) {
  if (roots.empty()) throw InputError("data: no folder was given");
  for (const fs::path& root : roots) search.visit_root(root);

  Listing listing{
      .skipped = {{"skipped what is not a signature", std::move(search.clutter)},
                  {"skipped files that fit no layout", std::move(search.misfits)},
                  {fmt::format("skipped files that are not {}", search.wanted_name()),
                   std::move(search.other_kind)},
                  {"skipped what was already read", std::move(search.revisited)},
                  {"skipped empty folders", std::move(search.empty_folders)},
                  {"skipped columns that are not features", std::move(search.skipped_columns)}},
      .missing = std::move(search.missing)};
  Corpus& corpus = listing.corpus;
  const bool tabled = !search.first_table.empty();
  corpus.preprocessing =
      tabled ? Preprocessing::feature_table : search.wanted.value_or(Preprocessing::clean);
  corpus.width = tabled ? static_cast<int>(search.feature_names.size()) : search.width;
  corpus.feature_names = std::move(search.feature_names);
  std::set<std::string> names;
  for (const FoundCorpus& found : search.corpora) {
    const int index = static_cast<int>(names.size());
    const std::string& corpus_name =
        listing.corpus_names.emplace_back(claim_name(found.name, names));
    for (const auto& [name, rows] : found.writers) {
      add_writer(corpus, {.name = fmt::format("{}/{}", corpus_name, name), .corpus = index}, rows);
    }
  }
  for (const auto& [what, skipped] : listing.skipped) add_note(corpus, what, skipped);
  return listing;
}

}  // namespace

void add_note(Corpus& corpus, std::string_view what, const std::vector<std::string>& names) {
  constexpr size_t shown = 3;
  if (names.empty()) return;
  std::string note = fmt::format("{}: {}", what, names[0]);
  for (size_t i = 1; i < std::min(shown, names.size()); ++i) note += ", " + names[i];
  if (names.size() > shown) note += fmt::format(" and {} more", names.size() - shown);
  corpus.notes.push_back(std::move(note));
}

Corpus list_corpus(const std::vector<fs::path>& roots, Preprocessing preprocessing, int width,
                   ListingRules rules) {
  return list(roots, {preprocessing, width, rules}).corpus;
}

Listing list_any_corpus(const std::vector<fs::path>& roots) {
  return list(roots, {std::nullopt, 0, ListingRules::current});
}

Corpus listed_part(Corpus listed, const std::function<bool(const Writer&)>& is_chosen) {
  const std::vector<Sample> samples = std::exchange(listed.samples, {});
  const std::vector<float> features = std::exchange(listed.features, {});
  const size_t width = features.size() / samples.size();
  for (size_t index = 0; index < samples.size(); ++index) {
    if (!is_chosen(listed.writers[samples[index].writer])) continue;
    listed.samples.push_back(samples[index]);
    std::copy_n(features.data() + index * width, width, std::back_inserter(listed.features));
  }
  return listed;
}

}  // namespace paraph
