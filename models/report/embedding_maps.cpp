// A few writers' signatures on a plane, before and after training. It is drawn from the verifier's
// distances and not from its encodings, so it also serves networks that compare with a head.
#include <algorithm>
#include <array>

#include "models/report/html.h"
#include "models/report/scaling.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

// Okabe and Ito's colours, which colour-blind readers can tell apart.
constexpr std::array<std::string_view, 6> writer_colours{"#0072b2", "#d55e00", "#009e73",
                                                         "#cc79a7", "#e69f00", "#56b4e9"};
constexpr double most_flops_for_a_map = 30e9;

struct Size {
  size_t writers;
  size_t of_each_kind;
};

double flops_of(const Tensors& outputs) {
  const Plan plan = plan_inference(outputs);
  double flops = 0;
  for (const PlannedLaunch& planned : plan.launches()) flops += planned.launch.cost.flops;
  return flops;
}

// By counted work and not by the clock, so that a report repeats.
Size affordable_size(const Verifier& verifier, Parameters& parameters) {
  Verifier headless = verifier;
  headless.head = Head::none;
  const double for_a_sample = flops_of(headless.declare(parameters));
  const double for_a_pair = flops_of(verifier.declare(parameters)) - for_a_sample;
  for (const Size size : {Size{writer_colours.size(), 5}, Size{5, 4}, Size{4, 3}}) {
    const auto samples = static_cast<double>(2 * size.writers * size.of_each_kind);
    const double flops = samples * for_a_sample + samples * (samples - 1) / 2 * for_a_pair;
    if (flops <= most_flops_for_a_map) return size;
  }
  return {3, 2};
}

// The first writers and their first signatures, however well they do.
struct Cast {
  std::vector<int> writers;
  std::vector<int> samples;

  Cast(const Subject& subject, Size size) {
    for (const Decision& decision : subject.trial.decisions) {
      if (std::ranges::count(writers, decision.writer) == 0) writers.push_back(decision.writer);
      if (writers.size() == size.writers) break;
    }
    for (const int index : writers) {
      const Writer& writer = subject.corpus.writers[index];
      for (const std::vector<int>* kind : {&writer.genuine, &writer.forged}) {
        std::copy_n(kind->begin(), std::min(size.of_each_kind, kind->size()),
                    std::back_inserter(samples));
      }
    }
  }
};

std::vector<std::vector<double>> distances_among(const std::vector<int>& samples, Scorer& scorer) {
  const int count = static_cast<int>(samples.size());
  Trial trial;
  for (int first = 0; first < count; ++first) {
    trial.reference_sets.push_back({samples[first]});
    for (int second = 0; second < first; ++second) {
      trial.decisions.push_back({.reference_set = first, .query = samples[second]});
    }
  }
  scorer.encode();
  scorer.fill(trial);
  std::vector distances(count, std::vector<double>(count));
  auto decision = trial.decisions.begin();
  for (int first = 0; first < count; ++first) {
    for (int second = 0; second < first; ++second, ++decision) {
      distances[first][second] = distances[second][first] = decision->distance;
    }
  }
  return distances;
}

std::string cross(double x, double y, std::string_view colour) {
  constexpr double arm = 4;
  return svg_line(x - arm, y - arm, x + arm, y + arm, colour, 2) +
         svg_line(x - arm, y + arm, x + arm, y - arm, colour, 2);
}

std::string map_figure(const Corpus& corpus, const Cast& cast, Scorer& scorer,
                       std::string_view title, std::string_view how_to_read) {
  const FlatMap map = flat_map(distances_among(cast.samples, scorer));
  const Chart chart = Chart::around({16, 16, 504, 304}, map.points);
  std::string svg;
  std::vector<Key> keys;
  for (const int writer : cast.writers) {
    const std::string_view colour = writer_colours.at(keys.size());
    keys.push_back({colour, name_text(corpus.writers[writer].name)});
    for (size_t index = 0; index < cast.samples.size(); ++index) {
      const Sample& sample = corpus.samples[cast.samples[index]];
      if (sample.writer != writer) continue;
      const Chart::Point point = map.points[index];
      svg += sample.forged ? cross(chart.x(point.x), chart.y(point.y), colour)
                           : chart.disc(point, 6, colour);
    }
  }
  return figure(title, chart_picture("signatures on a plane", svg) + legend(keys),
                fmt::format("{} The plane keeps {:.0f}% of the variance.", how_to_read,
                            100 * map.kept_share));
}

std::string_view random_weights_caption(const std::optional<RunRecord>& record) {
  if (!record) return "With random weights; a model file does not hold its run's own.";
  return record->init.empty() ? "With the random weights that the run began with."
                              : "With random weights; the run itself began with those of --init.";
}

}  // namespace

std::string embedding_maps(const Subject& subject, Parameters& parameters) {
  Verifier verifier = subject.model.verifier;
  // A lone classifier compares nothing, but it has embeddings.
  if (verifier.head == Head::classifier) verifier.head = Head::none;
  const Cast cast(subject, affordable_size(verifier, parameters));
  Scorer scorer(verifier, parameters, {}, Samples::of(subject.corpus), cast.samples);
  const std::string after = map_figure(
      subject.corpus, cast, scorer, "After training",
      "Training should gather each writer's discs, and push the crosses away from them.");

  const std::string seed = subject.record ? subject.record->settings.at("seed") : "0";
  parameters.initialize(std::stoull(seed));
  const std::string before = map_figure(subject.corpus, cast, scorer, "Before training",
                                        random_weights_caption(subject.record));
  return "<p>Discs are genuine signatures, and crosses are forgeries of the writer of that colour. "
         "Classical multidimensional scaling places them so that their distances on the page come "
         "near the verifier's own. Directions mean nothing, and each picture has its own "
         "scale.</p>\n" +
         before + after;
}

}  // namespace paraph
