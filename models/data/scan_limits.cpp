#include "models/data/scan_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "kernels/errors.h"

namespace paraph {
namespace {

std::mutex mutex;
std::condition_variable room_was_made;
int64_t free_pixels = max_scan_pixels;

void check_size(int64_t height, int64_t width) {
  if (height < 1 || width < 1) throw InputError("has no pixels; copy or scan it again");
  const bool too_many = height > max_scan_pixels / width;
  if (!too_many && std::max(height, width) <= max_scan_side) return;
  throw InputError(
      fmt::format("is {} x {} pixels, over the limit of {}; crop it or scan at a lower resolution",
                  width, height,
                  too_many ? fmt::format("{} megapixels", max_scan_pixels / 1'000'000)
                           : fmt::format("{} a side", max_scan_side)));
}

}  // namespace

void PixelAllowance::claim(int64_t height, int64_t width) {
  check_size(height, width);
  give_back();
  std::unique_lock lock(mutex);
  room_was_made.wait(lock, [&] { return free_pixels >= height * width; });
  pixels_ = height * width;
  free_pixels -= pixels_;
}

void PixelAllowance::give_back() {
  if (pixels_ == 0) return;
  const std::lock_guard lock(mutex);
  free_pixels += std::exchange(pixels_, 0);
  room_was_made.notify_all();
}

}  // namespace paraph
