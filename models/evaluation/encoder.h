#pragma once

#include <span>
#include <vector>

#include "models/nets/backend.h"
#include "models/nets/feed.h"

namespace paraph {

// One tensor of a network's encoding, for all samples: [samples][...].
struct Encoding {
  Shape shape;
  std::vector<float> values;

  std::span<const float> row(size_t sample) const {
    const size_t size = values.size() / shape[0];
    return std::span(values).subspan(sample * size, size);
  }
};

// Equal batches of at most a device's usual size, so that the last wastes little on padding.
int batch_size_for(int64_t items, const Device& device);

// Encodes some samples, each once, with the weights as they are at that moment.
class Encoder {
 public:
  // `samples` must outlive it.
  Encoder(const Verifier& verifier, Parameters& parameters, const PlanOptions& options,
          Samples samples, std::vector<Placement> placements);

  std::vector<Encoding> encode(const Progress& progress = {});

  Plan& plan() { return plan_; }

 private:
  std::vector<Placement> placements_;
  Feed feed_;
  Tensors outputs_;
  Plan plan_;
};

}  // namespace paraph
