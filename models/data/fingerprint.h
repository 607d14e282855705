// Knows a signature again after it was saved in another way, which changes its content hash.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/data/grey_image.h"
#include "models/data/trace.h"

namespace paraph {

// The signs of the 16 x 16 lowest cosine coefficients of the ink. Two signatures differ in nearly
// half of them, and two copies of one in a few. All zero where there is no ink to draw.
using Fingerprint = std::array<uint64_t, 4>;

Fingerprint fingerprint_of_scan(const GreyImage& scan);
// The same at less cost, from a scan that has been through Preprocessing::clean.
Fingerprint fingerprint_of_cleaned(const GreyImage& ink);
// Of the path on the paper, in any unit and at any sampling rate.
Fingerprint fingerprint_of_trace(const PenTrace& trace);

// Finds copies among many fingerprints without comparing with each.
class FingerprintIndex {
 public:
  void add(const Fingerprint& fingerprint);

  // Which of those added, counting from 0, is a copy of this one.
  std::optional<int> find(const Fingerprint& fingerprint) const;

 private:
  // Copies nearly always agree in one whole piece, and always if under 20 bits differ.
  static constexpr int pieces = 20;
  static constexpr int piece_bits = 12;

  static size_t bucket_of(const Fingerprint& fingerprint, int piece);

  std::vector<Fingerprint> fingerprints_;
  std::vector<std::vector<int>> buckets_{pieces << piece_bits};
};

// 64 hexadecimal digits.
std::string text_of(const Fingerprint& fingerprint);
std::optional<Fingerprint> parse_fingerprint(std::string_view text);

}  // namespace paraph
