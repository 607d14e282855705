// Signatures and activations as HTML that holds its own pixels.
#pragma once

#include <span>
#include <string>

#include "models/data/corpus.h"
#include "models/nets/verifier.h"

namespace paraph {

// A large image is made smaller.
std::string grey_picture(const GreyImage& image, std::string_view description);

// From black at the least of the values, through purple and orange, to yellow at the most.
std::string heat_picture(std::span<const float> values, int width, std::string_view description);

// What the network is given for one sample.
std::string input_picture(const Verifier& verifier, const Corpus& corpus, int sample);

// The pen's path for a pen trace, and otherwise the network's input.
std::string sample_picture(const Verifier& verifier, const Corpus& corpus, int sample);

// Bright ink on black becomes dark ink on white, as on paper.
GreyImage as_on_paper(GreyImage image);

}  // namespace paraph
