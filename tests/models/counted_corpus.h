#pragma once

#include <vector>

#include "models/data/corpus.h"

namespace paraph {

struct WriterCounts {
  int genuine = 0;
  int forged = 0;
  int corpus = 0;
};

// Writers and labels without pixels, for code that only chooses among samples.
inline Corpus corpus_of(const std::vector<WriterCounts>& writers) {
  Corpus corpus{.height = 16, .width = 24};
  for (const WriterCounts& counts : writers) {
    Writer writer{.corpus = counts.corpus};
    for (int i = 0; i < counts.genuine + counts.forged; ++i) {
      const bool forged = i >= counts.genuine;
      (forged ? writer.forged : writer.genuine).push_back(static_cast<int>(corpus.samples.size()));
      corpus.samples.push_back(
          {"", static_cast<int>(corpus.writers.size()), forged, corpus.samples.size()});
    }
    corpus.writers.push_back(writer);
  }
  return corpus;
}

}  // namespace paraph
