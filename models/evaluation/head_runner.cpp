#include "models/evaluation/head_runner.h"

#include "kernels/sigmoid/sigmoid.h"

namespace paraph {

std::vector<float> run_head(const Verifier& verifier, Parameters& parameters,
                            const PlanOptions& options, const std::vector<Encoding>& encodings,
                            const std::vector<RowPair>& pairs, const Progress& progress) {
  if (pairs.empty()) return {};
  Device& device = parameters.device();
  Tensors tables;
  for (const Encoding& encoding : encodings) {
    tables.push_back(Tensor::leaf(device, encoding.shape, parameters.precision()));
    tables.back().write(encoding.values);
  }
  const int64_t total = std::ssize(pairs);
  const int batch_size = batch_size_for(total, device);
  const Tensor reference_rows = Tensor::of_structs<int32_t>(device, batch_size);
  const Tensor query_rows = Tensor::of_structs<int32_t>(device, batch_size);
  Layers layers(parameters);
  const bool gives_distances = verifier.head == Head::match;
  const Tensors outputs = gives_distances
                              ? Tensors{verifier.match(tables, reference_rows, query_rows)}
                              : verifier.compare(layers, tables, reference_rows, query_rows);
  Plan plan = plan_inference(outputs, options);

  std::vector<float> scores(total);
  std::vector<int32_t> rows(batch_size);
  for (int64_t start = 0; start < total; start += batch_size) {
    const auto batch =
        std::span(pairs).subspan(start, std::min<int64_t>(batch_size, total - start));
    std::ranges::transform(batch, rows.begin(), &RowPair::first);
    reference_rows.write_structs<int32_t>(rows);
    std::ranges::transform(batch, rows.begin(), &RowPair::second);
    query_rows.write_structs<int32_t>(rows);
    plan.run();
    for (size_t head = 0; head < outputs.size(); ++head) {
      const std::vector<float> values = plan.read(head);
      for (size_t index = 0; index < batch.size(); ++index) {
        const float score = gives_distances ? values[index] : logistic(values[index]);
        scores[start + index] += score / static_cast<float>(outputs.size());
      }
    }
    if (progress) progress("comparing", start + std::ssize(batch), total);
  }
  return scores;
}

}  // namespace paraph
