#include "models/run/run_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "engine/atomic_file.h"
#include "kernels/errors.h"
#include "models/run/json_text.h"

// A path that is not UTF-8 is stored as a list of bytes.
template <>
struct nlohmann::adl_serializer<std::filesystem::path> {
  static void to_json(json& value, const std::filesystem::path& path) {
    const std::string& text = path.native();
    value = json::parse(paraph::json_text(text));
    if (value != text) value = std::vector<uint8_t>(text.begin(), text.end());
  }

  static void from_json(const json& value, std::filesystem::path& path) {
    if (value.is_string()) {
      path = value.get<std::string>();
    } else {
      const std::vector<uint8_t> bytes = value;
      path = std::string(bytes.begin(), bytes.end());
    }
  }
};

namespace paraph {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, data, settings, ran_on, finished, test_samples)

namespace {

// The one that goes with the run's model, even in the middle of a save.
std::ifstream open_saved(const RunFiles& files, std::filesystem::path RunFiles::*file) {
  std::ifstream staged(files.staged().*file);
  return staged && files.has_unsettled_save() ? std::move(staged) : std::ifstream(files.*file);
}

}  // namespace

void save_record(const RunFiles& files, const RunRecord& record) {
  nlohmann::json object = record;
  if (!record.init.empty()) object["init"] = record.init;
  write_atomically(files.record, {json_text(object, 2), "\n"});
}

bool has_record(const RunFiles& files) { return open_saved(files, &RunFiles::record).is_open(); }

RunRecord load_record(const RunFiles& files) {
  std::ifstream file = open_saved(files, &RunFiles::record);
  if (!file) throw InputError(fmt::format("{}: {}", files.record.string(), std::strerror(errno)));
  try {
    const nlohmann::json object = nlohmann::json::parse(file);
    RunRecord record = object;
    record.settings.try_emplace("dropout", "true");  // a run that does not say has it
    if (object.contains("init")) object["init"].get_to(record.init);
    return record;
  } catch (const nlohmann::json::exception&) {
    throw InputError(fmt::format("{}: damaged, or not a Paraph run's", files.record.string()));
  }
}

void save_fingerprints(const RunFiles& files, const std::set<Fingerprint>& fingerprints) {
  std::string text;
  for (const Fingerprint& fingerprint : fingerprints) text += text_of(fingerprint) + "\n";
  write_atomically(files.fingerprints, {text});
}

std::set<Fingerprint> load_fingerprints(const std::filesystem::path& run) {
  if (!is_directory(run)) return {};
  const RunFiles files(run);
  std::ifstream file = open_saved(files, &RunFiles::fingerprints);
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", files.fingerprints.string(), cause));
  };
  if (!file && errno != ENOENT) throw refuse(std::strerror(errno));
  std::set<Fingerprint> fingerprints;
  for (std::string line; file >> line;) {
    const std::optional<Fingerprint> fingerprint = parse_fingerprint(line);
    if (!fingerprint) throw refuse("damaged; without it the run still knows exact copies");
    fingerprints.insert(fingerprints.end(), *fingerprint);
  }
  return fingerprints;
}

RunLock::RunLock(const std::filesystem::path& folder) : folder_(folder) {
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", folder.string(), cause));
  };
  std::error_code error;
  made_folder_ = create_directories(folder, error);
  if (error) throw refuse("cannot be made a folder: " + error.message());
  if (access(folder.c_str(), W_OK) != 0) throw refuse(std::strerror(errno));
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0) throw refuse(std::strerror(errno));
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw refuse("another trainer is using it");
  }
}

RunLock::~RunLock() {
  // This removes only an empty folder: one whose run was refused before it began.
  if (made_folder_) rmdir(folder_.c_str());
  close(descriptor_);
}

}  // namespace paraph
