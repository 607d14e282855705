// Implicit GEMM on tensor cores with mma.sync, for bf16 with channels and filters in eights. Each
// of a block's four warps owns up to 64x64 of the result. cp.async gathers the tiles some steps
// ahead, 16 bytes a thread, and writes zeros for padding; ldmatrix turns them into fragments,
// transposing a factor whose rows are summed. Bound by the tensor cores when there are many
// columns, and by L2 when there are few, since every tap fetches its pixels again.
#include "kernels/conv/implicit_gemm.cuh"
#include "kernels/device/ptx.cuh"

namespace paraph {
namespace {

// A tile of bf16 in shared memory. The 16-byte chunks of each row are permuted, so that one chunk
// from each of eight successive rows, which is what ldmatrix reads, covers all banks.
template <int rows, int columns>
struct SwizzledTile {
  static constexpr int rows_a_bank_line = columns < 64 ? 64 / columns : 1;
  alignas(16) bf16 values[rows * columns];

  __device__ bf16* at(int row, int column) {
    const int twist = row % 8U / rows_a_bank_line * 8;
    return values + row * columns + (column ^ twist);
  }
};

template <int tile_columns, int stage_count = 4>
struct MmaTile {
  static constexpr int rows = 128;
  static constexpr int columns = tile_columns;
  static constexpr int depth = 32;
  static constexpr int threads = 128;
  static constexpr int warps_across = columns >= 64 ? 2 : 1;
  static constexpr int warp_rows = rows / (4 / warps_across);
  static constexpr int warp_columns = columns / warps_across;
  static constexpr int resident_blocks = columns == 128 ? 2 : 4;
  static constexpr int stages = stage_count;
  static constexpr size_t shared_bytes = sizeof(bf16) * stages * depth * (rows + columns);

  __device__ static int warp_row() { return threadIdx.x / 32 / warps_across * warp_rows; }
  __device__ static int warp_column() { return threadIdx.x / 32 % warps_across * warp_columns; }
};

// One factor's way from global memory to fragments, through a ring of shared tiles.
template <class F, class Tile, int extent>
class Feed {
  using Reader = TileReader<F, Tile, extent, 8>;

 public:
  using Ring = SwizzledTile<Reader::rows, Reader::columns>[Tile::stages];

  __device__ Feed(const F& factor, int first, Ring& ring) : reader_(factor, first), ring_(ring) {}

  __device__ void start_copy(int step, int stage) const {
    reader_.for_each(step, [&](int pass, const bf16* from, bool exists) {
      cp_async_16(ring_[stage].at(Reader::row(pass), Reader::column()), from, exists);
    });
  }

  // The 16x16 square at (`kept`, `depth`) as four 8x8 fragments. A left operand wants the second
  // fragment further along the kept axis, a right operand further along the depth.
  template <bool is_left>
  __device__ void load(uint32_t (&fragments)[4], int stage, int kept, int depth) const {
    const int lane = threadIdx.x % 32;
    kept += (is_left ? lane / 8 % 2 : lane / 16) * 8;
    depth += (is_left ? lane / 16 : lane / 8 % 2) * 8;
    if constexpr (F::sums_rows) {
      ldmatrix_x4_trans(fragments, ring_[stage].at(depth + lane % 8, kept));
    } else {
      ldmatrix_x4(fragments, ring_[stage].at(kept + lane % 8, depth));
    }
  }

 private:
  Reader reader_;
  Ring& ring_;
};

// A warp's share of the result, in 16x8 pieces. Lane l holds rows l / 4 and 8 below, in columns
// 2 * (l % 4) and the next.
template <class Tile>
struct Sums {
  static constexpr int down = Tile::warp_rows / 16;
  static constexpr int across = Tile::warp_columns / 8;
  float pieces[down][across][4] = {};

  // Calls `use(row, column, sum, sum in the next column)`, counting from the tile's corner.
  template <class Use>
  __device__ void for_each_pair(Use use) const {
    const int row = Tile::warp_row() + threadIdx.x % 32 / 4;
    const int column = Tile::warp_column() + threadIdx.x % 4 * 2;
#pragma unroll
    for (int x = 0; x < across; ++x) {
#pragma unroll
      for (int y = 0; y < down; ++y) {
        use(row + 16 * y, column + 8 * x, pieces[y][x][0], pieces[y][x][1]);
        use(row + 16 * y + 8, column + 8 * x, pieces[y][x][2], pieces[y][x][3]);
      }
    }
  }
};

template <class Tile, class Left, class Right>
__device__ void multiply_slice(const Left& left, const Right& right, int stage, int depth,
                               Sums<Tile>& sums) {
  uint32_t a[Sums<Tile>::down][4];
#pragma unroll
  for (int y = 0; y < Sums<Tile>::down; ++y) {
    left.template load<true>(a[y], stage, Tile::warp_row() + 16 * y, depth);
  }
#pragma unroll
  for (int x = 0; x < Sums<Tile>::across; x += 2) {
    uint32_t b[4];
    right.template load<false>(b, stage, Tile::warp_column() + 8 * x, depth);
#pragma unroll
    for (int y = 0; y < Sums<Tile>::down; ++y) {
      mma_m16n8k16(sums.pieces[y][x], a[y], b[0], b[1]);
      mma_m16n8k16(sums.pieces[y][x + 1], a[y], b[2], b[3]);
    }
  }
}

template <class Tile, class P>
__device__ void store_partial(const P& product, const BlockShare<Tile>& share,
                              const Sums<Tile>& sums) {
  sums.for_each_pair([&](int row, int column, float sum, float next) {
    row += share.first_row;
    column += share.first_column;
    if (row >= product.rows || column >= product.columns) return;
    product.result.at(blockIdx.y, column, row) = sum;
    product.result.at(blockIdx.y, column + 1, row) = next;
  });
}

// A thread loads all its activations first, since dx may be x and a load could not pass a store.
template <class Tile, class P, class Staged>
__device__ void store_masked(const P& product, const BlockShare<Tile>& share, Staged& staged) {
  constexpr int threads_across = Tile::columns / 8;
  constexpr int rows_a_pass = Tile::threads / threads_across;
  constexpr int passes = Tile::rows / rows_a_pass;
  const auto& image = product.result;
  const int row = threadIdx.x / threads_across;
  const int column = threadIdx.x % threads_across * 8;
  const int channel = share.first_column + column;
  const auto pixel_of = [&](int pass) { return share.first_row + row + pass * rows_a_pass; };
  const auto exists = [&](int pass) {
    return pixel_of(pass) < product.rows && channel < product.columns;
  };
  Pack<bf16> activations[passes] = {};
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    if (exists(pass))
      activations[pass] = load_pack<bf16>(image.activations(pixel_of(pass)), channel);
  }
  float totals[8] = {};
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    Pack<bf16> dx = load_pack<bf16>(staged.at(row + pass * rows_a_pass, column), 0);
#pragma unroll
    for (int word = 0; word < pack_words; ++word) {
      dx.words[word] = rectify_gradients(dx.words[word], activations[pass].words[word]);
    }
#pragma unroll
    for (int own = 0; own < 8; ++own) totals[own] += dx[own];
    if (exists(pass)) store_pack(image.row(pixel_of(pass)), channel, dx);
  }
  store_bias_sums(product, share, totals, [&](int own) { return column + own; });
}

// Goes through shared memory, so that each thread stores 16 bytes and each warp whole lines.
template <class Tile, class P>
__device__ void store_image(const P& product, const BlockShare<Tile>& share,
                            const Sums<Tile>& sums) {
  const auto& image = product.result;
  auto& staged = *shared_memory<SwizzledTile<Tile::rows, Tile::columns>>();
  float bias[Sums<Tile>::across][2];
#pragma unroll
  for (int index = 0; index < 2 * Sums<Tile>::across; ++index) {
    const int column = Tile::warp_column() + index / 2 * 8 + threadIdx.x % 4 * 2 + index % 2;
    bias[index / 2][index % 2] =
        image.bias_of(min(share.first_column + column, product.columns - 1));
  }
  __syncthreads();
  int pair = 0;
  sums.for_each_pair([&](int row, int column, float sum, float next) {
    const float(&added)[2] = bias[pair++ / (2 * Sums<Tile>::down)];
    *reinterpret_cast<uint32_t*>(staged.at(row, column)) =
        pack_bf16x2(image.activate(sum + added[0]), image.activate(next + added[1]));
  });
  __syncthreads();
  if constexpr (P::may_be_masked) {
    if (image.mask.x != nullptr) return store_masked(product, share, staged);
  }

  constexpr int threads_across = Tile::columns / 8;
  const int column = threadIdx.x % threads_across * 8;
  if (share.first_column + column >= product.columns) return;
  const int rows = min(Tile::rows, product.rows - share.first_row);
#pragma unroll 4
  for (int row = threadIdx.x / threads_across; row < rows; row += Tile::threads / threads_across) {
    *reinterpret_cast<uint4*>(image.row(share.first_row + row) + share.first_column + column) =
        *reinterpret_cast<const uint4*>(staged.at(row, column));
  }
}

template <class Tile, class P>
__global__ void __launch_bounds__(Tile::threads, Tile::resident_blocks)
    mma_kernel(const __grid_constant__ P product) {
  using Left = Feed<typename P::Left, Tile, Tile::rows>;
  using Right = Feed<typename P::Right, Tile, Tile::columns>;
  struct Rings {
    typename Left::Ring left;
    typename Right::Ring right;
  };
  Rings& rings = *shared_memory<Rings>();
  const BlockShare<Tile> share(product);
  const Left left(product.left, share.first_row, rings.left);
  const Right right(product.right, share.first_column, rings.right);

  // Past the end it commits empty groups, so that the wait below always counts the same.
  const auto start_copies = [&](unsigned step) {
    if (static_cast<int>(step) < share.steps) {
      left.start_copy(share.first_step + step, step % Tile::stages);
      right.start_copy(share.first_step + step, step % Tile::stages);
    }
    cp_async_commit();
  };
#pragma unroll 1
  for (int step = 0; step < Tile::stages - 1; ++step) start_copies(step);

  Sums<Tile> sums;
#pragma unroll 1
  for (int step = 0; step < share.steps; ++step) {
    // One barrier says both that this step has landed and that the last one's stage is free.
    cp_async_wait<Tile::stages - 2>();
    __syncthreads();
    const int stage = static_cast<unsigned>(step) % Tile::stages;
    multiply_slice(left, right, stage, 0, sums);
    start_copies(step + Tile::stages - 1);
    multiply_slice(left, right, stage, 16, sums);
  }

  if constexpr (P::is_split) {
    store_partial(product, share, sums);
  } else {
    store_image(product, share, sums);
  }
}

struct MmaKernels {
  static bool can_choose_tile(const ConvShape& shape, DType dtype) {
    return moves_in_chunks(shape, dtype);
  }

  // The widest tile that the columns fill. Where shared memory is short (many cards have 99 KB), a
  // second block on each multiprocessor is worth more than a fourth stage.
  template <class Use>
  static void with_tile(const ConvShape& /*shape*/, int columns, const DeviceInfo& device,
                        Use use) {
    if (columns <= 32) {
      use.template operator()<MmaTile<32>>();
    } else if (round_up(columns, 64) % 128 != 0) {
      use.template operator()<MmaTile<64>>();
    } else if (device.shared_bytes_per_block < 2 * MmaTile<128>::shared_bytes) {
      use.template operator()<MmaTile<128, 3>>();
    } else {
      use.template operator()<MmaTile<128>>();
    }
  }

  template <class Tile, class P>
  static void multiply(const P& product, dim3 grid, const Context& context) {
    launch(context, mma_kernel<Tile, P>, {grid, Tile::threads, Tile::shared_bytes}, product);
  }
};

template <class Kernel>
Variant<Kernel> mma_variant(KernelFunction<Kernel> run,
                            size_t (*workspace_bytes)(const Kernel&, const DeviceInfo&) = nullptr) {
  return {.name = "mma",
          .rung = Rung::mma,
          .supports = [](const Kernel& conv,
                         const DeviceInfo&) { return moves_in_chunks(conv.shape, conv.dtype); },
          .workspace_bytes = workspace_bytes,
          .run = run};
}

template <class Kernels, class Name>
Registration register_passes(Name name) {
  using Passes = ImplicitGemm<Kernels, bf16>;
  return Registration{name(mma_variant(Passes::forward)),
                      name(mma_variant(Passes::backward_data, Passes::data_workspace_bytes)),
                      name(mma_variant(Passes::backward_weights, Passes::weights_workspace_bytes))};
}

template <class Tile>
Registration register_tile() {
  using Fixed = FixedTile<MmaKernels, Tile>;
  return register_passes<Fixed>([](const auto& variant) {
    return Fixed::named(variant, size_of_tile<Tile>() + "_" + stages_suffix(Tile::stages));
  });
}

const Registration registrations[] = {
    register_passes<MmaKernels>(std::identity{}), register_tile<MmaTile<32>>(),
    register_tile<MmaTile<64>>(), register_tile<MmaTile<128, 3>>(), register_tile<MmaTile<128>>()};

}  // namespace
}  // namespace paraph
