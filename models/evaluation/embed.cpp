#include "models/evaluation/embed.h"

#include <fmt/core.h>

#include "kernels/errors.h"
#include "models/evaluation/encoder.h"
#include "models/evaluation/loose_samples.h"
#include "models/evaluation/result_file.h"

namespace paraph {

HostTensor embed(const Model& model, const std::vector<std::filesystem::path>& files,
                 const Backend& backend, const Progress& progress) {
  if (files.empty()) throw InputError("there is no file to embed");
  const Verifier& verifier = model.verifier;
  LooseSamples loose(verifier);
  std::vector<Placement> placements;
  for (const auto& path : files) {
    placements.push_back(unwarped(loose.add(path), verifier.height(), verifier.width));
    if (progress) progress("reading", std::ssize(placements), std::ssize(files));
  }
  Parameters parameters = model.parameters_on(backend);
  const std::vector<Encoding> encodings =
      Encoder(verifier, parameters, backend.plan, loose.samples(), placements).encode(progress);

  std::vector<float> values;
  for (size_t file = 0; file < files.size(); ++file) {
    for (const Encoding& encoding : encodings) {
      values.insert(values.end(), encoding.row(file).begin(), encoding.row(file).end());
    }
  }
  const Shape shape{static_cast<int>(files.size()), static_cast<int>(values.size() / files.size())};
  return HostTensor::holding(shape, std::move(values));
}

// Version 1.0: the magic, two bytes of length, and a Python dict padded to a multiple of 64 bytes.
void write_npy(const std::filesystem::path& path, const HostTensor& matrix) {
  constexpr std::string_view magic_and_length("\x93NUMPY\x01\x00\x76\x00", 10);
  const std::string dict =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {})}}",
                  matrix.shape.at(0), matrix.shape.at(1));
  write_result(path, magic_and_length, {fmt::format("{:<117}\n", dict), matrix.raw_bytes()});
}

}  // namespace paraph
