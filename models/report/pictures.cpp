#include "models/report/pictures.h"

extern "C" {
#include <b64/cencode.h>
}

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "models/data/resample.h"
#include "models/nets/feed.h"
#include "models/report/canvas.h"
#include "models/report/html.h"

namespace paraph {
namespace {

constexpr int longest_side = 400;
constexpr Chart::Area drawing_area{8, 8, 292, 152};

std::string base64(std::string_view bytes) {
  std::string text(2 * bytes.size() + 8, '\0');
  base64_encodestate state;
  base64_init_encodestate(&state);
  int size = base64_encode_block(bytes.data(), static_cast<int>(bytes.size()), text.data(), &state);
  size += base64_encode_blockend(text.data() + size, &state);
  text.resize(size);
  std::erase(text, '\n');
  return text;
}

std::string png_picture(const std::vector<uint8_t>& pixels, int height, int width,
                        std::string_view description) {
  return fmt::format("<img alt='{}' src='data:image/png;base64,{}'>", description,
                     base64(png_file(pixels, height, width)));
}

GreyImage fitted(const GreyImage& image, int side) {
  const double scale = static_cast<double>(side) / std::max(image.height, image.width);
  if (scale >= 1) return image;
  const auto scaled = [&](int size) { return static_cast<int>(std::ceil(size * scale)); };
  return resample(image, {0, 1.0 * image.height}, {0, 1.0 * image.width}, scaled(image.height),
                  scaled(image.width));
}

std::string drawing(std::string_view description, std::string_view elements) {
  return fmt::format("<svg viewBox='0 0 300 160' role='img' aria-label='{}'>\n{}</svg>",
                     description, elements);
}

std::string trace_picture(const PenTrace& trace) {
  std::vector<std::vector<Chart::Point>> strokes(1);
  std::vector<Chart::Point> inked;
  for (const PenPoint& point : trace) {
    if (point.pressure == 0) {
      if (!strokes.back().empty()) strokes.emplace_back();
    } else {
      inked.push_back(strokes.back().emplace_back(Chart::Point{point.x, point.y}));
    }
  }
  const Chart chart = Chart::around(drawing_area, inked);
  std::string elements;
  for (const auto& stroke : strokes) elements += chart.curve(stroke, ink_colour, 1.3);
  return drawing("a pen trace", elements + chart.disc(inked.at(0), 4, colour_of(Label::genuine)));
}

// Standardised features: each bar is one feature's distance from the training writers' mean.
std::string bars_picture(const std::vector<double>& features) {
  constexpr double deviations = 4;
  const Chart chart{drawing_area, {"", 0, 1}, {"", -deviations, deviations}};
  return drawing("features as bars", chart.bars(features, colour_of(Label::genuine)));
}

// From [steps][functions], a curve for each function.
std::string curves_picture(const std::vector<double>& values, int functions) {
  constexpr double reach = 2.5;
  constexpr int columns = 2;
  const int steps = static_cast<int>(values.size()) / functions;
  const int rows = ceil_div(functions, columns);
  const double width = (drawing_area.right - drawing_area.left) / columns;
  const double height = (drawing_area.bottom - drawing_area.top) / rows;
  std::string elements;
  for (int function = 0; function < functions; ++function) {
    const auto [column, row] = std::div(function, rows);
    const double left = drawing_area.left + column * width;
    const double top = drawing_area.top + row * height;
    const Chart chart{{left + 3, top, left + width - 3, top + height},
                      {"", 0, static_cast<double>(steps)},
                      {"", -reach, reach}};
    std::vector<Chart::Point> points;
    points.reserve(steps);
    for (int step = 0; step < steps; ++step) {
      points.push_back({1.0 * step, values[step * functions + function]});
    }
    elements += chart.curve(points, colour_of(Label::genuine), 0.5);
  }
  return drawing("functions of time", elements);
}

}  // namespace

GreyImage as_on_paper(GreyImage image) {
  std::vector<uint8_t>& pixels = image.pixels;
  const int brightest = std::max<int>(std::ranges::max(pixels), 1);
  const int64_t mean = std::reduce(pixels.begin(), pixels.end(), int64_t{0}) / std::ssize(pixels);
  if (mean - std::ranges::min(pixels) > brightest - mean) return image;
  for (uint8_t& pixel : pixels) pixel = 255 - 255 * pixel / brightest;
  return image;
}

std::string grey_picture(const GreyImage& image, std::string_view description) {
  const GreyImage small = fitted(image, longest_side);
  return png_picture(small.pixels, small.height, small.width, description);
}

std::string heat_picture(std::span<const float> values, int width, std::string_view description) {
  constexpr std::array<std::array<float, 3>, 5> ramp{
      {{10, 8, 30}, {85, 25, 115}, {190, 55, 85}, {245, 140, 25}, {252, 245, 170}}};
  constexpr int levels = 32;  // few enough to pack well
  const auto [least, most] = std::ranges::minmax(values);
  GreyImage heat = black_image(static_cast<int>(values.size()) / width, width);
  for (size_t index = 0; most > least && index < values.size(); ++index) {
    heat.pixels[index] = std::lround((levels - 1) * (values[index] - least) / (most - least));
  }
  heat = fitted(heat, longest_side / 2);
  std::vector<uint8_t> colours;
  for (const uint8_t level : heat.pixels) {
    const float place = static_cast<float>(level * (ramp.size() - 1)) / levels;
    const auto stop = static_cast<size_t>(place);
    for (int channel = 0; channel < 3; ++channel) {
      colours.push_back(std::lerp(ramp[stop][channel], ramp[stop + 1][channel], place - stop));
    }
  }
  return png_picture(colours, heat.height, heat.width, description);
}

std::string input_picture(const Verifier& verifier, const Corpus& corpus, int sample) {
  if (takes_scans(verifier.preprocessing)) {
    const int64_t size = corpus.height * corpus.width;
    const auto first = corpus.pixels.begin() + sample * size;
    return grey_picture(as_on_paper({corpus.height, corpus.width, {first, first + size}}),
                        "a signature");
  }
  Feed feed(cpu_device(), DType::f32, verifier, Samples::of(corpus), 1, Feed::Residence::host);
  feed.select({{unwarped(sample, verifier.height(), verifier.width)}});
  const std::vector<double> values = feed.batch().read<double>();
  return verifier.height() > 1 ? curves_picture(values, verifier.width) : bars_picture(values);
}

std::string sample_picture(const Verifier& verifier, const Corpus& corpus, int sample) {
  return takes_traces(verifier.preprocessing)
             ? trace_picture(load_trace(corpus.samples[sample].path))
             : input_picture(verifier, corpus, sample);
}

}  // namespace paraph
