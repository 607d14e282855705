#include "models/data/synth/render.h"

#include <cmath>

namespace paraph::synth {

namespace {

constexpr double pixels_per_millimetre = 200 / 25.4;

// From a fine ballpoint, whose line pales under a light hand, to a felt or fountain pen, whose line
// thins.
struct Pen {
  double radius;   // in pixels, at half pressure
  double swell;    // how much the radius follows pressure
  double opacity;  // at full pressure
  double fading;   // how much the opacity follows pressure
  double grain;    // how much the paper's fibres show through the ink
};

Pen pick_pen(Random& random) {
  const double wetness = random.uniform();
  return {.radius = std::lerp(1.15, 1.5, wetness) * random.uniform(0.95, 1.05),
          .swell = std::lerp(0.5, 0.9, wetness),
          .opacity = random.uniform(0.8, 0.97),
          .fading = std::lerp(0.5, 0.25, wetness),
          .grain = std::lerp(0.25, 0.08, wetness)};
}

bool touches(const PenSample& from, const PenSample& to) {
  return from.pressure > 0 && to.pressure > 0;
}

// Pressure along the line, brought to one mean and one deviation. Where a writer presses shows in a
// scan. How hard they press does not, or the ink's darkness would tell writer from forger.
class RelativePressure {
 public:
  explicit RelativePressure(const Trace& trace) {
    double length = 0;
    double sum = 0;
    double squares = 0;
    for (size_t index = 1; index < trace.size(); ++index) {
      if (!touches(trace[index - 1], trace[index])) continue;
      const double step = std::sqrt(std::norm(trace[index].position - trace[index - 1].position));
      length += step;
      sum += step * trace[index].pressure;
      squares += step * trace[index].pressure * trace[index].pressure;
    }
    mean_ = sum / length;
    deviation_ = std::sqrt(squares / length - mean_ * mean_);
  }

  // From 0 to 0.9.
  double operator()(double pressure) const {
    return 0.6 + std::clamp(0.24 * (pressure - mean_) / deviation_, -0.6, 0.3);
  }

 private:
  double mean_;
  double deviation_;
};

// The pen's tip at one moment, in pixels from the top left.
struct Tip {
  float x;
  float y;
  float radius;
  float opacity;
};

// Inks the band that the tip sweeps, with an edge that fades over a little more than a pixel as a
// scanner's does. Each pixel keeps its darkest value, so slow writing is no darker than fast.
void sweep(const Tip& from, const Tip& to, GreyImage& ink) {
  constexpr float blur = 1.4F;
  const float reach = std::max(from.radius, to.radius) + blur / 2;
  const int left = static_cast<int>(std::ceil(std::min(from.x, to.x) - reach));
  const int right = static_cast<int>(std::max(from.x, to.x) + reach);
  const int top = static_cast<int>(std::ceil(std::min(from.y, to.y) - reach));
  const int bottom = static_cast<int>(std::max(from.y, to.y) + reach);
  const float dx = to.x - from.x;
  const float dy = to.y - from.y;
  const float inverse_length_squared = 1 / (dx * dx + dy * dy + 1e-6F);
  for (int row = top; row <= bottom; ++row) {
    for (int column = left; column <= right; ++column) {
      const float x = static_cast<float>(column) - from.x;
      const float y = static_cast<float>(row) - from.y;
      const float along = std::clamp((x * dx + y * dy) * inverse_length_squared, 0.0F, 1.0F);
      const float off_x = x - along * dx;
      const float off_y = y - along * dy;
      const float radius = from.radius + along * (to.radius - from.radius);
      const float inside = radius - std::sqrt(off_x * off_x + off_y * off_y);
      const float coverage = std::clamp(0.5F + inside / blur, 0.0F, 1.0F);
      const float opacity = from.opacity + along * (to.opacity - from.opacity);
      uint8_t& pixel = ink.pixels[row * ink.width + column];
      pixel = std::max(pixel, static_cast<uint8_t>(255 * coverage * opacity));
    }
  }
}

// The opacity of the ink, from 0 to 255, on a canvas with uneven margins.
GreyImage lay_ink(const Trace& trace, const Pen& pen, Random& random) {
  Bounds bounds;
  for (const PenSample& sample : trace) {
    if (sample.pressure > 0) bounds.add(sample.position * pixels_per_millimetre);
  }
  // The least margin is wider than any tip, so `sweep` stays on the canvas.
  const double left = bounds.left - random.uniform(10, 60);
  const double right = bounds.right + random.uniform(10, 60);
  const double top = bounds.top + random.uniform(10, 45);
  const double bottom = bounds.bottom - random.uniform(10, 45);
  GreyImage ink{.height = static_cast<int>(top - bottom), .width = static_cast<int>(right - left)};
  ink.pixels.resize(ink.height * ink.width);

  const RelativePressure relative(trace);
  const auto tip = [&](const PenSample& sample) {
    const double pressure = relative(sample.pressure);
    const Point at = sample.position * pixels_per_millimetre;
    return Tip{.x = static_cast<float>(at.real() - left),
               .y = static_cast<float>(top - at.imag()),
               .radius = static_cast<float>(pen.radius * (1 + pen.swell * (pressure - 0.5))),
               .opacity = static_cast<float>(pen.opacity * (1 - pen.fading * (1 - pressure)))};
  };
  for (size_t index = 1; index < trace.size(); ++index) {
    if (touches(trace[index - 1], trace[index])) {
      sweep(tip(trace[index - 1]), tip(trace[index]), ink);
    }
  }
  return ink;
}

// Turns opacity into brightness. Bare paper is shaded from top to bottom but has no noise, which
// would make the files several times larger and slower to write.
GreyImage put_on_paper(GreyImage image, const Pen& pen, Random& random) {
  const double tone = random.uniform(222, 250);
  const double shading = random.uniform(-5, 5);
  for (int row = 0; row < image.height; ++row) {
    const auto paper = static_cast<uint8_t>(tone + shading * row / image.height);
    uint8_t* const pixels = &image.pixels[row * image.width];
    std::transform(pixels, pixels + image.width, pixels, [&](uint8_t ink) {
      if (ink == 0) return paper;
      const double opacity = ink / 255.0 * (1 - pen.grain * random.uniform());
      return static_cast<uint8_t>(paper * (1 - opacity));
    });
  }
  return image;
}

}  // namespace

GreyImage render(const Trace& trace, Random& random) {
  const Pen pen = pick_pen(random);
  return put_on_paper(lay_ink(trace, pen, random), pen, random);
}

}  // namespace paraph::synth
