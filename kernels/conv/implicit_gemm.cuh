// The three passes of a convolution as one matrix product, for the `tiled` and `mma` rungs:
//
//   pass              rows              columns    summed over
//   forward           output pixels     filters    taps x channels
//   data gradient     input pixels      channels   taps x filters
//   weight gradient   taps x channels   filters    output pixels
//
// A rung supplies one kernel that multiplies a Product, and gets all three.
#pragma once

#include "kernels/conv/named_tiles.h"
#include "kernels/conv/product.cuh"

namespace paraph {

// The three passes on a rung. Its `with_tile(shape, columns, device, use)` calls `use` with the
// Tile that suits a product, and its `multiply<Tile>(product, grid, context)` launches the kernel.
template <class Kernels, class T>
struct ImplicitGemm {
  template <class Matrix>
  using SumColumns = Factor<T, Matrix, Summed::columns>;
  template <class Matrix>
  using SumRows = Factor<T, Matrix, Summed::rows>;

  static void forward(const ConvForward& conv, const Context& context) {
    const WindowMatrix windows = input_windows(conv.shape);
    const int filters = conv.shape.filters;
    multiply(
        Product<SumColumns<WindowMatrix>, SumColumns<DenseMatrix>, Image<T, DenseMatrix>>{
            .rows = windows.rows(),
            .columns = filters,
            .depth = windows.columns(),
            .left = {as<T>(conv.x), windows},
            .right = {as<T>(conv.weight), {filters, windows.columns()}},
            .result = {as<T>(conv.y), {windows.rows(), filters}, as<float>(conv.bias), conv.relu}},
        conv.shape, context);
  }

  static void backward_data(const ConvBackwardData& conv, const Context& context) {
    const ConvShape& shape = conv.shape;
    const DeviceInfo& device = context.device.info();
    const ReluMask mask{conv.x, as<float>(context.workspace), mask_parts(shape, device)};
    for_each_phase(shape, device, [&](const Phase& phase, int first_part) {
      multiply(
          Product<SumColumns<WindowMatrix>, SumRows<MirroredWeights>, ImageGradient<T>>{
              .rows = phase.dy.rows(),
              .columns = shape.channels,
              .depth = phase.weights.rows,
              .left = {as<T>(conv.dy), phase.dy},
              .right = {as<T>(conv.weight), phase.weights},
              .result = {{as<T>(conv.dx), phase.dx}, mask, first_part}},
          shape, context);
    });
    mask.add_up(conv, context);
  }

  static size_t data_workspace_bytes(const ConvBackwardData& conv, const DeviceInfo& device) {
    return ReluMask::workspace_bytes(conv, mask_parts(conv.shape, device));
  }

  static void backward_weights(const ConvBackwardWeights& conv, const Context& context) {
    const WindowMatrix windows = input_windows(conv.shape);
    const int filters = conv.shape.filters;
    const PartialSums partial(conv.shape, splits(conv.shape, context.device.info()),
                              context.workspace);
    multiply(
        Product<SumRows<WindowMatrix>, SumRows<DenseMatrix>, PartialSums>{
            .rows = windows.columns(),
            .columns = filters,
            .depth = windows.rows(),
            .left = {as<T>(conv.x), windows},
            .right = {as<T>(conv.dy), {windows.rows(), filters}},
            .result = partial},
        conv.shape, context);
    add_up(partial, as<float>(conv.dweight), context);
  }

  static size_t weights_workspace_bytes(const ConvBackwardWeights& conv, const DeviceInfo& device) {
    return PartialSums(conv.shape, splits(conv.shape, device), nullptr).bytes();
  }

 private:
  // Calls `visit(phase, tiles of rows before it)`, and gives the number of them in all phases.
  template <class Visit>
  static int for_each_phase(const ConvShape& shape, const DeviceInfo& device, Visit visit) {
    int tile_rows = 0;
    Kernels::with_tile(shape, shape.channels, device,
                       [&]<class Tile>() { tile_rows = Tile::rows; });
    int tiles = 0;
    for (int y = 0; y < std::min(shape.window.stride_y, shape.height); ++y) {
      for (int x = 0; x < std::min(shape.window.stride_x, shape.width); ++x) {
        const Phase phase = phase_of(shape, y, x);
        visit(phase, tiles);
        tiles += ceil_div(phase.dy.rows(), tile_rows);
      }
    }
    return tiles;
  }

  static int mask_parts(const ConvShape& shape, const DeviceInfo& device) {
    return for_each_phase(shape, device, [](const Phase& /*phase*/, int /*first_part*/) {});
  }

  template <class P>
  static void multiply(const P& product, const ConvShape& shape, const Context& context) {
    Kernels::with_tile(shape, product.columns, context.device.info(), [&]<class Tile>() {
      dim3 grid(tiles_in<Tile>(product.rows, product.columns));
      if constexpr (P::is_split) grid.y = product.result.splits;
      Kernels::template multiply<Tile>(product, grid, context);
    });
  }

  template <class Tile>
  static int tiles_in(int rows, int columns) {
    return ceil_div(rows, Tile::rows) * ceil_div(columns, Tile::columns);
  }

  // As many as fill the device once, unless that leaves each too few pixels to pay for its sums.
  static int splits(const ConvShape& shape, const DeviceInfo& device) {
    constexpr int fewest_pixels = 128;
    int filling = 0;
    Kernels::with_tile(shape, shape.filters, device, [&]<class Tile>() {
      const int fitting = static_cast<int>(device.shared_bytes_per_block / Tile::shared_bytes);
      filling = device.multiprocessors * std::min(fitting, Tile::resident_blocks) /
                tiles_in<Tile>(shape.taps() * shape.channels, shape.filters);
    });
    return std::max(1, std::min(filling, static_cast<int>(shape.out_pixels() / fewest_pixels)));
  }
};

// A rung's kernels with one tile for every shape.
template <class Kernels, class Tile>
struct FixedTile : Kernels {
  template <class Use>
  static void with_tile(const ConvShape& /*shape*/, int /*columns*/, const DeviceInfo& /*device*/,
                        Use use) {
    use.template operator()<Tile>();
  }

  // Of a variant that was made from these kernels.
  template <class Kernel>
  static Variant<Kernel> named(Variant<Kernel> variant, const std::string& suffix) {
    variant.supports = [](const Kernel& conv, const DeviceInfo& device) {
      const ConvShape& shape = conv.shape;
      const int columns = std::is_same_v<Kernel, ConvBackwardData> ? shape.channels : shape.filters;
      return Kernels::can_choose_tile(shape, conv.dtype) &&
             is_worth_trying(Tile::columns, columns) &&
             Tile::shared_bytes <= device.shared_bytes_per_block;
    };
    return on_request(variant, suffix);
  }
};

}  // namespace paraph
