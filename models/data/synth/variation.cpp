#include "models/data/synth/variation.h"

#include <array>
#include <cmath>
#include <numbers>

#include "models/data/synth/writer.h"

namespace paraph::synth {

namespace {

// Standard deviations of the ways in which one signature departs from another.
struct Errors {
  double proportion;   // of slow changes in spacing, baseline and letter height along the name
  double aim;          // of each target
  double turn;         // radians
  double beat;         // logarithm of a stroke's duration
  double force;        // logarithm of a stroke's pressure
  double lift_chance;  // that a ligature is left out
};

// These two set the difficulty. Scans that are cropped to the ink, stretched to 128x64, blurred by
// 3 pixels and compared by cosine have an EER of 12% on forgeries, and of 0.4% on other writers.
constexpr Errors natural_errors{.proportion = 0.08,
                                .aim = 0.047,
                                .turn = 0.07,
                                .beat = 0.06,
                                .force = 0.07,
                                .lift_chance = 0.02};
constexpr Errors copying_errors{.proportion = 0.19,
                                .aim = 0.14,
                                .turn = 0.16,
                                .beat = 0.16,
                                .force = 0.15,
                                .lift_chance = 0.05};

double factor(Random& random, double deviation) { return std::exp(random.normal(0, deviation)); }

// A smooth random function of the position along the baseline, of variance 1.
class Undulation {
 public:
  explicit Undulation(Random& random) {
    for (Wave& wave : waves_) {
      wave = {.frequency = random.uniform(0.15, 0.7),
              .phase = random.uniform(0, 2 * std::numbers::pi)};
    }
  }

  double operator()(double x) const {
    double sum = 0;
    for (const Wave& wave : waves_) sum += std::sin(wave.frequency * x + wave.phase);
    return sum * std::sqrt(2.0 / waves_.size());
  }

 private:
  struct Wave {
    double frequency;
    double phase;
  };
  std::array<Wave, 4> waves_{};
};

void disturb(std::vector<Stroke>& strokes, const Errors& errors, double amount, Random& random) {
  const Undulation spacing(random);
  const Undulation baseline(random);
  const Undulation height(random);
  Point previous;
  Point miss;
  for (Stroke& stroke : strokes) {
    // A short stroke inherits the miss of the one before, so a dot stays a dot. A long one makes
    // its own, and a larger one.
    const double length = std::abs(stroke.target - previous);
    const double deviation = amount * errors.aim * std::sqrt(length);
    miss = miss * std::exp(-2 * length) +
           Point{random.normal(0, deviation), random.normal(0, deviation)};
    previous = stroke.target;

    const double x = stroke.target.real();
    const Point warp(1.7 * spacing(x), baseline(x) + 0.6 * height(x) * stroke.target.imag());
    stroke.target += miss + amount * errors.proportion * warp;
    // The same change of turn would throw a long arc much further out.
    stroke.turn += random.normal(0, amount * errors.turn / std::max(1.0, length / 4));
    stroke.beat *= factor(random, amount * errors.beat);
    stroke.force *= factor(random, amount * errors.force);
    if (stroke.contact == Contact::ligature && random.chance(errors.lift_chance)) {
      stroke.contact = Contact::air;
    }
  }
}

// Tall letters come out taller or shorter, and every curve fuller or flatter.
void restyle(std::vector<Stroke>& strokes, double amount, Random& random) {
  const double reach = factor(random, 0.17 * amount);
  const double curvature = factor(random, 0.08 * amount);
  for (Stroke& stroke : strokes) {
    const double body = std::clamp(stroke.target.imag(), 0.0, 1.0);
    stroke.target.imag(body + (stroke.target.imag() - body) * reach);
    stroke.turn *= curvature;
  }
}

// Errors push a signature's extremes outwards more often than inwards, so without this a forgery
// could be told by its size. Slant and tilt tie width to height, hence the repeats.
void fit(ActionPlan& plan, double width, double height) {
  for (int round = 0; round < 4; ++round) {
    plan.hand.size *= height / plan.extent().height();
    plan.hand.stretch *= width / plan.extent().width();
  }
}

}  // namespace

ActionPlan vary(ActionPlan plan, Random& random) {
  Hand& hand = plan.hand;
  disturb(plan.strokes, natural_errors, hand.looseness, random);
  hand.size *= factor(random, 0.07);
  hand.stretch *= factor(random, 0.05);
  hand.slant += random.normal(0, 0.03);
  hand.tilt += random.normal(0, 0.01);
  hand.overlap *= factor(random, 0.04);
  hand.tempo *= factor(random, 0.08);
  return plan;
}

ActionPlan imitate(ActionPlan plan, Random& random) {
  const Bounds original = plan.extent();
  const Hand own = invent_hand(random);
  const double clumsiness = random.uniform(0.8, 1.25);
  disturb(plan.strokes, copying_errors, clumsiness, random);
  restyle(plan.strokes, clumsiness, random);

  Hand& hand = plan.hand;
  const double own_share = 0.4 * clumsiness;  // in the habits that a forger can see and copy

  hand.slant = std::lerp(hand.slant, own.slant, own_share);
  hand.tilt = std::lerp(hand.tilt, own.tilt, own_share);
  hand.overlap = std::lerp(hand.overlap, own.overlap, 2 * own_share);
  hand.asymmetry = own.asymmetry;
  hand.looseness = own.looseness;
  // A forger draws rather than writes: evenly, slowly and shakily.
  hand.emphasis = own.emphasis * random.uniform(0, 0.5);

  hand.tempo = own.tempo * (1 + clumsiness * random.uniform(0.2, 1.1));
  hand.tremor = own.tremor + clumsiness * random.uniform(0.05, 0.11);
  hand.hesitation = own.hesitation + clumsiness * random.uniform(0.1, 0.5);

  const double width = original.width() * factor(random, 0.04);
  fit(plan, width, original.height() * factor(random, 0.04));
  return plan;
}

}  // namespace paraph::synth
