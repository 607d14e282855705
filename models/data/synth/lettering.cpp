#include "models/data/synth/lettering.h"

#include <cmath>
#include <numbers>

#include "models/data/synth/alphabet.h"

namespace paraph::synth {

namespace {

constexpr double degree = std::numbers::pi / 180;

// How one writer departs from the copybook.
struct Style {
  double capital_size;
  double reach;        // of ascenders and descenders
  double spacing;      // between letters
  double curvature;    // scales every turn: angular below 1, looped above
  double wear;         // how far a word has flattened by its end
  double lift_chance;  // between two letters
  double quirk;        // how far each target strays
};

Style invent_style(Random& random) {
  return {.capital_size = random.uniform(1.3, 2.3),
          .reach = random.uniform(0.9, 1.7),
          .spacing = random.uniform(0.35, 0.7),
          .curvature = random.uniform(0.85, 1.15),
          .wear = random.uniform(0, 0.8),
          .lift_chance = random.chance(0.6) ? 0.04 : 0.3,
          .quirk = random.uniform(0.04, 0.1)};
}

// Lays strokes along the baseline, from left to right.
class Composer {
 public:
  explicit Composer(Random& random) : random_(random), style_(invent_style(random)) {}

  void initial() {
    capital();
    if (random_.chance(0.6)) {
      dot({cursor_, 0.05});
      cursor_ += 0.5;
    }
    cursor_ += 0.3;
  }

  void word(int letters) {
    capital();
    bool vowel = random_.chance(0.8);
    for (int index = 0; index < letters; ++index) {
      const double wear = style_.wear * (index + 1) / letters;
      if (wear > 0.45 && random_.chance(wear)) {
        ripple(1 - wear);
      } else {
        small_letter(pick(vowel ? vowels() : consonants()), wear, index == 0);
      }
      vowel = !vowel && random_.chance(0.8);
    }
  }

  void end_word() {
    add({pen() + Point{random_.uniform(0.5, 1), random_.uniform(0.2, 0.6)}, 50});
    add_marks();
    cursor_ += random_.uniform(0.7, 1.5);
  }

  void flourish() {
    const double end = cursor_;
    const double back = end * random_.uniform(0, 0.45);
    const double depth = -random_.uniform(0.9, 1.8);
    switch (random_.below(7)) {
      case 0:  // a tail
        add({pen() + Point{random_.uniform(2, 5), random_.uniform(0, 1.8)},
             random_.normal(20, 25)});
        break;
      case 1:  // a hook back under the name
        add({{end + 1, 0.6}, 40});
        add({{end + 0.6, depth * 0.5}, -150});
        add({{back, depth - 0.4}, random_.normal(8, 10)});
        break;
      case 2:  // there and back
        add({{end + 0.3, 0.9}, 50});
        add({{end + 0.8, depth * 0.6}, -30});
        add({{back, depth}, random_.normal(5, 8)});
        add({{end + random_.uniform(-2, 2), depth - 0.2}, random_.normal(-12, 8)});
        break;
      case 3:  // a loop over the name
        add({{end + 0.8, 2.2}, 130});
        add({{end * random_.uniform(0.3, 0.7), random_.uniform(1.8, 3)}, 60});
        add({{end + random_.uniform(1, 3), random_.uniform(1, 2.5)}, 30});
        break;
      case 4:  // a separate underline
        end_word();
        add({{back, depth - 0.2}, 0, Contact::air});
        add({{end + random_.uniform(0, 1.5), depth + 0.4}, random_.normal(-10, 10)});
        break;
      default:
        end_word();
    }
    add_marks();
  }

  const std::vector<Stroke>& strokes() const { return strokes_; }

 private:
  // Given in braces, which unlike a call's arguments fix the order of the random draws.
  struct Arc {
    Point target;
    double degrees;
    Contact contact = Contact::ink;
  };

  struct PendingMark {
    Mark mark;
    Point at;
  };

  const Letter& pick(const std::vector<Letter>& letters) {
    return letters[random_.below(static_cast<int>(letters.size()))];
  }

  Point pen() const { return strokes_.back().target; }

  void add(const Arc& arc) {
    strokes_.push_back({.target = arc.target,
                        .turn = arc.degrees * degree,
                        .contact = arc.contact,
                        .beat = std::exp(random_.normal(0, 0.1)),
                        .force = std::exp(random_.normal(0, 0.15))});
  }

  // Writes a letter at the cursor. `place` takes a point from the letter's frame to its size.
  template <class Place>
  void trace(const Letter& letter, Contact entry, Place place) {
    double right = cursor_;
    for (const Target& target : letter.targets) {
      const bool first = &target == &letter.targets.front();
      const Point quirk{random_.normal(0, style_.quirk), random_.normal(0, style_.quirk)};
      const Point at = cursor_ + place(Point(target.x, target.y) + quirk);
      double degrees = target.degrees * style_.curvature + random_.normal(0, 8);
      // Coming up from a descender, the ligature closes its loop.
      if (first && entry != Contact::air && pen().imag() < -0.5) degrees = -15;
      add({at, degrees, first ? entry : target.lifted ? Contact::air : Contact::ink});
      if (first && letter.mark != Mark::none) marks_.push_back({letter.mark, at});
      if (at.imag() < 2) right = std::max(right, at.real());
    }
    cursor_ = right + style_.spacing;
  }

  void capital() {
    const double height = style_.capital_size * random_.uniform(0.85, 1.15);
    const double width = height * random_.uniform(0.75, 1.15);
    const double drop = random_.uniform(0, 0.3) * height;
    trace(pick(capitals()), Contact::air,
          [&](Point point) { return Point(point.real() * width, point.imag() * height - drop); });
    cursor_ -= style_.spacing / 2;
  }

  void small_letter(const Letter& letter, double wear, bool after_capital) {
    const bool lifted = random_.chance(style_.lift_chance) ||
                        (after_capital && (pen().imag() > 1.6 || random_.chance(0.4)));
    const double height = (1 - 0.5 * wear) * random_.uniform(0.85, 1.2);
    // A loop is made by the stroke that leads into it, so that one cannot go through the air.
    const bool looped = letter.name == 'e' || letter.targets.front().degrees > 70;
    if (lifted && looped) add({{cursor_ - 0.3, 0.3}, 0, Contact::air});
    const Contact entry = looped ? Contact::ink : lifted ? Contact::air : Contact::ligature;
    trace(letter, entry, [&](Point point) {
      const double body = std::clamp(point.imag(), 0.0, 1.0);
      return Point(point.real(), body * height + (point.imag() - body) * style_.reach);
    });
  }

  // All that is left of a letter after years of signing.
  void ripple(double height) {
    add({{cursor_ + 0.2, height + 0.3}, 45, Contact::ligature});
    add({{cursor_ + 0.5, 0}, 35});
    cursor_ += 0.5 + style_.spacing;
  }

  void dot(Point at) {
    add({at, 0, Contact::air});
    add({at + Point(random_.uniform(0.05, 0.25), -0.1), 30});
  }

  void add_marks() {
    for (const auto& [mark, at] : marks_) {
      if (mark == Mark::dot) {
        dot(at + Point{random_.uniform(0, 0.4), random_.uniform(0.6, 1.1)});
      } else {
        const Point crossing(at.real(), at.imag() * 0.7);
        add({crossing - random_.uniform(0.5, 1), 0, Contact::air});
        add({crossing + Point(random_.uniform(0.7, 2.2), 0.2), random_.normal(0, 12)});
      }
    }
    marks_.clear();
  }

  Random& random_;
  Style style_;
  std::vector<Stroke> strokes_;
  std::vector<PendingMark> marks_;
  double cursor_ = 0;
};

}  // namespace

std::vector<Stroke> compose_name(Random& random) {
  Composer composer(random);
  const double form = random.uniform();
  if (form < 0.45) {
    composer.word(2 + random.below(4));
    composer.end_word();
  } else if (form < 0.85) {
    composer.initial();
    if (random.chance(0.3)) composer.initial();
  }
  composer.word((form < 0.85 ? 4 : 6) + random.below(4));
  composer.flourish();
  return composer.strokes();
}

}  // namespace paraph::synth
