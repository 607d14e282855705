#pragma once

#include <filesystem>
#include <vector>

#include "models/nets/feed.h"

namespace paraph {

// Signatures that come as single files and not in a corpus, read as a verifier needs them.
class LooseSamples {
 public:
  explicit LooseSamples(const Verifier& verifier) : verifier_(verifier) {}

  // Returns its index. A file that cannot be used is an InputError, and adds nothing.
  int add(const std::filesystem::path& path) {
    const auto append = [](auto& all, const auto& one) {
      all.insert(all.end(), one.begin(), one.end());
    };
    if (takes_scans(verifier_.preprocessing)) {
      append(pixels_,
             load_scan(path, verifier_.preprocessing, verifier_.height(), verifier_.width).pixels);
    } else if (takes_traces(verifier_.preprocessing)) {
      append(features_, preprocess_file(load_trace(path), path, verifier_.preprocessing,
                                        verifier_.height(), verifier_.width));
    } else {
      append(features_, load_features(path, verifier_.preprocessing, verifier_.width,
                                      verifier_.feature_names));
    }
    return count_++;
  }

  bool are_equal(int first, int second) const {
    const size_t size = verifier_.height() * verifier_.width;
    const auto equal_in = [&](const auto& all) {
      return all.empty() ||
             std::equal(&all[first * size], &all[first * size] + size, &all[second * size]);
    };
    return equal_in(pixels_) && equal_in(features_);
  }

  Samples samples() const { return {pixels_, features_}; }

 private:
  const Verifier& verifier_;
  std::vector<uint8_t> pixels_;
  std::vector<float> features_;
  int count_ = 0;
};

}  // namespace paraph
