#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "models/data/corpus.h"
#include "models/evaluation/protocol.h"
#include "models/nets/backend.h"
#include "models/nets/image_feed.h"
#include "models/nets/network.h"

namespace paraph {

inline ImageBytes images_of(const Corpus& corpus) {
  return {corpus.pixels, corpus.height, corpus.width};
}

// Every sample of some writers.
std::vector<int> samples_of(const Corpus& corpus, const std::vector<int>& writers);

// Embeds some images, each once, with the weights as they are at that moment.
class Encoder {
 public:
  // `images` must outlive it. `samples` says which of them to embed.
  Encoder(const Embedder& embedder, Parameters& parameters, const PlanOptions& options,
          ImageBytes images, std::vector<int> samples);

  // The Euclidean distance between the embeddings of any two of the samples.
  SampleDistance encode(const Progress& progress = {});

 private:
  ImageBytes images_;
  std::vector<int> samples_;
  ImageFeed feed_;
  Plan plan_;
};

}  // namespace paraph
