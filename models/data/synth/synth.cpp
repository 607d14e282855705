#include "models/data/synth/synth.h"

#include <fmt/core.h>

#include <fstream>
#include <string>

#include "kernels/errors.h"
#include "models/data/parallel.h"
#include "models/data/synth/render.h"
#include "models/data/synth/variation.h"
#include "models/data/synth/writer.h"

namespace paraph {

namespace {

namespace fs = std::filesystem;

constexpr int most_writers = 1'000'000;
constexpr int most_samples = 10'000;
constexpr int forgers_per_writer = 4;

// Whatever is drawn has a stream of its own, so it depends neither on the counts nor on the order
// of the work.
enum class Draw : uint64_t { signature, forger, genuine, forged };

Random stream(uint64_t seed, int writer, Draw draw, int index) {
  return Random(seed, static_cast<uint64_t>(writer) << 32 | static_cast<uint64_t>(draw) << 24 |
                          static_cast<uint64_t>(index));
}

void check_count(std::string_view setting, int count, int least, int most) {
  if (count < least || count > most) {
    throw InputError(fmt::format("{}: must be from {} to {}, not {}", setting, least, most, count));
  }
}

void make_empty_folder(const fs::path& out) {
  if (out.empty()) throw InputError("out: must name a folder");
  try {
    if (fs::exists(out) && !fs::is_directory(out)) {
      throw InputError(fmt::format("{}: is not a folder", out.string()));
    }
    if (!fs::create_directories(out) && !fs::is_empty(out)) {
      throw InputError(fmt::format("{}: is not empty; choose a new folder", out.string()));
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: {}", out.string(), error.code().message()));
  }
}

void write_csv(const fs::path& path, const synth::Trace& trace) {
  std::string text = "x,y,time,pressure\n";
  for (size_t index = 0; index < trace.size(); ++index) {
    const auto& [position, pressure] = trace[index];
    fmt::format_to(std::back_inserter(text), "{:.2f},{:.2f},{:.3f},{:.3f}\n", position.real(),
                   position.imag(), index / synth::samples_per_second, pressure);
  }
  std::ofstream file(path);
  if (!(file << text << std::flush)) {
    throw std::runtime_error(fmt::format("{}: cannot be written", path.string()));
  }
}

// Both classes come through here, and differ in nothing but the plan.
void write_sample(const fs::path& folder, int index, const synth::ActionPlan& plan, SynthKind kind,
                  Random random) {
  const synth::Trace trace = synth::perform(synth::vary(plan, random), random);
  if (index == 0) fs::create_directories(folder);
  if (kind == SynthKind::scan) {
    write_png(folder / fmt::format("{:02}.png", index + 1), synth::render(trace, random));
  } else {
    write_csv(folder / fmt::format("{:02}.csv", index + 1), trace);
  }
}

void write_writer(const fs::path& out, const SynthOptions& options, int writer) {
  const fs::path folder = out / fmt::format("{:03}", writer + 1);
  Random random = stream(options.seed, writer, Draw::signature, 0);
  const synth::ActionPlan signature = synth::invent_signature(random);
  for (int index = 0; index < options.genuine; ++index) {
    write_sample(folder / "genuine", index, signature, options.kind,
                 stream(options.seed, writer, Draw::genuine, index));
  }
  for (int index = 0; index < options.forged; ++index) {
    Random forger = stream(options.seed, writer, Draw::forger, index % forgers_per_writer);
    write_sample(folder / "forged", index, synth::imitate(signature, forger), options.kind,
                 stream(options.seed, writer, Draw::forged, index));
  }
}

}  // namespace

void write_synthetic_corpus(const fs::path& out, const SynthOptions& options,
                            const Progress& progress) {
  check_count("writers", options.writers, 1, most_writers);
  check_count("genuine", options.genuine, 1, most_samples);
  check_count("forged", options.forged, 0, most_samples);
  make_empty_folder(out);
  for_each_in_parallel(options.writers, "synthesizing writers", progress, [&](int64_t writer) {
    write_writer(out, options, static_cast<int>(writer));
  });
}

}  // namespace paraph
