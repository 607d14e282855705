#include "models/evaluation/embed.h"

#include <fmt/core.h>

#include "kernels/errors.h"
#include "models/evaluation/loose_samples.h"
#include "models/run/result_file.h"

namespace paraph {
namespace {

constexpr int files_at_a_time = 1024;

// Version 1.0: the magic, two bytes of length, and a Python dict padded to a multiple of 64 bytes.
constexpr std::string_view npy_opening("\x93NUMPY\x01\x00\x76\x00", 10);

std::string npy_header(const Shape& shape) {
  const std::string dict = fmt::format(
      "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {})}}", shape[0], shape[1]);
  return fmt::format("{}{:<117}\n", npy_opening, dict);
}

void append_rows(const std::vector<Encoding>& encodings, const Append& append) {
  for (int file = 0; file < encodings[0].shape[0]; ++file) {
    for (const Encoding& encoding : encodings) {
      const std::span<const float> row = encoding.row(file);
      append({reinterpret_cast<const char*>(row.data()), row.size_bytes()});
    }
  }
}

}  // namespace

std::vector<Encoding> encode_files(const Verifier& verifier, Parameters& parameters,
                                   const PlanOptions& options,
                                   std::span<const std::filesystem::path> files,
                                   const Progress& progress) {
  const LooseSamples loose(verifier, files);
  std::vector<Placement> placements;
  for (int file = 0; file < std::ssize(files); ++file) {
    loose.expect_usable(file);
    placements.push_back(unwarped(file, verifier.height(), verifier.width));
  }
  return Encoder(verifier, parameters, options, loose.samples(), placements).encode(progress);
}

Shape embed(const Model& model, const std::vector<std::filesystem::path>& files,
            const std::filesystem::path& out, const Backend& backend, const Progress& progress) {
  if (files.empty()) throw InputError("there is no file to embed");
  expect_replaceable(out, npy_opening);
  Parameters parameters = model.parameters_on(backend);
  const auto total = static_cast<int>(files.size());
  Shape shape{total, 0};
  stream_atomically(out, [&](const Append& append) {
    for (int start = 0; start < total; start += files_at_a_time) {
      const auto some = std::span(files).subspan(start, std::min(files_at_a_time, total - start));
      const std::vector<Encoding> encodings =
          encode_files(model.verifier, parameters, backend.plan, some,
                       [&](std::string_view task, int64_t done, int64_t /*of_some*/) {
                         if (progress) progress(task, start + done, total);
                       });
      if (start == 0) {
        for (const Encoding& encoding : encodings) shape[1] += std::ssize(encoding.row(0));
        append(npy_header(shape));
      }
      append_rows(encodings, append);
    }
  });
  return shape;
}

}  // namespace paraph
