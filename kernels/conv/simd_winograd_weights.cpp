// The weight gradient of a convolution on the CPU by Winograd's method. At each point, filters
// are the rows of a product, channels its columns, and the sum runs over tiles. A thread takes a
// slice of the tiles and a group of filters. The slices' sums are added in order, and only then
// transformed back. Arithmetic bounds it.
#include "kernels/conv/simd_winograd.h"

namespace paraph::matmul {
namespace {

class WinogradWeightGradient : public WinogradPass {
 public:
  static bool supports(const ConvBackwardWeights& conv, const Multiplier& multiplier) {
    return fits(conv.shape, multiplier, SumOver::tiles);
  }

  WinogradWeightGradient(const ConvBackwardWeights& conv, const Multiplier& multiplier)
      : WinogradPass(multiplier, SumOver::tiles, conv.dtype, conv.shape, inputs(conv.shape, conv.x),
                     outputs(conv.shape, conv.dy)),
        dweight_{DType::f32, conv.dweight, window_, window_, conv.shape.channels},
        channels_(multiplier, conv.shape.channels),
        filters_(conv.shape.filters),
        strips_(ceil_div(filters_, strip_filters)),
        block_tiles_(block_length() * multiplier.values_per_word()),
        groups_(std::min(strips_, ceil_div(threads_, ceil_div(tiles_, 4 * block_tiles_)))),
        slices_(std::min(threads_ / groups_, tiles_)),
        x_stride_(point_stride(multiplier.words_for(block_tiles_) * channels_.width)),
        dy_stride_(point_stride(multiplier.words_for(block_tiles_) * strip_filters)),
        sum_stride_(point_stride(strip_filters * channels_.width)),
        x_points_(reserve_apart(x_stride_ * winograd_.points * channels_.count, threads_)),
        dy_points_(reserve_apart(dy_stride_ * winograd_.points, threads_)),
        sums_(reserve_apart(sum_stride_ * winograd_.points * channels_.count * strips_, slices_)) {}

  void run(const Context& context) const {
#pragma omp parallel
    {
#pragma omp for
      for (int task = 0; task < slices_ * groups_; ++task) {
        const int slice = task / groups_;
        const Part tiles(tiles_, slices_, slice);
        for (int first = tiles.begin; first < tiles.end; first += block_tiles_) {
          add_block(context, slice, first, std::min(block_tiles_, tiles.end - first),
                    Part(strips_, groups_, task % groups_), first > tiles.begin);
        }
      }
#pragma omp for collapse(2)
      for (int first = 0; first < filters_; first += 8) {
        for (int panel = 0; panel < channels_.count; ++panel) add_slices(context, first, 8, panel);
      }
    }
  }

 private:
  static constexpr int strip_filters = 64;

  Word* sums_at(const Context& context, int slice, int strip, int panel) const {
    return sums_.in(context, slice) +
           (strip * channels_.count + panel) * winograd_.points * sum_stride_;
  }

  void add_block(const Context& context, int slice, int first_tile, int tiles, Part strips,
                 bool accumulate) const {
    const int points = winograd_.points;
    Word* x_points = x_points_.of_this_thread(context);
    Word* dy_points = dy_points_.of_this_thread(context);
    for (int panel = 0; panel < channels_.count; ++panel) {
      winograd_.from_inputs({windowed_, first_tile, tiles, channels_.first(panel),
                             channels_.columns_in(panel), x_points + panel * points * x_stride_,
                             x_stride_, channels_.width});
    }
    const int parts = strips.size() * channels_.count;
    for (int strip = strips.begin; strip < strips.end; ++strip) {
      const int filters = std::min(strip_filters, filters_ - strip * strip_filters);
      winograd_.from_other_factor({covered_, first_tile, tiles, strip * strip_filters, filters,
                                   dy_points, dy_stride_, filters});
      for (int panel = 0; panel < channels_.count; ++panel) {
        const int part = (strip - strips.begin) * channels_.count + panel;
        winograd_.multiply(
            {.points = points,
             .rows = filters,
             .columns = channels_.columns_in(panel),
             .steps = multiplier_.words_for(tiles),
             .left = {dy_points, dy_stride_, filters},
             .right = {x_points + panel * points * x_stride_, x_stride_, channels_.width},
             .sums = {sums_at(context, slice, strip, panel), sum_stride_, channels_.width},
             .upcoming = {rows_of(windowed_, first_tile + tiles, tiles, parts, part),
                          rows_of(covered_, first_tile + tiles, tiles, parts, part)},
             .accumulate = accumulate});
      }
    }
  }

  void add_slices(const Context& context, int first_filter, int filters, int panel) const {
    const auto sums_of = [&](int slice) {
      return sums_at(context, slice, first_filter / strip_filters, panel) +
             first_filter % strip_filters * channels_.width;
    };
    const int columns = channels_.columns_in(panel);
    for (int slice = 1; slice < slices_; ++slice) {
      for (int row = 0; row < winograd_.points * filters; ++row) {
        const int64_t first = row / filters * sum_stride_ + row % filters * channels_.width;
        float* total = as<float>(sums_of(0) + first);
        const float* sums = as<float>(sums_of(slice) + first);
        for (int column = 0; column < columns; ++column) total[column] += sums[column];
      }
    }
    winograd_.to_results({dweight_, first_filter, filters, channels_.first(panel), columns,
                          sums_of(0), sum_stride_, channels_.width});
  }

  Tiling dweight_;
  Panels channels_;
  int filters_;
  int strips_;
  int block_tiles_;
  int groups_;
  int slices_;
  int64_t x_stride_;
  int64_t dy_stride_;
  int64_t sum_stride_;
  ScratchArray x_points_;
  ScratchArray dy_points_;
  ScratchArray sums_;
};

const Registration registration =
    register_winograd_pass<WinogradWeightGradient, ConvBackwardWeights>("winograd_bf16");

}  // namespace
}  // namespace paraph::matmul
