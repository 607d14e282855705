// CuTe's traits, evaluated into tables. CuTe needs the toolkit's headers, which cannot share a file
// with the emulator's stand-ins for them.
#pragma once

#include <cstdint>
#include <vector>

namespace paraph::cute_layouts {

// For value v of thread t, entry [t * values + v] is its place in a column-major matrix.
using Fragment = std::vector<int>;

Fragment mma_a();    // 16 x 16, m by k
Fragment mma_b();    // 8 x 16, n by k
Fragment mma_sum();  // 16 x 8
// Places among the 32 rows of 8 values that the lanes point to, row after row.
Fragment ldmatrix(bool transposed);
Fragment stmatrix();
Fragment wgmma_sum(int n);  // 64 x n

// 256 x 64 values of bf16, m or n by k, as CuTe lays them out at address 0.
struct Tile {
  bool is_k_major;
  int swizzle_bits;
  std::vector<int> places;  // of each value, column-major
  uint64_t descriptors[4];  // for each 16 of k
  uint32_t stride_bytes;
  uint32_t leading_bytes;
};
std::vector<Tile> wgmma_tiles();

uint32_t swizzle(int bits, uint32_t offset);

}  // namespace paraph::cute_layouts
