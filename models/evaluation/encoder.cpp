#include "models/evaluation/encoder.h"

namespace paraph {
namespace {

Tensors encodings_of(const Verifier& verifier, Layers layers, const Tensor& input) {
  return verifier.encode(layers, input);
}

}  // namespace

int batch_size_for(int64_t items, const Device& device) {
  const int64_t largest = device.info().is_cuda ? 256 : 64;
  return static_cast<int>(ceil_div(items, ceil_div(items, largest)));
}

Encoder::Encoder(const Verifier& verifier, Parameters& parameters, const PlanOptions& options,
                 Samples samples, std::vector<Placement> placements)
    : placements_(std::move(placements)),
      feed_(parameters.device(), parameters.precision(), verifier, samples,
            batch_size_for(std::ssize(placements_), parameters.device()), Feed::Residence::host),
      outputs_(encodings_of(verifier, Layers(parameters), feed_.batch())),
      plan_(plan_inference(outputs_, options)) {}

std::vector<Encoding> Encoder::encode(const Progress& progress) {
  const int total = static_cast<int>(placements_.size());
  std::vector<Encoding> encodings;
  for (const Tensor& output : outputs_) {
    encodings.push_back({output.shape()});
    encodings.back().shape[0] = total;
    encodings.back().values.reserve(count_of(encodings.back().shape));
  }
  const int batch_size = feed_.batch_size();
  for (int start = 0; start < total; start += batch_size) {
    const int count = std::min(batch_size, total - start);
    Selection selection{{placements_.begin() + start, placements_.begin() + start + count}};
    selection.placements.resize(batch_size, placements_[start]);
    feed_.select(selection);
    plan_.run();
    for (size_t part = 0; part < encodings.size(); ++part) {
      const std::vector<float> rows = plan_.read(part);
      std::vector<float>& values = encodings[part].values;
      values.insert(values.end(), rows.begin(),
                    rows.begin() + std::ssize(rows) / batch_size * count);
    }
    if (progress) progress("encoding", start + count, total);
  }
  return encodings;
}

}  // namespace paraph
