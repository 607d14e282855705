#include "tests/emulator/cute/layouts.h"

#include <cute/arch/util.hpp>

// On the host CuTe's own conversion only prints an error.
alignas(1024) static uint16_t shared_window[256 * 64];
#define cast_smem_ptr_to_uint(pointer) \
  uint32_t(reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(shared_window))

#include <cute/tensor.hpp>
// These need the header above.
#include <cute/atom/copy_traits_sm75.hpp>
#include <cute/atom/copy_traits_sm90.hpp>
#include <cute/atom/mma_traits_sm80.hpp>
#include <cute/atom/mma_traits_sm90_gmma.hpp>

namespace paraph::cute_layouts {
namespace {

using namespace cute;
using Mma = MMA_Traits<SM80_16x8x16_F32BF16BF16F32_TN>;

// Copy traits count bits, and the others values.
template <class Layout>
Fragment tabulate(Layout layout, int unit = 1) {
  Fragment places;
  for (int thread = 0; thread < size<0>(layout); ++thread) {
    for (int value = 0; value < size<1>(layout); value += unit) {
      places.push_back(layout(thread, value) / unit);
    }
  }
  return places;
}

template <GMMA::Major major, class Atom>
Tile tile_of(Atom atom) {
  auto* base = reinterpret_cast<bfloat16_t*>(shared_window);
  const auto tensor = make_tensor(make_smem_ptr(base), tile_to_shape(atom, Shape<_256, _64>{}));
  Tile tile{};
  tile.is_k_major = major == GMMA::Major::K;
  tile.swizzle_bits = get_swizzle_t<Atom>::num_bits;
  for (int index = 0; index < size(tensor); ++index) tile.places.push_back(&tensor(index) - base);
  for (int step = 0; step < 4; ++step) {
    const GmmaDescriptor descriptor =
        GMMA::make_gmma_desc<major>(local_tile(tensor, Shape<_256, _16>{}, make_coord(0, step)));
    tile.descriptors[step] = descriptor;
    tile.stride_bytes = descriptor.bitfield.stride_byte_offset_ * 16;
    tile.leading_bytes = descriptor.bitfield.leading_byte_offset_ * 16;
  }
  return tile;
}

template <GMMA::Major major>
void add_tiles(std::vector<Tile>& tiles) {
  tiles.push_back(tile_of<major>(GMMA::Layout_INTER_Atom<bfloat16_t, major>{}));
  tiles.push_back(tile_of<major>(GMMA::Layout_SW32_Atom<bfloat16_t, major>{}));
  tiles.push_back(tile_of<major>(GMMA::Layout_SW64_Atom<bfloat16_t, major>{}));
  tiles.push_back(tile_of<major>(GMMA::Layout_SW128_Atom<bfloat16_t, major>{}));
}

}  // namespace

Fragment mma_a() { return tabulate(Mma::ALayout{}); }
Fragment mma_b() { return tabulate(Mma::BLayout{}); }
Fragment mma_sum() { return tabulate(Mma::CLayout{}); }

Fragment ldmatrix(bool transposed) {
  return transposed ? tabulate(Copy_Traits<SM75_U16x8_LDSM_T>::DstLayout{}, 16)
                    : tabulate(Copy_Traits<SM75_U32x4_LDSM_N>::DstLayout{}, 16);
}

Fragment stmatrix() { return tabulate(Copy_Traits<SM90_U32x4_STSM_N>::SrcLayout{}, 16); }

Fragment wgmma_sum(int n) {
  if (n == 32) return tabulate(GMMA::CLayout_64x32{});
  if (n == 64) return tabulate(GMMA::CLayout_64x64{});
  return n == 128 ? tabulate(GMMA::CLayout_64x128{}) : tabulate(GMMA::CLayout_64x256{});
}

std::vector<Tile> wgmma_tiles() {
  std::vector<Tile> tiles;
  add_tiles<GMMA::Major::K>(tiles);
  add_tiles<GMMA::Major::MN>(tiles);
  return tiles;
}

uint32_t swizzle(int bits, uint32_t offset) {
  const uint32_t results[] = {Swizzle<0, 4, 3>{}(offset), Swizzle<1, 4, 3>{}(offset),
                              Swizzle<2, 4, 3>{}(offset), Swizzle<3, 4, 3>{}(offset)};
  return results[bits];
}

}  // namespace paraph::cute_layouts
