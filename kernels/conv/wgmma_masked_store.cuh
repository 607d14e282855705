// The end of a tile in wgmma_data.cu for a data gradient that goes on through a ReLU and its bias.
//
// While a warp multiplies, cp.async brings its rows of x into the shared memory where its results
// will be staged. It then swaps them, fragment by fragment, for its sums under their mask. To sum
// the columns each lane reads back 16 bytes a row, so it also stores them, in place of TMA. No
// other warp touches those rows, which lets dx be x.
#pragma once

#include "kernels/conv/relu_mask.cuh"
#include "kernels/conv/wgmma_data_plan.cuh"

namespace paraph::wgmma_data {

// One for each thread that multiplies. All tiles of its block must have the same columns.
template <class Tile>
class MaskedStore {
 public:
  __device__ MaskedStore(const Plan<Tile>& plan, const ReluMask& mask, int warp)
      : plan_(plan), mask_(mask), warp_(warp) {}

  // What lies beyond the edges arrives as zeros, and so adds nothing to the sums.
  __device__ void start_tile(int first_row, int first_column) const {
    for_each_pack(first_row, first_column, [&](char* staged, int index, bool exists) {
      cp_async_16(staged, as<bf16>(mask_.x) + (exists ? index : 0), exists);
    });
    cp_async_commit();
  }

  __device__ void finish_tile(const Sums<Tile>& sums, int first_row, int first_column) {
    cp_async_wait<0>();
    __syncwarp();
    Staging<Tile>(warp_).for_each_square(sums, [](char* row, const float* square) {
      uint32_t packed[4];
      ldmatrix_x4(packed, row);
#pragma unroll
      for (int pair = 0; pair < 4; ++pair) {
        packed[pair] =
            rectify_gradients(pack_bf16x2(square[2 * pair], square[2 * pair + 1]), packed[pair]);
      }
      stmatrix_x4(row, packed);
    });
    __syncwarp();
    float totals[pack] = {};
    for_each_pack(first_row, first_column, [&](const char* staged, int index, bool exists) {
      const Pack<bf16> dx = load_pack<bf16>(staged, 0);
#pragma unroll
      for (int own = 0; own < pack; ++own) totals[own] += dx[own];
      if (exists) store_pack(plan_.problem.result, index, dx);
    });
    keep<pack / 2>(totals);
  }

  // Each warp of the blocks that share columns is one part.
  __device__ void finish_block() const {
    const auto [down, across] = plan_.tiles_across.divide(blockIdx.x);
    const int lane = threadIdx.x % 32;
    const int first =
        across * Tile::columns + lane % lanes_across * pack + lane / lanes_across * kept;
#pragma unroll
    for (int own = 0; own < kept; ++own) {
      if (first + own < plan_.problem.columns)
        mask_.sum_of(first + own, down * Tile::warps + warp_) = kept_[own];
    }
  }

 private:
  static constexpr int pack = pack_size<bf16>;
  static constexpr int lanes_across = Tile::columns / pack;
  static constexpr int kept = Tile::columns / 32;

  // Calls `visit(its place in shared memory, its index in dx, whether dx has it)`.
  template <class Visit>
  __device__ void for_each_pack(int first_row, int first_column, Visit visit) const {
    const Problem& problem = plan_.problem;
    const int lane = threadIdx.x % 32;
    const int column = lane % lanes_across * pack;
#pragma unroll
    for (int above = 0; above < Plan<Tile>::warp_rows; above += 32 / lanes_across) {
      const int row = above + lane / lanes_across;
      const bool exists =
          first_row + row < problem.windows.rows() && first_column + column < problem.columns;
      // Unsigned, since it may overflow beyond the edge.
      const unsigned index =
          static_cast<unsigned>(first_row + row) * problem.columns + first_column + column;
      visit(Staging<Tile>(warp_).at(row, column), static_cast<int>(index), exists);
    }
  }

  // Lanes with the same columns swap halves of their totals until each has `kept` columns to
  // itself, which is all that stays in registers during the next tile.
  template <int half>
  __device__ void keep(float (&totals)[pack]) {
    constexpr int distance = half / kept * lanes_across;
    const bool takes_upper = (threadIdx.x & distance) != 0;
#pragma unroll
    for (int own = 0; own < half; ++own) {
      const float lower = totals[own];
      const float upper = totals[half + own];
      totals[own] = (takes_upper ? upper : lower) +
                    __shfl_xor_sync(whole_warp, takes_upper ? lower : upper, distance);
      if constexpr (half == kept) kept_[own] += totals[own];
    }
    if constexpr (half > kept) keep<half / 2>(totals);
  }

  const Plan<Tile>& plan_;
  const ReluMask& mask_;
  int warp_;
  float kept_[kept] = {};
};

}  // namespace paraph::wgmma_data
