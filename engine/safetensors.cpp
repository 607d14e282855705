// The format: the length of a JSON header as eight little-endian bytes, the header, then the
// values.
#include "engine/safetensors.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <nlohmann/json.hpp>

#include "engine/atomic_file.h"
#include "kernels/device/platform.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

static_assert(std::endian::native == std::endian::little);

using nlohmann::json;

constexpr size_t length_bytes = sizeof(uint64_t);
constexpr size_t max_header_bytes = 100'000'000;  // the format's own limit
constexpr int max_header_values = 100'000;        // some 5,000 tensors

std::string checksum_of(const Safetensors& content) {
  uint64_t hash = 0;
  const auto absorb = [&](std::string_view bytes) {
    hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
  };
  for (const auto& [name, tensor] : content.tensors) {
    absorb(name);
    absorb(tensor.raw_bytes());
  }
  for (const auto& [key, value] : content.metadata) {
    absorb(key);
    absorb(value);
  }
  return fmt::format("{:016x}", hash);
}

struct MappedFile {
  std::shared_ptr<const char> bytes;
  size_t size;
};

MappedFile map_file(const std::filesystem::path& path) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (error) throw InputError(error.message());
  if (size < length_bytes) throw InputError("too short to be a safetensors file");
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw InputError(std::strerror(errno));
  void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  const int cause = errno;
  close(file);
  if (memory == MAP_FAILED) throw InputError(std::strerror(cause));
  return {{static_cast<const char*>(memory), [=](const char* /*bytes*/) { munmap(memory, size); }},
          size};
}

using Offsets = std::pair<uint64_t, uint64_t>;

[[noreturn]] void refuse_as_foreign(std::string_view start) {
  if (start.starts_with("PK\3\4"))
    throw InputError("not a safetensors file but a zip archive, as PyTorch's own are");
  if (start.starts_with("version https://git-lfs"))
    throw InputError("a Git LFS pointer; fetch the model with `git lfs pull`");
  throw InputError("not a safetensors file");
}

// Metadata can hold megabytes of digits, which the JSON parser reads slowly. So long values with
// nothing to unescape are cut out of the text, and go around it.
struct ShortenedHeader {
  std::string text;
  std::map<int, std::string_view> long_values;  // by their number among all strings

  explicit ShortenedHeader(std::string_view rest) {
    constexpr size_t long_value = 4096;
    for (int number = 0; number < max_header_values; ++number) {
      const size_t opening = rest.find('"');
      const size_t closing = closing_quote(rest, opening);
      if (closing == std::string_view::npos) break;
      const std::string_view value = rest.substr(opening + 1, closing - opening - 1);
      const bool is_cut = value.size() >= long_value && rest.substr(0, opening).ends_with(':') &&
                          value.find('\\') == std::string_view::npos;
      if (is_cut) long_values[number] = value;
      text.append(rest.substr(0, is_cut ? opening + 1 : closing)).push_back('"');
      rest.remove_prefix(closing + 1);
    }
    text.append(rest);
  }

  static size_t closing_quote(std::string_view text, size_t quote) {
    while (quote != std::string_view::npos) {
      quote = text.find('"', quote + 1);
      if (quote == std::string_view::npos) break;
      const size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
      if (backslashes % 2 == 0) break;
    }
    return quote;
  }
};

// Parsed values take many times the memory of their text, so their number is bounded too.
json parse_header(std::string_view text) {
  const ShortenedHeader header(text);
  int values = 0;
  int strings = 0;
  return json::parse(header.text, [&](int /*depth*/, json::parse_event_t /*event*/, json& value) {
    if (++values > max_header_values)
      throw InputError("its header lists far more than a model holds");
    if (!value.is_string()) return true;
    const auto cut = header.long_values.find(strings++);
    if (cut != header.long_values.end()) value = std::string(cut->second);
    return true;
  });
}

// The format has the tensors fill the rest of the file exactly, with no overlap.
void check_layout(const json::object_t& header, uint64_t data_bytes) {
  std::vector<Offsets> tensors;
  for (const auto& [name, entry] : header) {
    if (name != "__metadata__") tensors.push_back(entry.at("data_offsets").get<Offsets>());
  }
  std::ranges::sort(tensors);
  uint64_t filled = 0;
  for (const auto& [begin, end] : tensors) {
    if (begin != filled || end < begin)
      throw InputError("damaged or altered: its tensors overlap or leave gaps");
    filled = end;
  }
  if (filled > data_bytes) throw InputError("cut short");
  if (filled < data_bytes) throw InputError("damaged or altered: it goes on after its last tensor");
}

HostTensor tensor_in(const MappedFile& file, size_t start, const std::string& name,
                     const json& entry) {
  const auto [begin, end] = entry.at("data_offsets").get<Offsets>();
  Shape shape;
  double count = 1;  // cannot overflow
  for (const auto size : entry.at("shape").get<std::vector<uint64_t>>()) {
    count *= static_cast<double>(size);
    shape.push_back(static_cast<int>(std::min<uint64_t>(size, std::numeric_limits<int>::max())));
  }
  if (count * sizeof(float) != static_cast<double>(end - begin)) {
    throw InputError(fmt::format("the shape of {} does not fit its bytes", json(name).dump()));
  }
  const char* values = file.bytes.get() + start + begin;
  if ((start + begin) % alignof(float) == 0) {
    return {shape, {file.bytes, reinterpret_cast<const float*>(values)}};
  }
  std::vector<float> aligned((end - begin) / sizeof(float));
  std::copy_n(values, end - begin, reinterpret_cast<char*>(aligned.data()));
  return HostTensor::holding(shape, std::move(aligned));
}

Safetensors parse(const MappedFile& file) {
  uint64_t length = 0;
  std::memcpy(&length, file.bytes.get(), length_bytes);
  if (length > max_header_bytes) refuse_as_foreign({file.bytes.get(), file.size});
  if (length > file.size - length_bytes) throw InputError("cut short");
  const std::string_view text(file.bytes.get() + length_bytes, length);
  json parsed = parse_header(text);
  auto& header = parsed.get_ref<json::object_t&>();
  check_layout(header, file.size - length_bytes - length);

  Safetensors content;
  for (auto& [name, entry] : header) {
    if (name == "__metadata__") {
      for (auto& [key, value] : entry.get_ref<json::object_t&>()) {
        content.metadata[key] = std::move(value.get_ref<std::string&>());
      }
    } else if (entry.at("dtype") == "F32") {
      content.tensors[name] = tensor_in(file, length_bytes + length, name, entry);
    }
  }
  const auto stated = content.metadata.extract("checksum");
  if (stated && stated.mapped() != checksum_of(content)) {
    throw InputError("damaged or altered: its checksum does not match");
  }
  return content;
}

}  // namespace

void write_safetensors(const std::filesystem::path& path, const Safetensors& content) {
  json header{{"__metadata__", content.metadata}};
  header["__metadata__"]["checksum"] = checksum_of(content);
  std::vector<std::string_view> parts(2);
  size_t offset = 0;
  for (const auto& [name, tensor] : content.tensors) {
    parts.push_back(tensor.raw_bytes());
    const size_t end = offset + parts.back().size();
    header[name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), length_bytes), ' ');
  const uint64_t length = text.size();
  parts[0] = {reinterpret_cast<const char*>(&length), length_bytes};
  parts[1] = text;
  write_atomically(path, parts);
}

Safetensors read_safetensors(const std::filesystem::path& path) {
  try {
    return parse(map_file(path));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const json::exception&) {
    throw InputError(
        fmt::format("{}: not a safetensors file, or its header is damaged", path.string()));
  }
}

}  // namespace paraph
