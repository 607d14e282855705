#pragma once

#include <cstdint>

namespace paraph {

// An A4 page at 1200 dpi is 139 million pixels.
constexpr int64_t max_scan_pixels = 200'000'000;
constexpr int64_t max_scan_side = 65'535;

// A thread's share of the max_scan_pixels that all threads together may have in memory. So memory
// does not grow with the number of threads: small scans go side by side, and huge ones take turns.
class PixelAllowance {
 public:
  PixelAllowance() = default;
  PixelAllowance(const PixelAllowance&) = delete;
  PixelAllowance& operator=(const PixelAllowance&) = delete;
  ~PixelAllowance() { give_back(); }

  // Waits until there is room, in place of any earlier claim. A size beyond the limits is an
  // InputError that gives the cause alone.
  void claim(int64_t height, int64_t width);

 private:
  void give_back();

  int64_t pixels_ = 0;
};

}  // namespace paraph
