#pragma once

#include <span>
#include <vector>

#include "models/data/corpus.h"
#include "models/nets/network.h"

namespace paraph {

// What makes each feature's mean 0 and its deviation 1 among the training writers.
struct Standardization {
  std::vector<float> mean;
  std::vector<float> deviation;

  static Standardization of(const Corpus& corpus, const std::vector<int>& writers);
};

// A network with the choices of its recipe that outlast training: all of a model but its numbers.
struct Verifier {
  const Network* network;
  Preprocessing preprocessing;
  int width;  // the network's, but for features there is a choice
  bool unit_embeddings;
  Metric metric;
  Head head;
  Standardization standardization;         // for features
  std::vector<std::string> feature_names;  // for a feature table

  static Verifier of(const Network& network, const Recipe& recipe);

  int height() const { return network->height; }

  Tensors encode(Layers& layers, const Tensor& input) const;

  // With a head: the logits of the pairs whose rows of `encodings` are named by two lists of
  // int32, and the weight of each logit in the loss.
  Tensors compare(Layers& layers, const Tensors& encodings, const Tensor& reference_rows,
                  const Tensor& query_rows) const;
  std::vector<double> logit_weights() const;
  // With Head::match: the distances from which `compare` makes its logits.
  Tensor match(const Tensors& encodings, const Tensor& reference_rows,
               const Tensor& query_rows) const;

  // Makes the parameters exist, still without values. Returns the outputs for one sample or pair.
  Tensors declare(Parameters& parameters) const;
};

}  // namespace paraph
