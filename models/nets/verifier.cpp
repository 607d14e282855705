#include "models/nets/verifier.h"

#include <cmath>

#include "engine/ops/absolute_difference.h"
#include "engine/ops/bias_relu.h"
#include "engine/ops/gather.h"
#include "engine/ops/unit_length.h"

namespace paraph {
namespace {

// tssn's two layers, from the distance along each axis to a logit.
Tensor similarity_network(Layers& layers, const Tensor& reference, const Tensor& query) {
  const Tensor hidden =
      relu(layers.dense("similarity1", absolute_difference(reference, query), 64));
  return layers.dense("similarity2", hidden, 1);
}

Tensors gather(const Tensors& encodings, const Tensor& rows) {
  Tensors gathered;
  for (const Tensor& encoding : encodings) gathered.push_back(gather_rows(encoding, rows));
  return gathered;
}

}  // namespace

Standardization Standardization::of(const Corpus& corpus, const std::vector<int>& writers) {
  Standardization result;
  if (!is_one_row(corpus.preprocessing)) return result;
  const std::vector<int> samples = samples_of(corpus, writers);
  const auto mean_of = [&](auto value_of) {
    double sum = 0;
    for (const size_t sample : samples) sum += value_of(&corpus.features[sample * corpus.width]);
    return sum / static_cast<double>(samples.size());
  };
  for (int feature = 0; feature < corpus.width; ++feature) {
    const double mean = mean_of([&](const float* row) { return row[feature]; });
    const double deviation =
        std::sqrt(mean_of([&](const float* row) { return std::pow(row[feature] - mean, 2); }));
    result.mean.push_back(static_cast<float>(mean));
    // A feature that never varied taught nothing, and a deviation of zero keeps it out.
    result.deviation.push_back(deviation > 1e-6 * std::abs(mean) ? static_cast<float>(deviation)
                                                                 : 0);
  }
  return result;
}

Verifier Verifier::of(const Network& network, const Recipe& recipe) {
  return {&network,
          recipe.preprocessing,
          network.width,
          recipe.unit_embeddings,
          recipe.pair_loss.metric,
          recipe.head};
}

Tensors Verifier::encode(Layers& layers, const Tensor& input) const {
  const Tensors encodings = network->encode(layers, input);
  const LayerScope scope("embedding");
  return unit_embeddings ? Tensors{unit_length(encodings.at(0))} : encodings;
}

Tensors Verifier::compare(Layers& layers, const Tensors& encodings, const Tensor& reference_rows,
                          const Tensor& query_rows) const {
  if (head == Head::match) {
    return {layers.bias("threshold", match(encodings, reference_rows, query_rows))};
  }
  const Tensors query = gather(encodings, query_rows);
  if (head == Head::classifier) return {layers.dense("classifier", query.at(0), 1)};
  const Tensors reference = gather(encodings, reference_rows);
  if (network->compare) return network->compare(layers, reference, query);
  return {similarity_network(layers, reference.at(0), query.at(0))};
}

Tensor Verifier::match(const Tensors& encodings, const Tensor& reference_rows,
                       const Tensor& query_rows) const {
  const LayerScope scope("match");
  return network->match(encodings, reference_rows, query_rows);
}

std::vector<double> Verifier::logit_weights() const {
  return network->compare ? network->logit_weights : std::vector{1.0};
}

Tensors Verifier::declare(Parameters& parameters) const {
  Device& device = parameters.device();
  Layers layers(parameters);
  Tensors encodings =
      encode(layers, Tensor::leaf(device, {1, height(), width, 1}, parameters.precision()));
  if (head == Head::none) return encodings;
  const Tensor row = Tensor::of_structs<int32_t>(device);
  return compare(layers, encodings, row, row);
}

}  // namespace paraph
