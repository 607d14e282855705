// Implicit GEMM on CUDA cores, in true f32, for any channel count. A block of 128 threads owns 128
// rows of the result and each thread a patch of 8 rows by 8 or 4 columns, so four 16-byte reads of
// shared memory feed 64 multiply-adds. The next step's values travel through registers while this
// step is multiplied. Bound by the rate of multiply-adds.
#include "kernels/conv/implicit_gemm.cuh"
#include "kernels/device/ptx.cuh"

namespace paraph {
namespace {

template <class T, int count>
struct alignas(sizeof(T) * count) Run {
  T values[count];
};

// `run_width` adjacent channels move at once.
template <int tile_columns, int run_width>
struct TiledTile {
  static constexpr int rows = 128;
  static constexpr int columns = tile_columns;
  static constexpr int depth = 16;
  static constexpr int width = run_width;
  static constexpr int threads = 128;
  static constexpr int resident_blocks = 3;

  // A thread's patch is made of 4x4 pieces half a tile apart, so that the lanes of a warp read
  // adjacent vectors.
  static constexpr int threads_across = 8;
  static constexpr int piece_rows = threads / threads_across * 4;
  static constexpr int piece_columns = threads_across * 4;
  static constexpr int own_rows = rows / piece_rows * 4;
  static constexpr int own_columns = columns / piece_columns * 4;
  __device__ static int row_of(int own) {
    return own / 4 * piece_rows + threadIdx.x / threads_across * 4 + own % 4;
  }
  __device__ static int column_of(int own) {
    return own / 4 * piece_columns + threadIdx.x % threads_across * 4 + own % 4;
  }

  // The padding spreads a transposing store over the banks.
  struct Stage {
    alignas(16) float left[depth][rows + 4];
    alignas(16) float right[depth][columns + 4];
  };
  static constexpr size_t shared_bytes = 2 * sizeof(Stage);
};

// Carries a factor's tile from global memory, through registers, to shared floats [depth][extent].
template <class F, class Tile, int extent>
class Courier {
 public:
  __device__ Courier(const F& factor, int first) : reader_(factor, first) {}

  __device__ void fetch(int step) {
    reader_.for_each(step, [&](int pass, const auto* from, bool exists) {
      held_[pass] = exists ? *reinterpret_cast<const Held*>(from) : Held{};
    });
  }

  template <int pitch>
  __device__ void deliver(float (&to)[Tile::depth][pitch]) const {
#pragma unroll
    for (int pass = 0; pass < Reader::passes; ++pass) {
      const int row = Reader::row(pass);
      Widened run;
#pragma unroll
      for (int index = 0; index < Tile::width; ++index) {
        run.values[index] = held_[pass].values[index];
        if constexpr (!F::sums_rows) to[Reader::column() + index][row] = run.values[index];
      }
      if constexpr (F::sums_rows) *reinterpret_cast<Widened*>(&to[row][Reader::column()]) = run;
    }
  }

 private:
  using Reader = TileReader<F, Tile, extent, Tile::width>;
  using Held = Run<typename F::Value, Tile::width>;
  using Widened = Run<float, Tile::width>;

  Reader reader_;
  Held held_[Reader::passes];
};

template <class Tile>
using Sums = float[Tile::own_rows][Tile::own_columns];

template <class Tile>
__device__ void multiply_stage(const typename Tile::Stage& stage, Sums<Tile>& sums) {
  using Piece = Run<float, 4>;
#pragma unroll 8
  for (int depth = 0; depth < Tile::depth; ++depth) {
    Piece left[Tile::own_rows / 4];
    Piece right[Tile::own_columns / 4];
#pragma unroll
    for (int row = 0; row < Tile::own_rows; row += 4) {
      left[row / 4] = *reinterpret_cast<const Piece*>(&stage.left[depth][Tile::row_of(row)]);
    }
#pragma unroll
    for (int column = 0; column < Tile::own_columns; column += 4) {
      right[column / 4] =
          *reinterpret_cast<const Piece*>(&stage.right[depth][Tile::column_of(column)]);
    }
#pragma unroll
    for (int row = 0; row < Tile::own_rows; ++row) {
#pragma unroll
      for (int column = 0; column < Tile::own_columns; ++column) {
        sums[row][column] += left[row / 4].values[row % 4] * right[column / 4].values[column % 4];
      }
    }
  }
}

// Before any store, since dx may be x and a load could not pass one.
template <class Tile, class P>
__device__ void apply_mask(const P& product, const BlockShare<Tile>& share, Sums<Tile>& sums) {
  using Stored = Run<typename P::Value, Tile::width>;
  float totals[Tile::own_columns] = {};
#pragma unroll
  for (int own_row = 0; own_row < Tile::own_rows; ++own_row) {
    const int row = share.first_row + Tile::row_of(own_row);
#pragma unroll
    for (int own_column = 0; own_column < Tile::own_columns; own_column += Tile::width) {
      const int column = share.first_column + Tile::column_of(own_column);
      Stored x{};
      if (row < product.rows && column < product.columns) {
        x = *reinterpret_cast<const Stored*>(product.result.activations(row) + column);
      }
#pragma unroll
      for (int index = 0; index < Tile::width; ++index) {
        float& sum = sums[own_row][own_column + index];
        sum = rectify_gradient<float>(sum, x.values[index]);
        totals[own_column + index] += sum;
      }
    }
  }
  store_bias_sums(product, share, totals, [](int own) { return Tile::column_of(own); });
}

template <class Tile, class P>
__device__ void store(const P& product, const BlockShare<Tile>& share, const Sums<Tile>& sums) {
  using Stored = Run<typename P::Value, Tile::width>;
  const auto& result = product.result;
#pragma unroll
  for (int own_row = 0; own_row < Tile::own_rows; ++own_row) {
    const int row = share.first_row + Tile::row_of(own_row);
#pragma unroll
    for (int own_column = 0; own_column < Tile::own_columns; own_column += Tile::width) {
      const int column = share.first_column + Tile::column_of(own_column);
      if (row >= product.rows || column >= product.columns) continue;
      [[maybe_unused]] Stored run;
#pragma unroll
      for (int index = 0; index < Tile::width; ++index) {
        const float sum = sums[own_row][own_column + index];
        if constexpr (P::is_split) {
          result.at(blockIdx.y, column + index, row) = sum;
        } else {
          run.values[index] =
              typename P::Value(result.activate(sum + result.bias_of(column + index)));
        }
      }
      if constexpr (!P::is_split) *reinterpret_cast<Stored*>(result.row(row) + column) = run;
    }
  }
}

template <class Tile, class P>
__global__ void __launch_bounds__(Tile::threads, Tile::resident_blocks)
    tiled_kernel(const __grid_constant__ P product) {
  auto* stages = shared_memory<typename Tile::Stage>();
  const BlockShare<Tile> share(product);
  Courier<typename P::Left, Tile, Tile::rows> left(product.left, share.first_row);
  Courier<typename P::Right, Tile, Tile::columns> right(product.right, share.first_column);
  Sums<Tile> sums = {};

  // Round `step` fetches that step and multiplies the one before.
  for (int step = 0; step <= share.steps; ++step) {
    if (step < share.steps) {
      left.fetch(share.first_step + step);
      right.fetch(share.first_step + step);
    }
    if (step > 0) multiply_stage<Tile>(stages[(step - 1) % 2], sums);
    if (step == share.steps) break;
    left.deliver(stages[step % 2].left);
    right.deliver(stages[step % 2].right);
    __syncthreads();
  }
  if constexpr (P::may_be_masked) {
    if (product.result.mask.x != nullptr) apply_mask(product, share, sums);
  }
  store(product, share, sums);
}

struct TiledKernels {
  static bool moves_in_fours(const ConvShape& shape) {
    return shape.channels % 4 == 0 && shape.filters % 4 == 0;
  }

  // In bf16 this rung is only the default on cards with no tensor cores for it, which train in f32.
  static bool can_choose_tile(const ConvShape& shape, DType dtype) {
    return dtype == DType::f32 && moves_in_fours(shape);
  }

  template <class Use>
  static void with_tile(const ConvShape& shape, int columns, const DeviceInfo& /*device*/,
                        Use use) {
    if (!moves_in_fours(shape)) {
      use.template operator()<TiledTile<32, 1>>();
    } else if (columns <= 32) {
      use.template operator()<TiledTile<32, 4>>();
    } else {
      use.template operator()<TiledTile<64, 4>>();
    }
  }

  template <class Tile, class P>
  static void multiply(const P& product, dim3 grid, const Context& context) {
    launch(context, tiled_kernel<Tile, P>, {grid, Tile::threads, Tile::shared_bytes}, product);
  }
};

template <class Kernels, class Name>
Registration register_passes(Name name) {
  using InBf16 = ImplicitGemm<Kernels, bf16>;
  using InF32 = ImplicitGemm<Kernels, float>;
  return Registration{
      name(Variant<ConvForward>{
          .name = "tiled", .rung = Rung::tiled, .run = by_dtype(InBf16::forward, InF32::forward)}),
      name(Variant<ConvBackwardData>{.name = "tiled",
                                     .rung = Rung::tiled,
                                     .workspace_bytes = InF32::data_workspace_bytes,
                                     .run = by_dtype(InBf16::backward_data, InF32::backward_data)}),
      name(Variant<ConvBackwardWeights>{
          .name = "tiled",
          .rung = Rung::tiled,
          .workspace_bytes = InF32::weights_workspace_bytes,
          .run = by_dtype(InBf16::backward_weights, InF32::backward_weights)})};
}

template <class Tile>
Registration register_tile() {
  using Fixed = FixedTile<TiledKernels, Tile>;
  return register_passes<Fixed>(
      [](const auto& variant) { return Fixed::named(variant, size_of_tile<Tile>()); });
}

const Registration registrations[] = {register_passes<TiledKernels>(std::identity{}),
                                      register_tile<TiledTile<32, 4>>(),
                                      register_tile<TiledTile<64, 4>>()};

}  // namespace
}  // namespace paraph
