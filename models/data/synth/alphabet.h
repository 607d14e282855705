#pragma once

#include <vector>

namespace paraph::synth {

// A virtual target in a letter's own frame: the baseline is y = 0, and a small letter is 1 high.
struct Target {
  double x = 0;
  double y = 0;
  double degrees = 0;   // how far the arc that leads here turns to the left
  bool lifted = false;  // reached through the air
};

enum class Mark { none, dot, bar };

struct Letter {
  char name = ' ';
  std::vector<Target> targets;
  Mark mark = Mark::none;  // added at the first target once the word is written
};

// One of the upright cursive forms of each letter. The first target's arc is the ligature.
const std::vector<Letter>& vowels();
const std::vector<Letter>& consonants();

// These are 2 high.
const std::vector<Letter>& capitals();

}  // namespace paraph::synth
