// How Hopper's copy engine and tensor cores lay out a tile in shared memory.
#pragma once

#include <cstdint>

#include "kernels/device/platform.h"

namespace paraph {

// The length of a tile's rows. Row r's 16-byte chunks are permuted by r, so that a column of eight
// rows touches every bank once. Numbered like the driver's CUtensorMapSwizzle.
enum class Swizzle { none, bytes32, bytes64, bytes128 };

PARAPH_HD constexpr int row_bytes(Swizzle swizzle) { return 16 << static_cast<int>(swizzle); }

// Where byte `offset` of a tile lies. The hardware permutes address bits, so the tile must start on
// a multiple of eight rows.
PARAPH_HD constexpr uint32_t swizzled(Swizzle swizzle, uint32_t offset) {
  return offset ^ (offset >> 3 & (row_bytes(swizzle) - 16));
}

// Which index of a wgmma operand is contiguous: the summed one, or A's row and B's column.
enum class Major { k, mn };

// Describes one operand of one wgmma: 64 (or N) by 16 values from `address`, a shared_address().
//   Major::k   A row holds one m. Groups of eight rows are `stride_bytes` apart, and
//              `leading_bytes` is unused. The next 16 of k start 32 bytes on.
//   Major::mn  A row holds one k. The second group of eight rows is `stride_bytes` on, and where m
//              outgrows a row it continues `leading_bytes` on. The next 16 of k start 16 rows on.
// With Swizzle::none, in either major, 8x8 blocks are `leading_bytes` apart along k and
// `stride_bytes` apart along m. Adding `bytes / 16` to a descriptor moves its address.
PARAPH_HD constexpr uint64_t wgmma_descriptor(uint32_t address, Swizzle swizzle,
                                              uint32_t stride_bytes, uint32_t leading_bytes = 16) {
  const uint64_t mode = (4 - static_cast<int>(swizzle)) % 4;
  return (address >> 4 & 0x3fff) | uint64_t{leading_bytes >> 4} << 16 |
         uint64_t{stride_bytes >> 4} << 32 | mode << 62;
}

}  // namespace paraph
