// The weight gradient of a direct convolution on the CPU. For each tap, channels are the rows of
// the product and filters its columns, and the sum runs over the pixels where that tap falls inside
// the image. Where words are pairs, a word holds the same pixel of two images, so both kinds of
// word share one geometry. A thread takes a slice of the batch and a group of filters, and the
// slices' sums are added in order. Arithmetic bounds it, or memory where the input has one channel.
#include "kernels/conv/simd_geometry.h"
#include "kernels/matmul/packing.h"
#include "kernels/matmul/prefetcher.h"

namespace paraph::matmul {
namespace {

// The outputs within [begin, end) whose tap falls inside the source.
struct Covered {
  int first;
  int count;
  int source;

  Covered(const Axis& axis, int tap, int begin, int end)
      : first(std::max(begin, ceil_div(std::max(axis.pad - tap, 0), axis.stride))),
        count(std::min(end, ceil_div(axis.source_size + axis.pad - tap, axis.stride)) - first),
        source(first * axis.stride - axis.pad + tap) {}
};

class WeightGradient : public Pass {
 public:
  static bool supports(const ConvBackwardWeights&, const Multiplier&) { return true; }

  WeightGradient(const ConvBackwardWeights& conv, const Multiplier& multiplier)
      : Pass(multiplier),
        geometry_(Geometry::forward(conv.shape, multiplier)),
        x_{conv.dtype, conv.x, conv.shape.images * conv.shape.height, geometry_.row_values},
        dy_{conv.dtype, conv.dy, static_cast<int>(conv.shape.out_pixels()), conv.shape.filters},
        dweight_(as<float>(conv.dweight)),
        panels_(multiplier, conv.shape.filters),
        sheets_(multiplier.words_for(conv.shape.images)),
        groups_(std::min(panels_.count, ceil_div(threads_, sheets_))),
        blocks_(sheets_, geometry_.y.positions,
                word_bytes * (geometry_.row_values * geometry_.y.stride +
                              geometry_.x.positions * panels_.width),
                threads_ / groups_),
        slices_(std::min(threads_ / groups_, blocks_.count())),
        panel_sums_(int64_t{geometry_.taps()} * geometry_.depth * panels_.width),
        x_words_(reserve_apart(int64_t{blocks_.most_images()} * geometry_.padded_row_values *
                                       geometry_.y.most_sources(blocks_.most_rows()) +
                                   multiplier.lanes,
                               threads_)),
        dy_words_(reserve_apart(int64_t{blocks_.most_images()} * blocks_.most_rows() *
                                    geometry_.x.positions * panels_.width,
                                threads_)),
        sums_(reserve_apart(panel_sums_ * panels_.count, slices_)) {}

  void run(const Context& context) const {
#pragma omp parallel
    {
#pragma omp for
      for (int task = 0; task < slices_ * groups_; ++task) {
        const Part blocks(blocks_.count(), slices_, task / groups_);
        const Part panels(panels_.count, groups_, task % groups_);
        float* sums = as<float>(sums_.in(context, task / groups_));
        std::fill(sums + panels.begin * panel_sums_, sums + panels.end * panel_sums_, 0.0F);
        for (int block = blocks.begin; block < blocks.end; ++block) {
          add_block(context, block, panels, sums);
        }
      }
#pragma omp for collapse(2)
      for (int panel = 0; panel < panels_.count; ++panel) {
        for (int tap = 0; tap < geometry_.taps(); ++tap) add_slices(context, panel, tap);
      }
    }
  }

 private:
  // A sheet is one image of words, made from one image of values or from two.
  void make_sheets(const Matrix& all, int image_rows, Part sheets, int first_row, int rows,
                   Word* to, int64_t to_stride) const {
    for (int sheet = sheets.begin; sheet < sheets.end; ++sheet, to += rows * to_stride) {
      const int first = sheet * multiplier_.values_per_word() * image_rows + first_row;
      multiplier_.make_words(all.some_rows(first, rows), all.some_rows(first + image_rows, rows),
                             to, to_stride);
    }
  }

  // A block's dy lies in one run of memory for each value of a word.
  Matrix dy_of(int block, int run) const {
    const Part sheets = blocks_.images(block);
    const Part rows = blocks_.rows(block);
    const int height = geometry_.y.positions;
    const int image = sheets.begin * multiplier_.values_per_word() + run * sheets.size();
    return dy_.some_rows((image * height + rows.begin) * geometry_.x.positions,
                         sheets.size() * rows.size() * geometry_.x.positions);
  }

  void add_block(const Context& context, int block, Part panels, float* sums) const {
    const Axis &y = geometry_.y, &x = geometry_.x;
    const Part sheets = blocks_.images(block);
    const Part rows = blocks_.rows(block);
    const int first_x_row = y.first_source(rows.begin);
    const int x_rows = y.end_source(rows.end) - first_x_row;
    const int64_t x_row_words = geometry_.padded_row_values;
    const int64_t dy_row_words = x.positions * panels_.width;
    Word* x_words = x_words_.of_this_thread(context);
    Word* dy_words = dy_words_.of_this_thread(context);
    if (geometry_.is_folded) std::fill_n(x_words, sheets.size() * x_rows * x_row_words, 0);
    make_sheets(x_, y.source_size, sheets, first_x_row, x_rows, x_words + geometry_.margin,
                x_row_words);

    const int64_t work = int64_t{sheets.size()} * rows.size() * x.positions * geometry_.taps() *
                         geometry_.depth * panels.size();
    Prefetcher upcoming[]{{dy_of(block + 1, 0), work}, {dy_of(block + 1, 1), work}};
    for (int panel = panels.begin; panel < panels.end; ++panel) {
      make_sheets(dy_.some_columns(panels_.first(panel), panels_.width), y.positions * x.positions,
                  sheets, rows.begin * x.positions, rows.size() * x.positions, dy_words,
                  panels_.width);
      for (int tap = 0; tap < geometry_.taps(); ++tap) {
        const Covered down(y, tap / x.window, rows.begin, rows.end);
        const Covered across(x, tap % x.window, 0, x.positions);
        if (down.count <= 0 || across.count <= 0) continue;
        multiplier_.multiply(
            {.rows = geometry_.depth,
             .columns = round_up(panels_.columns_in(panel), multiplier_.lanes),
             .left = x_words + (down.source - first_x_row) * x_row_words +
                     across.source * geometry_.channels,
             .left_rows = {word_bytes},
             .right =
                 dy_words + (down.first - rows.begin) * dy_row_words + across.first * panels_.width,
             .outer = {sheets.size(), x_rows * x_row_words * word_bytes,
                       rows.size() * dy_row_words * word_bytes},
             .middle = {down.count, y.stride * x_row_words * word_bytes, dy_row_words * word_bytes},
             .inner = {across.count, x.stride * geometry_.channels * word_bytes,
                       panels_.step_bytes()},
             .result = {.values = sums + first_sum(panel, tap),
                        .rows = {panels_.step_bytes()},
                        .accumulate = true},
             .upcoming = std::span(upcoming, multiplier_.values_per_word())});
      }
    }
  }

  int64_t first_sum(int panel, int tap) const {
    return panel * panel_sums_ + int64_t{tap} * geometry_.depth * panels_.width;
  }

  void add_slices(const Context& context, int panel, int tap) const {
    const int depth = geometry_.depth;
    float* total = as<float>(sums_.in(context)) + first_sum(panel, tap);
    for (int slice = 1; slice < slices_; ++slice) {
      const float* sums = as<float>(sums_.in(context, slice)) + first_sum(panel, tap);
      for (int index = 0; index < depth * panels_.width; ++index) total[index] += sums[index];
    }
    for (int column = 0; column < panels_.columns_in(panel); ++column) {
      const int64_t filter = panels_.first(panel) + column;
      float* to = dweight_ + (filter * geometry_.taps() + tap) * depth;
      for (int row = 0; row < depth; ++row) to[row] = total[row * panels_.width + column];
    }
  }

  Geometry geometry_;
  Matrix x_;
  Matrix dy_;
  float* dweight_;
  Panels panels_;
  int sheets_;
  int groups_;
  Blocks blocks_;
  int slices_;
  int64_t panel_sums_;
  ScratchArray x_words_;
  ScratchArray dy_words_;
  ScratchArray sums_;
};

const Registration registration = register_pass<WeightGradient, ConvBackwardWeights>();

}  // namespace
}  // namespace paraph::matmul
