// The gradients of a dense layer on the CPU. Both are dy, or dy transposed, times a matrix as wide
// as the inputs. A thread packs one strip of that matrix at a time and fills the same strip of the
// result, while it prefetches the next. Memory bounds a few rows, and arithmetic bounds many.
#include "kernels/dense/dense.h"
#include "kernels/matmul/packing.h"
#include "kernels/matmul/pass.h"
#include "kernels/matmul/prefetcher.h"

namespace paraph::matmul {
namespace {

class Backward : public Pass {
 public:
  static bool supports(const DenseBackwardData& dense, const Multiplier& multiplier) {
    return dense.shape.outputs % multiplier.values_per_word() == 0;
  }
  static bool supports(const DenseBackwardWeights&, const Multiplier&) { return true; }

  Backward(const DenseBackwardData& dense, const Multiplier& multiplier)
      : Backward(multiplier, {dense.dtype, dense.dy, dense.shape.rows, dense.shape.outputs}, false,
                 {dense.dtype, dense.weight, dense.shape.outputs, dense.shape.inputs}, dense.dtype,
                 dense.dx) {}

  Backward(const DenseBackwardWeights& dense, const Multiplier& multiplier)
      : Backward(multiplier, {dense.dtype, dense.dy, dense.shape.rows, dense.shape.outputs}, true,
                 {dense.dtype, dense.x, dense.shape.rows, dense.shape.inputs}, DType::f32,
                 dense.dweight) {}

  void run(const Context& context) const {
    Word* packed_dy = packed_dy_.in(context);
    const Matrix dy = transposes_dy_ ? dy_ : as_left_factor(multiplier_, dy_, packed_dy);
#pragma omp parallel num_threads(threads_)
    {
#pragma omp for
      for (int block = 0; block < (transposes_dy_ ? blocks_ : 0); ++block) {
        pack_rows(multiplier_, dy.some_columns(block * block_rows, block_rows),
                  packed_dy + int64_t{block} * depth_ * block_rows, block_rows);
      }
#pragma omp for
      for (int strip = 0; strip < ceil_div(panels_.count, strip_panels_); ++strip) {
        multiply_strip(context, dy, strip);
      }
    }
  }

 private:
  static constexpr int packed_words = 64 << 10;  // of a strip, to stay in L2
  static constexpr int block_rows = 48;

  Backward(const Multiplier& multiplier, const Matrix& dy, bool transposes_dy, const Matrix& right,
           DType result_dtype, void* result)
      : Pass(multiplier, {2.0 * dy.rows * dy.columns * right.columns}),
        dy_(dy),
        transposes_dy_(transposes_dy),
        right_(right),
        result_{result_dtype, result, transposes_dy ? dy.columns : dy.rows, right.columns},
        blocks_(ceil_div(result_.rows, block_rows)),
        depth_(multiplier.words_for(right.rows)),
        panels_(multiplier, right.columns),
        strip_panels_(std::max(
            1, std::min(packed_words / (depth_ * panels_.width), panels_.count / (8 * threads_)))),
        packed_dy_(reserve(transposes_dy ? int64_t{blocks_} * depth_ * block_rows
                                         : left_factor_words(multiplier, dy))),
        packed_strip_(reserve_apart(int64_t{depth_} * panels_.width * strip_panels_, threads_)) {}

  void multiply_strip(const Context& context, const Matrix& dy, int strip) const {
    const int first_panel = strip * strip_panels_;
    const int panels = std::min(strip_panels_, panels_.count - first_panel);
    const int64_t panel_words = int64_t{depth_} * panels_.width;
    Word* packed = packed_strip_.of_this_thread(context);
    for (int panel = 0; panel < panels; ++panel) {
      pack_rows(multiplier_, right_.some_columns(panels_.first(first_panel + panel), panels_.width),
                packed + panel * panel_words, panels_.width);
    }
    const Matrix next_strip =
        right_.some_columns(panels_.first(first_panel + panels), panels * panels_.width);
    Prefetcher upcoming[]{{next_strip, int64_t{result_.rows} * depth_ * panels}, {{}, 1}};
    const Turns turns(
        {depth_, (transposes_dy_ ? block_rows : 1) * word_bytes, panels_.step_bytes()});
    for (int block = 0; block < blocks_; ++block) {
      const int64_t row = block * block_rows;
      for (int panel = 0; panel < panels; ++panel) {
        const Matrix result = result_at(block, first_panel + panel);
        const bool is_last = panel + 1 == panels;
        upcoming[1] = {
            is_last ? result_at(block + 1, first_panel) : result_at(block, first_panel + panel + 1),
            result.rows * depth_};
        multiplier_.multiply(
            {.rows = result.rows,
             .columns = result.columns,
             .left =
                 transposes_dy_ ? as<std::byte>(packed_dy_.in(context) + row * depth_) : dy.at(row),
             .left_rows = {transposes_dy_ ? word_bytes : dy.stride * dy.value_bytes()},
             .right = packed + panel * panel_words,
             .middle = turns.middle,
             .inner = turns.inner,
             .result = {result.dtype,
                        const_cast<void*>(result.values),
                        {result.stride * result.value_bytes()}},
             .upcoming = upcoming});
      }
    }
  }

  Matrix result_at(int block, int panel) const {
    return result_.some_rows(block * block_rows, block_rows)
        .some_columns(panels_.first(panel), panels_.width);
  }

  Matrix dy_;
  bool transposes_dy_;
  Matrix right_;
  Matrix result_;
  int blocks_;
  int depth_;
  Panels panels_;
  int strip_panels_;
  ScratchArray packed_dy_;
  ScratchArray packed_strip_;
};

const Registration registrations[]{register_pass<Backward, DenseBackwardData>(),
                                   register_pass<Backward, DenseBackwardWeights>()};

}  // namespace
}  // namespace paraph::matmul
