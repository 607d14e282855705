#include "models/evaluation/head_runner.h"

#include <algorithm>

#include "kernels/sigmoid/sigmoid.h"

namespace paraph {
namespace {

// Enough for all signatures of a writer, so that each is uploaded about once.
constexpr int most_table_rows = 64;
// A match gathers nothing, so it can take far more pairs at once than a head.
constexpr int most_matches = 1024;

// The pairs of one run, and the few encodings that they need.
struct Chunk {
  std::vector<int> encodings;
  std::vector<int32_t> references;  // these two name places in `encodings`
  std::vector<int32_t> queries;

  // Takes as many of the first pairs as fit.
  Chunk(std::span<const RowPair> pairs, size_t most_pairs, size_t most_rows) {
    const auto place_of = [&](int row) {
      const auto place = std::ranges::find(encodings, row) - encodings.begin();
      if (place == std::ssize(encodings)) encodings.push_back(row);
      return static_cast<int32_t>(place);
    };
    for (const auto& [reference, query] : pairs.first(std::min(most_pairs, pairs.size()))) {
      const int32_t first = place_of(reference);
      const int32_t second = place_of(query);
      if (encodings.size() > most_rows) break;
      references.push_back(first);
      queries.push_back(second);
    }
    encodings.resize(std::min(encodings.size(), most_rows));
  }
};

void upload(const Encoding& encoding, const std::vector<int>& rows, const Tensor& table) {
  std::vector<float> values(table.count());
  auto next = values.begin();
  for (const int row : rows) next = std::ranges::copy(encoding.row(row), next).out;
  table.write(values);
}

void upload(std::vector<int32_t> rows, const Tensor& list) {
  rows.resize(list.shape()[0]);
  list.write_structs<int32_t>(rows);
}

}  // namespace

std::vector<float> run_head(const Verifier& verifier, Parameters& parameters,
                            const PlanOptions& options, const std::vector<Encoding>& encodings,
                            const std::vector<RowPair>& pairs, const Progress& progress) {
  if (pairs.empty()) return {};
  Device& device = parameters.device();
  const bool is_match = verifier.head == Head::match;
  const int64_t total = std::ssize(pairs);
  const int table_rows = std::min(most_table_rows, encodings[0].shape[0]);
  const auto from = [&](int64_t start) { return std::span(pairs).subspan(start); };
  // A run costs the same however few of its pairs are real, so its size is the usual chunk's.
  int64_t chunks = 0;
  for (int64_t start = 0; start < total; ++chunks) {
    start += std::ssize(Chunk(from(start), most_matches, table_rows).queries);
  }
  const int64_t usual = ceil_div(total, chunks);
  const int batch_size = is_match ? static_cast<int>(usual) : batch_size_for(usual, device);

  Tensors tables;
  for (const Encoding& encoding : encodings) {
    Shape shape = encoding.shape;
    shape[0] = table_rows;
    tables.push_back(Tensor::leaf(device, shape, parameters.precision()));
  }
  const Tensor reference_rows = Tensor::of_structs<int32_t>(device, batch_size);
  const Tensor query_rows = Tensor::of_structs<int32_t>(device, batch_size);
  Layers layers(parameters);
  const Tensors outputs = is_match ? Tensors{verifier.match(tables, reference_rows, query_rows)}
                                   : verifier.compare(layers, tables, reference_rows, query_rows);
  Plan plan = plan_inference(outputs, options);

  std::vector<float> scores(total);
  for (int64_t start = 0; start < total;) {
    const Chunk chunk(from(start), batch_size, table_rows);
    for (size_t part = 0; part < tables.size(); ++part) {
      upload(encodings[part], chunk.encodings, tables[part]);
    }
    upload(chunk.references, reference_rows);
    upload(chunk.queries, query_rows);
    plan.run();
    for (size_t head = 0; head < outputs.size(); ++head) {
      const std::vector<float> values = plan.read(head);
      for (size_t index = 0; index < chunk.queries.size(); ++index) {
        const float score = is_match ? values[index] : logistic(values[index]);
        scores[start + index] += score / static_cast<float>(outputs.size());
      }
    }
    start += std::ssize(chunk.queries);
    if (progress) progress("comparing", start, total);
  }
  return scores;
}

}  // namespace paraph
