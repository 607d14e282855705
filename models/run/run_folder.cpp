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
std::ifstream open_record(const RunFiles& files) {
  std::ifstream staged(files.staged().record);
  if (staged && !exists(files.staged().model)) return staged;
  return std::ifstream(files.record);
}

}  // namespace

void save_record(const RunFiles& files, const RunRecord& record) {
  write_atomically(files.record, {json_text(record, 2), "\n"});
}

bool has_record(const RunFiles& files) { return open_record(files).is_open(); }

RunRecord load_record(const RunFiles& files) {
  std::ifstream file = open_record(files);
  if (!file) throw InputError(fmt::format("{}: {}", files.record.string(), std::strerror(errno)));
  try {
    return nlohmann::json::parse(file);
  } catch (const nlohmann::json::exception&) {
    throw InputError(fmt::format("{}: damaged, or not a Paraph run's", files.record.string()));
  }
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
