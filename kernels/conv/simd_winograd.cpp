// Convolution and its data gradient on the CPU by Winograd's method. A thread takes a block of
// tiles, transforms them, multiplies each point by that point's weights, and transforms the sums
// back, all within its cache. The data gradient is the same convolution of dy, with the window
// turned around and the roles of channels and filters swapped. Arithmetic bounds both.
#include "kernels/conv/simd_winograd.h"

#include "kernels/conv/simd_bias_sums.h"
#include "kernels/matmul/tasks.h"

namespace paraph::matmul {
namespace {

class WinogradConvolution : public WinogradPass {
 public:
  template <class Kernel>
  static bool supports(const Kernel& conv, const Multiplier& multiplier) {
    const int depth =
        std::is_same_v<Kernel, ConvForward> ? conv.shape.channels : conv.shape.filters;
    return fits(conv.shape, multiplier, SumOver::channels) &&
           (multiplier.operand == DType::f32 || depth <= max_integer_depth);
  }

  WinogradConvolution(const ConvForward& conv, const Multiplier& multiplier)
      : WinogradConvolution(multiplier, conv, inputs(conv.shape, conv.x),
                            outputs(conv.shape, conv.y)) {
    bias_ = as<float>(conv.bias);
    relu_ = conv.relu;
  }

  WinogradConvolution(const ConvBackwardData& conv, const Multiplier& multiplier)
      : WinogradConvolution(multiplier, conv, outputs(conv.shape, conv.dy),
                            inputs(conv.shape, conv.dx)) {
    is_gradient_ = true;
    if (conv.x == nullptr) return;
    activation_ = conv.x;
    const int blocks = ceil_div(tiles_, block_tiles_);
    bias_sums_ = {as<float>(conv.dbias), panels_.columns, blocks, reserve(panels_.columns, blocks)};
  }

  void run(const Context& context) const {
    Tasks tasks(ceil_div(tiles_, block_tiles_) * groups_, threads_);
#pragma omp parallel
    {
      bias_sums_.clear(context);
#pragma omp for collapse(2)
      for (int panel = 0; panel < panels_.count; ++panel) {
        for (int first = 0; first < depth_; first += weight_strip) {
          transform_weights(context, panel, first);
        }
      }
      if (is_integer()) {
#pragma omp for collapse(2)
        for (int panel = 0; panel < panels_.count; ++panel) {
          for (int point = 0; point < winograd_.points; ++point) {
            winograd_.round_weights(point, weights_at(context, panel, point), depth_,
                                    panels_.columns_in(panel), panels_.width);
          }
        }
      }
      tasks.take_all([&](int task) {
        convolve_block(context, task / groups_ * block_tiles_,
                       Part(panels_.count, groups_, task % groups_));
      });
      bias_sums_.add_up(context);
    }
  }

 private:
  static constexpr int weight_strip = 16;

  template <class Kernel>
  WinogradConvolution(const Multiplier& multiplier, const Kernel& conv, const Images& source,
                      const Images& result)
      : WinogradPass(multiplier, SumOver::channels, conv.dtype, conv.shape, source, result),
        weight_{conv.dtype, conv.weight, conv.shape.filters, taps() * conv.shape.channels},
        depth_(source.channels),
        depth_words_(multiplier.words_for(depth_)),
        panels_(multiplier, result.channels),
        block_tiles_(std::min(block_length(), round_up(ceil_div(tiles_, threads_), 6))),
        groups_(std::min(panels_.count, ceil_div(threads_, ceil_div(tiles_, block_tiles_)))),
        weight_stride_(point_stride(depth_ * panels_.width)),
        source_stride_(point_stride(block_tiles_ * depth_words_)),
        sum_stride_(point_stride(block_tiles_ * panels_.width)),
        weight_points_(reserve(weight_stride_ * winograd_.points * panels_.count)),
        transposed_(reserve_apart(taps() * weight_strip * panels_.width, threads_)),
        source_points_(reserve_apart(source_stride_ * winograd_.points, threads_)),
        sum_points_(reserve_apart(sum_stride_ * winograd_.points, threads_)),
        units_(reserve_apart(block_tiles_, threads_)) {}

  int taps() const { return window_ * window_; }
  bool is_integer() const { return winograd_.round_weights != nullptr; }

  Word* weights_at(const Context& context, int panel, int point) const {
    return weight_points_.in(context) + (panel * winograd_.points + point) * weight_stride_;
  }

  // One image of taps for each step of the sum from `first` on, with the panel's columns as
  // channels.
  Tiling weight_images(const Context& context, int panel, int first) const {
    const int channels = weight_.columns / taps();
    if (is_gradient_) {
      const void* last_tap = weight_.at(first, (taps() - 1) * channels + panels_.first(panel));
      return {weight_.dtype,       last_tap,      window_, window_, -channels,
              -window_ * channels, weight_.stride};
    }
    const Matrix filters = weight_.some_rows(panels_.first(panel), panels_.width);
    const int64_t tap_words = weight_strip * panels_.width;
    Word* transposed = transposed_.of_this_thread(context);
    for (int tap = 0; tap < taps(); ++tap) {
      pack_transposed(*f32_multiplier(), filters.some_columns(tap * channels + first, weight_strip),
                      transposed + tap * tap_words, panels_.width);
    }
    return {DType::f32, transposed,          window_,      window_,
            tap_words,  window_ * tap_words, panels_.width};
  }

  void transform_weights(const Context& context, int panel, int first) const {
    Word* points = weights_at(context, panel, 0) + first * panels_.width;
    winograd_.from_other_factor({weight_images(context, panel, first), 0, weight_strip, 0,
                                 panels_.columns_in(panel), points, weight_stride_, panels_.width});
  }

  void convolve_block(const Context& context, int first_tile, Part panels) const {
    const int tiles = std::min(block_tiles_, tiles_ - first_tile);
    Word* sources = source_points_.of_this_thread(context);
    Word* sums = sum_points_.of_this_thread(context);
    float* units = is_integer() ? as<float>(units_.of_this_thread(context)) : nullptr;
    const int64_t strip_stride = block_tiles_ * multiplier_.lanes;
    winograd_.from_inputs({.tiling = windowed_,
                           .first_tile = first_tile,
                           .tiles = tiles,
                           .first_channel = 0,
                           .channels = depth_,
                           .points = sources,
                           .point_stride = source_stride_,
                           .tile_stride = multiplier_.lanes,
                           .strip_stride = strip_stride,
                           .units = units});

    // A single panel is written only at the end, so there is time to fetch this block's own rows.
    const int upcoming_results = first_tile + (panels.size() > 1 ? tiles : 0);
    for (int panel = panels.begin; panel < panels.end; ++panel) {
      const int part = panel - panels.begin;
      winograd_.multiply(
          {.points = winograd_.points,
           .rows = tiles,
           .columns = panels_.columns_in(panel),
           .steps = depth_words_,
           .left = {sources, source_stride_, strip_stride},
           .right = {weights_at(context, panel, 0), weight_stride_, panels_.width},
           .sums = {sums, sum_stride_, panels_.width},
           .upcoming = {rows_of(windowed_, first_tile + tiles, tiles, panels.size(), part),
                        rows_of(covered_, upcoming_results, tiles, panels.size(), part)}});
      const int first = panels_.first(panel);
      const ReluMask mask =
          activation_ == nullptr
              ? ReluMask{}
              : ReluMask{activation_,
                         bias_sums_.of_block(context, first_tile / block_tiles_) + first};
      winograd_.to_results({covered_, first_tile, tiles, first, panels_.columns_in(panel), sums,
                            sum_stride_, panels_.width, bias_ != nullptr ? bias_ + first : nullptr,
                            relu_, mask, 0, units});
    }
  }

  Matrix weight_;
  const float* bias_ = nullptr;
  bool relu_ = false;
  bool is_gradient_ = false;
  const void* activation_ = nullptr;
  int depth_;
  int depth_words_;
  Panels panels_;
  int block_tiles_;
  int groups_;
  int64_t weight_stride_;
  int64_t source_stride_;
  int64_t sum_stride_;
  ScratchArray weight_points_;
  ScratchArray transposed_;
  ScratchArray source_points_;
  ScratchArray sum_points_;
  ScratchArray units_;
  BiasSums bias_sums_;
};

const Registration registrations[]{
    register_winograd_pass<WinogradConvolution, ConvForward>("winograd_int16"),
    register_winograd_pass<WinogradConvolution, ConvBackwardData>("winograd_int16")};

}  // namespace
}  // namespace paraph::matmul
