#include "models/data/search.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>
#include "kernels/errors.h"

namespace paraph {
namespace {

namespace fs = std::filesystem;

struct Search : Findings {
  std::optional<Preprocessing> wanted;
  int width;
  ListingRules rules;
  bool takes_other_words = true;
  std::set<fs::path> visited;
  size_t signatures = 0;
  fs::path first_table;

  Search(std::optional<Preprocessing> wanted, int width, ListingRules rules)
      : wanted(wanted), width(width), rules(rules) {}

  [[noreturn]] void refuse_kind(const fs::path& path, std::string_view held) const {
    throw InputError(fmt::format("{}: holds {}, and the model takes {}", path.string(), held,
                                 name_of_wanted(wanted)));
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
    if (wanted && row.features.empty() && is_other_kind(row.path, *wanted)) {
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
        root.string(),
        wanted == Preprocessing::feature_table ? "pen traces" : name_of_wanted(wanted)));
  } catch (const fs::filesystem_error& error) {
    const fs::path& culprit = error.path1().empty() ? root : error.path1();
    throw InputError(fmt::format("{}: {}", culprit.string(), error.code().message()));
  }
};

}  // namespace

bool is_other_kind(const fs::path& file, Preprocessing wanted) {
  return wanted == Preprocessing::feature_table ||
         kind_by_name(file) == (takes_scans(wanted) ? FileKind::text : FileKind::image);
}

Findings search_for_signatures(const std::vector<fs::path>& roots,
                               std::optional<Preprocessing> wanted, int width, ListingRules rules) {
  if (roots.empty()) throw InputError("data: no folder was given");
  Search search(wanted, width, rules);
  for (const fs::path& root : roots) search.visit_root(root);
  return std::move(static_cast<Findings&>(search));
}

}  // namespace paraph
