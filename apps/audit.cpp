#include "models/audit/audit.h"

#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "apps/terminal.h"

namespace paraph {
namespace {

constexpr size_t shown_of_a_list = 10;
constexpr double telling_auc = 0.7;

template <class Items, class Convert>
auto each_of(const Items& items, Convert convert) {
  std::vector<decltype(convert(*items.begin()))> converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return converted;
}

std::vector<std::string> paths_of(const Audit& audit, const std::vector<int>& samples) {
  return each_of(samples, [&](int sample) { return audit.samples[sample].path.string(); });
}

json json_of(const Audit& audit) {
  const auto counts = [](const Counts& of) -> json {
    return {{"genuine", of.genuine}, {"forged", of.forged}, {"duplicates", of.duplicates}};
  };
  const Copies& copies = audit.copies;
  json object = counts(audit.total);
  object["writers"] = audit.total.writers;
  for (const Counts& corpus : audit.corpora) {
    object["corpora"]
        .emplace_back(counts(corpus))
        .update({{"name", corpus.name}, {"writers", corpus.writers}});
  }
  for (const Counts& writer : audit.writers) {
    object["per_writer"].emplace_back(counts(writer))["name"] = writer.name;
  }
  object["duplicates_by_kind"] = {{"within_writer", copies.within_writer},
                                  {"across_writers", copies.across_writers},
                                  {"across_labels", copies.across_labels}};
  object["duplicate_groups"] =
      each_of(copies.groups, [&](const auto& group) { return paths_of(audit, group); });
  object["near_duplicates"] = each_of(copies.near, [&](const auto& pair) {
    return paths_of(audit, {pair.second, pair.first});
  });
  object["same_writers"] = each_of(copies.same_writers, [&](const auto& entry) -> json {
    const auto [first, second] = entry.first;
    return {{"writer", audit.writers[first].name},
            {"other", audit.writers[second].name},
            {"shared", entry.second}};
  });
  object["shared_folders"] = each_of(copies.folders, [](const SharedFolders& pair) -> json {
    return {{"folder", pair.folder.string()},
            {"other", pair.other.string()},
            {"shared", pair.shared},
            {"files", pair.files}};
  });
  object["leaks"] = each_of(audit.leaks, [](const Leak& leak) -> json {
    return {{"corpus", leak.corpus},
            {"feature", leak.feature},
            {"auc", leak.auc},
            {"higher_in", leak.higher_in.empty() ? json() : json(leak.higher_in)}};
  });
  object["oddities"] = each_of(audit.oddities, [&](const OddFiles& files) -> json {
    return {{"kind", files.oddity.key},
            {"count", files.samples.size()},
            {"files", paths_of(audit, files.samples)}};
  });
  object["unreadable"] = each_of(audit.unreadable, [](const Unreadable& file) -> json {
    return {{"path", file.path.string()}, {"error", file.error}};
  });
  object["skipped"] = each_of(audit.skipped, [](const Listing::Skipped& skipped) -> json {
    return {{"reason", skipped.what}, {"names", skipped.names}};
  });
  return object;
}

void print_list(const std::string& heading, const std::vector<std::string>& lines,
                size_t shown = shown_of_a_list) {
  if (lines.empty()) return;
  fmt::print("\n{}\n", printable(heading));
  for (size_t line = 0; line < std::min(shown, lines.size()); ++line) {
    fmt::print("  {}\n", printable(lines[line]));
  }
  if (lines.size() > shown) fmt::print("  and {} more; --json has all\n", lines.size() - shown);
}

void print_counts(const Audit& audit) {
  const auto print_row = [](const Counts& row, std::string_view name) {
    fmt::print("{:>7}{:>9}{:>8}{:>12}  {}\n", row.writers, row.genuine, row.forged, row.duplicates,
               printable(name));
  };
  fmt::print("writers  genuine  forged  duplicates  corpus\n");
  for (const Counts& corpus : audit.corpora) print_row(corpus, corpus.name);
  if (audit.corpora.size() > 1) print_row(audit.total, "(all)");

  std::map<std::pair<int, int>, std::vector<std::string>> writers_with;
  for (const Counts& writer : audit.writers) {
    writers_with[{writer.genuine, writer.forged}].push_back(writer.name);
  }
  std::vector<std::string> lines;
  lines.reserve(writers_with.size());
  for (const auto& [files, names] : writers_with) {
    lines.push_back(
        fmt::format("{} genuine, {} forged: {}{}", files.first, files.second, names[0],
                    names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
  }
  print_list("Files a writer, fewest first", lines);
}

void print_copies(const Audit& audit) {
  const Copies& copies = audit.copies;
  const auto joined = [&](const std::vector<int>& samples, const char* sign) {
    const std::vector<std::string> paths = paths_of(audit, samples);
    return paths[0] + sign + paths[1] +
           (paths.size() > 2 ? fmt::format(" and {} more", paths.size() - 2) : "");
  };
  if (copies.groups.empty()) fmt::print("\nNo duplicates.\n");
  print_list(fmt::format("Duplicates: {} surplus copies; {} within a writer, {} across writers, {} "
                         "across labels",
                         copies.surplus, copies.within_writer, copies.across_writers,
                         copies.across_labels),
             each_of(copies.groups, [&](const auto& group) { return joined(group, " = "); }), 5);
  print_list("Writers who may be one person", each_of(copies.same_writers, [&](const auto& entry) {
               const auto [first, second] = entry.first;
               return fmt::format("{} and {}; genuine signatures in common: {}",
                                  audit.writers[first].name, audit.writers[second].name,
                                  entry.second);
             }));
  print_list("Folders that share signatures",
             each_of(copies.folders, [](const SharedFolders& pair) {
               return fmt::format("{} of the {} files in {} are also in {}", pair.shared,
                                  pair.files, pair.folder.string(), pair.other.string());
             }));
  print_list(
      fmt::format("Near duplicates: {} look like another file saved again", copies.near.size()),
      each_of(copies.near,
              [&](const auto& pair) {
                return joined({pair.second, pair.first}, " ~ ");
              }),
      5);
}

void print_audit(const Audit& audit) {
  print_counts(audit);
  print_copies(audit);
  if (audit.leaks.empty()) fmt::print("\nNo corpus has both labels, so nothing can leak one.\n");
  print_list("Genuine against forged by one trivial feature: AUC, where 0.50 is chance",
             each_of(audit.leaks,
                     [](const Leak& leak) {
                       std::string line = fmt::format("{:.2f}  {:<21}{}", leak.auc,
                                                      leak.feature + " ", leak.corpus);
                       if (leak.auc < telling_auc) return line;
                       return line + fmt::format("  <- gives forgeries away{}{}",
                                                 leak.higher_in.empty() ? "" : ": higher in ",
                                                 leak.higher_in);
                     }),
             2 * shown_of_a_list);
  print_list("Pen traces", each_of(audit.oddities, [&](const OddFiles& files) {
               return fmt::format("{} {}, such as {}", files.samples.size(),
                                  files.oddity.description,
                                  audit.samples[files.samples[0]].path.string());
             }));
  print_list(fmt::format("Unreadable files: {}", audit.unreadable.size()),
             each_of(audit.unreadable, [](const Unreadable& file) { return file.error; }));
  for (const auto& [what, names] : audit.skipped) {
    print_list(fmt::format("S{}: {}", what.substr(1), names.size()), names, 5);
  }
}

class AuditCommand {
 public:
  explicit AuditCommand(CLI::App& app) {
    app.description("Look for duplicates, unreadable files and leaks in corpora");
    app.add_option("data", data_, "Corpus folders, manifests or feature tables")
        ->type_name("DATA")
        ->required();
    add_threads_flag(app);
    add_json_flag(app, as_json_);
  }

  Exit run() const {
    const Audit found = audit({data_.begin(), data_.end()}, progress_display());
    as_json_ ? print_json(json_of(found)) : print_audit(found);
    return Exit::done;
  }

 private:
  std::vector<std::string> data_;
  bool as_json_ = false;
};

}  // namespace

Action audit_command(CLI::App& app) { return action_of<AuditCommand>(app); }

}  // namespace paraph
