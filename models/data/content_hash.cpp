#include "models/data/content_hash.h"

#include <xxhash.h>

namespace paraph {
namespace {

template <class Value>
uint64_t hash_of(const Value* values, size_t count) {
  return XXH3_64bits(values, count * sizeof(Value));
}

}  // namespace

uint64_t content_hash(const GreyImage& scan) {
  const uint64_t size =
      static_cast<uint64_t>(scan.height) << 32 | static_cast<uint64_t>(scan.width);
  return XXH3_64bits_withSeed(scan.pixels.data(), scan.pixels.size(), size);
}

uint64_t content_hash_of_trace(const PenTrace& trace) {
  return hash_of(trace.data(), trace.size());
}

uint64_t content_hash_of_row(const Corpus& corpus, int64_t sample) {
  return hash_of(&corpus.features[sample * corpus.width], corpus.width);
}

}  // namespace paraph
