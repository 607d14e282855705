#include "models/evaluation/loose_samples.h"

#include <algorithm>

#include "kernels/errors.h"
#include "models/data/parallel.h"

namespace paraph {

LooseSamples::LooseSamples(const Verifier& verifier, std::span<const std::filesystem::path> files,
                           const Progress& progress)
    : sample_size_(verifier.height() * verifier.width),
      errors_(files.size()),
      trace_kinds_(files.size()) {
  const Preprocessing mode = verifier.preprocessing;
  const size_t size = files.size() * sample_size_;
  takes_scans(mode) ? pixels_.resize(size) : features_.resize(size);
  for_each_in_parallel(std::ssize(files), "reading", progress, [&](int64_t file) {
    try {
      if (takes_scans(mode)) {
        std::ranges::copy(load_scan(files[file], mode, verifier.height(), verifier.width).pixels,
                          &pixels_[file * sample_size_]);
      } else if (takes_traces(mode)) {
        const PenTrace trace = load_trace(files[file]);
        trace_kinds_[file] = kind_of(trace, files[file]);
        std::ranges::copy(
            preprocess_file(trace, files[file], mode, verifier.height(), verifier.width),
            &features_[file * sample_size_]);
      } else {
        std::ranges::copy(load_features(files[file], mode, verifier.width, verifier.feature_names),
                          &features_[file * sample_size_]);
      }
    } catch (const InputError&) {
      errors_[file] = std::current_exception();
    }
  });
}

void LooseSamples::expect_usable(int file) const {
  if (errors_[file]) std::rethrow_exception(errors_[file]);
}

bool LooseSamples::are_equal(int first, int second) const {
  const auto equal_in = [&](const auto& all) {
    const auto sample = [&](int file) {
      return std::span(all).subspan(file * sample_size_, sample_size_);
    };
    return all.empty() || std::ranges::equal(sample(first), sample(second));
  };
  return equal_in(pixels_) && equal_in(features_);
}

}  // namespace paraph
