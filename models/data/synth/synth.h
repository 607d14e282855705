#pragma once

#include <cstdint>
#include <filesystem>

#include "models/data/progress.h"

namespace paraph {

enum class SynthKind { scan, pen };

struct SynthOptions {
  int writers = 40;
  int genuine = 12;  // samples a writer
  int forged = 12;   // skilled forgeries a writer
  SynthKind kind = SynthKind::scan;
  uint64_t seed = 0;
};

// Writes OUT/WRITER/{genuine,forged}/NN.png, or NN.csv (x,y,time,pressure) for pen traces. A sample
// depends only on the seed, its writer's number, its class and its own number. Throws InputError,
// having touched nothing, if a count is out of range or `out` is anything but a new or empty
// folder.
void write_synthetic_corpus(const std::filesystem::path& out, const SynthOptions& options,
                            const Progress& progress);

}  // namespace paraph
