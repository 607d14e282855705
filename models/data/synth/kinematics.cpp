#include "models/data/synth/kinematics.h"

#include <cmath>
#include <numbers>

namespace paraph::synth {

namespace {

constexpr double full_turn = 2 * std::numbers::pi;

// A stroke with its place in time. From `begin` to `end` it is the one that leads the pen; its
// lognormal starts earlier and dies away later.
struct TimedStroke {
  Point chord;
  double turn;
  double pressure;
  double begin;
  double end;
  double onset;  // the model's t0
  double mu;
  double sigma;

  // Its tails beyond this many sigmas move the pen by less than can be seen.
  static constexpr double reach = 4;

  // The integral of the lognormal speed: the share of the arc that is covered by this time.
  double progress(double time) const {
    if (time <= onset) return 0;
    return std::erfc((mu - std::log(time - onset)) / (sigma * std::numbers::sqrt2)) / 2;
  }

  // The chord of that share of the arc.
  Point displacement(double time) const {
    const double share = progress(time);
    if (std::abs(turn) < 1e-6) return chord * share;
    const double length = std::sin(turn * share / 2) / std::sin(turn / 2);
    return chord * length * std::polar(1.0, turn * (share - 1) / 2);
  }

  double first_moves() const { return onset + std::exp(mu - reach * sigma); }
  double last_moves() const { return onset + std::exp(mu + reach * sigma); }
};

std::vector<TimedStroke> schedule(const ActionPlan& plan) {
  const Hand& hand = plan.hand;
  std::vector<TimedStroke> timed;
  double clock = 0;
  for (size_t index = 1; index < plan.strokes.size(); ++index) {
    const Stroke& stroke = plan.strokes[index];
    const Point chord = stroke.target - plan.strokes[index - 1].target;
    const double length = std::abs(chord) + 0.1;
    const double turn = std::clamp(stroke.turn, -4.2, 4.2);  // a full circle has no chord
    const bool in_air = stroke.contact == Contact::air;
    // Isochrony: a longer stroke is mostly faster, and only a little longer in time.
    const double duration = hand.tempo * stroke.beat * std::pow(length, 0.3) *
                            (in_air ? 1.5 : 1 + 0.12 * std::abs(turn));
    // The pen has nearly arrived when it lands, and what remains leaves a small hook.
    const double spread = duration * (in_air ? 0.2 : hand.overlap);
    const double median_delay = spread / hand.asymmetry;
    const double pressure = 0.55 * stroke.force * (1 - hand.emphasis * chord.imag() / length);
    timed.push_back({.chord = chord,
                     .turn = turn,
                     .pressure = in_air ? 0 : pressure,
                     .begin = clock,
                     .end = clock + duration,
                     .onset = clock + duration / 2 - median_delay,
                     .mu = std::log(median_delay),
                     .sigma = hand.asymmetry});
    clock += duration;
  }
  return timed;
}

// A rhythm of unsteady period between -1 and 1, read once a sample.
class Wobble {
 public:
  Wobble(double hertz, Random& random)
      : step_(full_turn * hertz * random.uniform(0.8, 1.2) / samples_per_second),
        phase_(random.uniform(0, full_turn)) {}

  double next() {
    phase_ += step_;
    return 0.6 * std::sin(phase_) + 0.4 * std::sin(phase_ / std::numbers::phi);
  }

 private:
  double step_;
  double phase_;
};

// The plan's time at each sample. Hesitation makes it run unevenly, which breaks up the speed and
// leaves the shape alone.
std::vector<double> sample_times(double end, double hesitation, Random& random) {
  Wobble pace(11, random);
  std::vector<double> times = {0};
  while (times.back() < end) {
    times.push_back(times.back() + (1 + hesitation * pace.next()) / samples_per_second);
  }
  times.pop_back();
  return times;
}

void add_strokes(const std::vector<TimedStroke>& strokes, const std::vector<double>& times,
                 Trace& trace) {
  for (const TimedStroke& stroke : strokes) {
    const double first = stroke.first_moves();
    const double last = stroke.last_moves();
    for (size_t index = 0; index < times.size(); ++index) {
      if (times[index] < first) continue;
      trace[index].position +=
          times[index] < last ? stroke.displacement(times[index]) : stroke.chord;
    }
  }
}

// Pressure eases from one stroke's to the next, builds quickly as the pen lands and fades as it
// leaves.
void add_pressure(const std::vector<TimedStroke>& strokes, const std::vector<double>& times,
                  Trace& trace) {
  size_t leading = 0;
  for (size_t index = 0; index < times.size(); ++index) {
    while (times[index] >= strokes[leading].end) ++leading;
    const TimedStroke& stroke = strokes[leading];
    if (stroke.pressure == 0) continue;
    const double phase = (times[index] - stroke.begin) / (stroke.end - stroke.begin);
    const double before = leading > 0 ? strokes[leading - 1].pressure : 0;
    const double after = leading + 1 < strokes.size() ? strokes[leading + 1].pressure : 0;
    const double neighbour = phase < 0.5 ? before : after;
    const double edge = neighbour > 0 ? (stroke.pressure + neighbour) / 2
                        : phase < 0.5 ? 0.3
                                      : 0.05;
    const double pressure = std::lerp(edge, stroke.pressure, std::sin(std::numbers::pi * phase));
    trace[index].pressure = std::clamp(pressure, 0.01, 1.0);
  }
}

}  // namespace

Trace perform(const ActionPlan& plan, Random& random) {
  const Hand& hand = plan.hand;
  const std::vector<TimedStroke> strokes = schedule(plan);
  const std::vector<double> times = sample_times(strokes.back().end, hand.hesitation, random);
  Trace trace(times.size());
  add_strokes(strokes, times, trace);
  add_pressure(strokes, times, trace);

  Wobble tremor_x(9, random);
  Wobble tremor_y(9, random);
  for (PenSample& sample : trace) {
    const Point shake{tremor_x.next(), tremor_y.next()};
    sample.position = hand.on_paper(sample.position) + hand.tremor * shake;
  }
  return trace;
}

}  // namespace paraph::synth
