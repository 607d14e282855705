#include "models/evaluation/verify.h"

#include <algorithm>
#include <numeric>

#include "kernels/errors.h"
#include "models/evaluation/encoder.h"

namespace paraph {

Verification verify(const Model& model, const std::vector<std::filesystem::path>& references,
                    const std::vector<std::filesystem::path>& queries, const Backend& backend,
                    const Progress& progress) {
  const Network& network = *model.embedder.network;
  const auto load = [&](const std::filesystem::path& path) {
    return load_scan(path, model.embedder.preprocessing, network.height, network.width).pixels;
  };

  // A reference given twice is no more evidence, and must not earn a stricter threshold.
  std::vector<std::vector<uint8_t>> scans;
  for (const auto& path : references) {
    std::vector<uint8_t> scan = load(path);
    if (std::ranges::find(scans, scan) == scans.end()) scans.push_back(std::move(scan));
  }
  if (scans.empty()) throw InputError("a verdict needs a reference");
  const int reference_count = static_cast<int>(scans.size());

  Verification result{model.threshold_for(reference_count)};
  for (const auto& path : queries) {
    try {
      scans.push_back(load(path));
      result.verdicts.push_back({path});
    } catch (const InputError& error) {
      result.errors.emplace_back(error.what());
    }
  }

  std::vector<uint8_t> pixels;
  for (const auto& scan : scans) pixels.insert(pixels.end(), scan.begin(), scan.end());
  std::vector<int> samples(scans.size());
  std::iota(samples.begin(), samples.end(), 0);
  Parameters parameters = model.parameters_on(backend);
  const SampleDistance distance = Encoder(model.embedder, parameters, backend.plan,
                                          {pixels, network.height, network.width}, samples)
                                      .encode(progress);

  int query = reference_count;
  for (Verdict& verdict : result.verdicts) {
    verdict.distance =
        distance_to_references(std::span(samples).first(reference_count), query++, distance);
    verdict.is_genuine = verdict.distance <= result.threshold;
  }
  return result;
}

}  // namespace paraph
