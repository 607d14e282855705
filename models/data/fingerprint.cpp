#include "models/data/fingerprint.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <numbers>
#include <numeric>

#include "models/data/preprocess.h"
#include "models/data/resample.h"

namespace paraph {
namespace {

constexpr int side = 32;
constexpr int frequencies = 16;
constexpr int most_bits_between_copies = 32;
constexpr size_t word_digits = 16;

using Row = std::array<float, side>;
using Picture = std::array<Row, side>;

float dot(const Row& a, const Row& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}

Fingerprint cosine_signs(const Picture& picture) {
  static const auto cosines = [] {
    std::array<Row, frequencies> rows{};
    for (int frequency = 0; frequency < frequencies; ++frequency) {
      for (int at = 0; at < side; ++at) {
        rows[frequency][at] = std::cos(std::numbers::pi * frequency * (at + 0.5) / side);
      }
    }
    return rows;
  }();
  Fingerprint signs{};
  for (int across = 0; across < frequencies; ++across) {
    Row of_rows;
    for (int y = 0; y < side; ++y) of_rows[y] = dot(picture[y], cosines[across]);
    for (int down = 0; down < frequencies; ++down) {
      const int bit = across * frequencies + down;
      signs[bit / 64] |= uint64_t{dot(of_rows, cosines[down]) > 0} << bit % 64;
    }
  }
  return signs;
}

struct Dot {
  double x;
  double y;
};

// Evenly spaced along the pen's path, so that neither its speed nor the sampling rate counts.
std::vector<Dot> dots_along(const PenTrace& trace) {
  constexpr int count = 2000;
  const auto is_on_paper = [](const PenPoint& point) { return point.pressure > 0; };
  const bool has_pressure = std::any_of(trace.begin(), trace.end(), is_on_paper);
  std::vector<Dot> path;
  std::vector<double> lengths;
  for (const PenPoint& point : trace) {
    if (has_pressure && !is_on_paper(point)) continue;
    lengths.push_back(path.empty() ? 0
                                   : lengths.back() + std::hypot(point.x - path.back().x,
                                                                 point.y - path.back().y));
    path.push_back({point.x, point.y});
  }
  std::vector<Dot> dots;
  if (path.empty() || !std::isnormal(lengths.back())) return dots;
  for (size_t to = 1; std::ssize(dots) < count;) {
    const double length = lengths.back() * (dots.size() + 0.5) / count;
    while (lengths[to] < length) ++to;
    const double share = (length - lengths[to - 1]) / (lengths[to] - lengths[to - 1]);
    dots.push_back({std::lerp(path[to - 1].x, path[to].x, share),
                    std::lerp(path[to - 1].y, path[to].y, share)});
  }
  return dots;
}

// Moves one axis into the picture, with its mean at the centre and 2 deviations to each side.
void frame(std::vector<Dot>& dots, double Dot::*axis) {
  double mean = 0;
  double variance = 0;
  for (const Dot& dot : dots) mean += dot.*axis / dots.size();
  for (const Dot& dot : dots) variance += std::pow(dot.*axis - mean, 2) / dots.size();
  const double scale = std::isnormal(variance) ? side / (4 * std::sqrt(variance)) : 0;
  for (Dot& dot : dots) {
    dot.*axis = std::clamp((dot.*axis - mean) * scale + side / 2.0, 0.0, side - 1.0);
  }
}

int bits_between(const Fingerprint& a, const Fingerprint& b) {
  int bits = 0;
  for (size_t word = 0; word < a.size(); ++word) bits += std::popcount(a[word] ^ b[word]);
  return bits;
}

}  // namespace

Fingerprint fingerprint_of_scan(const GreyImage& scan) {
  // Finer than the picture, so that it is filtered as a network's input would be.
  return fingerprint_of_cleaned(preprocess(scan, Preprocessing::clean, 4 * side, 4 * side));
}

Fingerprint fingerprint_of_cleaned(const GreyImage& ink) {
  const GreyImage small = resample(ink, {0, 1.0 * ink.height}, {0, 1.0 * ink.width}, side, side);
  Picture picture;
  for (int y = 0; y < side; ++y) std::copy_n(small.row(y), side, picture[y].begin());
  return cosine_signs(picture);
}

Fingerprint fingerprint_of_trace(const PenTrace& trace) {
  std::vector<Dot> dots = dots_along(trace);
  frame(dots, &Dot::x);
  frame(dots, &Dot::y);
  Picture picture{};
  for (const Dot& dot : dots) ++picture[std::lround(dot.y)][std::lround(dot.x)];
  return cosine_signs(picture);
}

size_t FingerprintIndex::bucket_of(const Fingerprint& fingerprint, int piece) {
  const uint64_t bits = fingerprint[piece % 4] >> piece / 4 * piece_bits;
  return (piece << piece_bits) + bits % (1 << piece_bits);
}

void FingerprintIndex::add(const Fingerprint& fingerprint) {
  for (int piece = 0; piece < pieces && fingerprint != Fingerprint{}; ++piece) {
    buckets_[bucket_of(fingerprint, piece)].push_back(static_cast<int>(fingerprints_.size()));
  }
  fingerprints_.push_back(fingerprint);
}

std::optional<int> FingerprintIndex::find(const Fingerprint& fingerprint) const {
  for (int piece = 0; piece < pieces; ++piece) {
    for (const int other : buckets_[bucket_of(fingerprint, piece)]) {
      if (bits_between(fingerprint, fingerprints_[other]) <= most_bits_between_copies) return other;
    }
  }
  return std::nullopt;
}

std::string text_of(const Fingerprint& fingerprint) {
  std::string text;
  for (const uint64_t word : fingerprint) text += fmt::format("{:016x}", word);
  return text;
}

std::optional<Fingerprint> parse_fingerprint(std::string_view text) {
  Fingerprint fingerprint{};
  if (text.size() != fingerprint.size() * word_digits) return std::nullopt;
  for (uint64_t& word : fingerprint) {
    const char* end = text.data() + word_digits;
    if (std::from_chars(text.data(), end, word, 16).ptr != end) return std::nullopt;
    text.remove_prefix(word_digits);
  }
  return fingerprint;
}

}  // namespace paraph
