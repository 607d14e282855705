#include "models/evaluation/encoder.h"

#include <cmath>

namespace paraph {
namespace {

// The batches of a pass are made equal, so that the last one wastes little on padding.
int batch_size_for(int samples, const Device& device) {
  const int largest = device.info().is_cuda ? 256 : 64;
  return ceil_div(samples, ceil_div(samples, largest));
}

Plan plan_embedding(const Embedder& embedder, Layers layers, const Tensor& images,
                    const PlanOptions& options) {
  return plan_inference(embedder(layers, images), options);
}

float euclidean(const std::vector<float>& first, const std::vector<float>& second) {
  float squares = 0;
#pragma omp simd reduction(+ : squares)
  for (size_t index = 0; index < first.size(); ++index) {
    squares += (first[index] - second[index]) * (first[index] - second[index]);
  }
  return std::sqrt(squares);
}

}  // namespace

std::vector<int> samples_of(const Corpus& corpus, const std::vector<int>& writers) {
  std::vector<int> samples;
  for (const int index : writers) {
    const Writer& writer = corpus.writers[index];
    samples.insert(samples.end(), writer.genuine.begin(), writer.genuine.end());
    samples.insert(samples.end(), writer.forged.begin(), writer.forged.end());
  }
  return samples;
}

Encoder::Encoder(const Embedder& embedder, Parameters& parameters, const PlanOptions& options,
                 ImageBytes images, std::vector<int> samples)
    : images_(images),
      samples_(std::move(samples)),
      feed_(parameters.device(), parameters.precision(), images,
            batch_size_for(std::ssize(samples_), parameters.device()), ImageFeed::Residence::host),
      plan_(plan_embedding(embedder, Layers(parameters), feed_.batch(), options)) {}

SampleDistance Encoder::encode(const Progress& progress) {
  std::vector<std::vector<float>> embeddings(images_.count());
  const int total = static_cast<int>(samples_.size());
  const int batch_size = feed_.batch_size();
  for (int start = 0; start < total; start += batch_size) {
    const int end = std::min(start + batch_size, total);
    std::vector<Placement> placements;
    placements.reserve(batch_size);
    for (int index = start; index < start + batch_size; ++index) {
      placements.push_back(
          unwarped(samples_[std::min(index, end - 1)], images_.height, images_.width));
    }
    feed_.select(std::move(placements));
    plan_.run();
    const std::vector<float> rows = plan_.read(0);
    const int64_t width = std::ssize(rows) / batch_size;
    for (int index = start; index < end; ++index) {
      const auto row = rows.begin() + (index - start) * width;
      embeddings[samples_[index]].assign(row, row + width);
    }
    if (progress) progress("encoding", end, total);
  }
  return [embeddings = std::move(embeddings)](int reference, int query) {
    return euclidean(embeddings[reference], embeddings[query]);
  };
}

}  // namespace paraph
