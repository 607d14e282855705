#include "models/evaluation/cell_costs.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/ops/local_match.h"
#include "kernels/errors.h"
#include "models/evaluation/embed.h"

namespace paraph {
namespace {

Tensor local_match_behind(const Tensors& outputs, const Verifier& verifier) {
  for (const Tensor& result : op_results(outputs)) {
    if (dynamic_cast<const LocalMatch*>(result.origin()->op.get()) != nullptr) return result;
  }
  throw InputError(
      fmt::format("--explain: {} does not compare scans stroke by stroke; stroke-match does",
                  verifier.network->name));
}

Tensors encodings_of(const Verifier& verifier, Parameters& parameters, const PlanOptions& options,
                     std::span<const std::filesystem::path> files) {
  Tensors tables;
  for (const Encoding& encoding : encode_files(verifier, parameters, options, files)) {
    tables.push_back(Tensor::leaf(parameters.device(), encoding.shape, parameters.precision()));
    tables.back().write(encoding.values);
  }
  return tables;
}

}  // namespace

float CellCosts::at(double down, double right) const {
  const double y = std::clamp(down * height - 0.5, 0.0, height - 1.0);
  const double x = std::clamp(right * width - 0.5, 0.0, width - 1.0);
  double weights = 0;
  double sum = 0;
  for (int row = static_cast<int>(y); row <= std::ceil(y); ++row) {
    for (int column = static_cast<int>(x); column <= std::ceil(x); ++column) {
      const int cell = row * width + column;
      const double weight = ink[cell] * (1 - std::abs(y - row)) * (1 - std::abs(x - column));
      weights += weight;
      sum += weight * costs[cell];
    }
  }
  return weights > 0 ? static_cast<float>(sum / weights) : 0;
}

std::vector<NearestMatch> nearest_matches(const Model& model,
                                          const std::vector<std::filesystem::path>& references,
                                          const std::vector<std::filesystem::path>& queries,
                                          const Backend& backend) {
  const Verifier& verifier = model.verifier;
  Parameters parameters = model.parameters_on(backend);
  local_match_behind(verifier.declare(parameters), verifier);

  std::vector<std::filesystem::path> files = references;
  files.insert(files.end(), queries.begin(), queries.end());
  const auto count = static_cast<int>(references.size());
  std::vector<int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  const Tensor reference_rows = Tensor::of_structs<int32_t>(backend.device, count);
  const Tensor query_rows = Tensor::of_structs<int32_t>(backend.device, count);
  reference_rows.write_structs<int32_t>(rows);
  const Tensor distances = verifier.match(encodings_of(verifier, parameters, backend.plan, files),
                                          reference_rows, query_rows);
  const Tensor match = local_match_behind({distances}, verifier);
  const Tensor& ink = match.origin()->inputs[1];
  const Encoding all_ink{ink.shape(), ink.read()};
  Plan plan({distances, match.origin()->traced.saved[LocalMatch::at_costs]}, backend.plan.variants);

  std::vector<NearestMatch> matches;
  for (int query = count; query < std::ssize(files); ++query) {
    query_rows.write_structs<int32_t>(std::vector(count, query));
    plan.run();
    const std::vector<float> all = plan.read(0);
    const auto nearest = static_cast<int>(std::ranges::min_element(all) - all.begin());
    const Encoding sides{{2 * count}, plan.read(1)};
    const auto costs_of = [&](int side, int sample) {
      const auto copy = [](auto row) { return std::vector(row.begin(), row.end()); };
      return CellCosts{ink.shape()[1], ink.shape()[2], copy(sides.row(2 * nearest + side)),
                       copy(all_ink.row(sample))};
    };
    matches.push_back({nearest, all[nearest], costs_of(1, query), costs_of(0, nearest)});
  }
  return matches;
}

}  // namespace paraph
