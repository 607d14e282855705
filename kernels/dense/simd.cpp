// Dense layers on the CPU. The weights may be far larger than any cache, so each pass goes through
// them once, a small block at a time, and prefetches the next block behind the arithmetic. Memory
// bounds a few rows, and arithmetic bounds many.
#include "kernels/dense/dense.h"
#include "kernels/matmul/packing.h"
#include "kernels/matmul/pass.h"

namespace paraph::matmul {
namespace {

// The weights are the left factor, read in place, so the product is y transposed. A thread takes a
// slice of the inputs and a group of outputs; the slices' sums are then added in order.
class Forward : public Pass {
 public:
  static bool supports(const DenseForward& dense, const Multiplier& multiplier) {
    return dense.shape.inputs % multiplier.values_per_word() == 0;
  }

  Forward(const DenseForward& dense, const Multiplier& multiplier)
      : Pass(multiplier),
        y_(dense.y),
        x_{dense.dtype, dense.x, dense.shape.rows, dense.shape.inputs},
        weight_{dense.dtype, dense.weight, dense.shape.outputs, dense.shape.inputs},
        panels_(multiplier, x_.rows),
        chunk_words_(std::clamp(packed_words / panels_.padded_columns(), 64, 1024) / 16 * 16),
        chunk_inputs_(chunk_words_ * multiplier.values_per_word()),
        chunks_(ceil_div(x_.columns, chunk_inputs_)),
        slices_(std::clamp(chunks_ / 4, 1, threads_)),
        groups_(std::min(threads_ / slices_, ceil_div(weight_.rows, block_outputs))),
        packed_x_(reserve(chunk_words_ * panels_.padded_columns(), threads_)),
        widened_(reserve(left_factor_words(multiplier, weight_block(0, 0)), threads_)),
        sums_(reserve(int64_t{weight_.rows} * panels_.padded_columns(), slices_)) {}

  void run(const Context& context) const {
#pragma omp parallel for
    for (int task = 0; task < slices_ * groups_; ++task) {
      const Share chunks(chunks_, slices_, task / groups_);
      const Share blocks(ceil_div(weight_.rows, block_outputs), groups_, task % groups_);
      float* sums = as<float>(sums_.in(context, task / groups_));
      for (int chunk = chunks.begin; chunk < chunks.end; ++chunk) {
        multiply_chunk(context, chunk, blocks, sums, chunk > chunks.begin);
      }
    }
    (x_.dtype == DType::bf16 ? add_slices(context, as<bf16>(y_))
                             : add_slices(context, as<float>(y_)));
  }

 private:
  static constexpr int packed_words = 64 << 10;  // of x, to stay in L2
  static constexpr int block_outputs = 24;

  Matrix weight_block(int chunk, int block) const {
    return weight_.some_columns(chunk * chunk_inputs_, chunk_inputs_)
        .some_rows(block * block_outputs, block_outputs);
  }

  void multiply_chunk(const Context& context, int chunk, Share blocks, float* sums,
                      bool accumulate) const {
    const Matrix x = x_.some_columns(chunk * chunk_inputs_, chunk_inputs_);
    Word* packed = packed_x_.of_this_thread(context);
    for (int panel = 0; panel < panels_.count; ++panel) {
      pack_transposed(multiplier_, x.some_rows(panels_.first(panel), panels_.width),
                      packed + panels_.first(panel) * chunk_words_, panels_.width);
    }
    const int64_t sums_stride = panels_.padded_columns();
    const int upcoming_rows = ceil_div(block_outputs, panels_.count);
    for (int block = blocks.begin; block < blocks.end; ++block) {
      const Matrix weight =
          as_left_factor(multiplier_, weight_block(chunk, block), widened_.of_this_thread(context));
      const Matrix upcoming = block + 1 < blocks.end ? weight_block(chunk, block + 1)
                                                     : weight_block(chunk + 1, blocks.begin);
      for (int panel = 0; panel < panels_.count; ++panel) {
        multiplier_.multiply(
            {.rows = weight.rows,
             .columns = round_up(panels_.columns_in(panel), multiplier_.lanes),
             .left = weight.values,
             .left_rows = {weight.stride * weight.value_bytes()},
             .right = packed + panels_.first(panel) * chunk_words_,
             .inner = {multiplier_.words_for(x.columns), word_bytes, panels_.step_bytes()},
             .result = {.values = sums + block * block_outputs * sums_stride + panels_.first(panel),
                        .rows = {sums_stride * word_bytes},
                        .accumulate = accumulate},
             .upcoming = upcoming.some_rows(panel * upcoming_rows, upcoming_rows)});
      }
    }
  }

  template <class T>
  void add_slices(const Context& context, T* y) const {
    const int outputs = weight_.rows;
    const int64_t stride = panels_.padded_columns();
#pragma omp parallel for
    for (int first = 0; first < outputs; first += 16) {
      const int end = std::min(first + 16, outputs);
      float* total = as<float>(sums_.in(context));
      for (int slice = 1; slice < slices_; ++slice) {
        const float* sums = as<float>(sums_.in(context, slice));
        for (int output = first; output < end; ++output) {
          for (int row = 0; row < x_.rows; ++row) {
            total[output * stride + row] += sums[output * stride + row];
          }
        }
      }
      for (int64_t row = 0; row < x_.rows; ++row) {
        for (int output = first; output < end; ++output) {
          y[row * outputs + output] = T(total[output * stride + row]);
        }
      }
    }
  }

  void* y_;
  Matrix x_;
  Matrix weight_;
  Panels panels_;
  int chunk_words_;
  int chunk_inputs_;
  int chunks_;
  int slices_;
  int groups_;
  ScratchArray packed_x_;
  ScratchArray widened_;
  ScratchArray sums_;
};

// Both gradients are dy times a matrix as wide as the inputs. A thread takes a strip of that
// matrix, packs it, and fills the same strip of the result.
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
#pragma omp parallel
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
      : Pass(multiplier),
        dy_(dy),
        transposes_dy_(transposes_dy),
        right_(right),
        result_dtype_(result_dtype),
        result_(result),
        rows_(transposes_dy ? dy.columns : dy.rows),
        blocks_(ceil_div(rows_, block_rows)),
        depth_(multiplier.words_for(right.rows)),
        panels_(multiplier, right.columns),
        strip_panels_(std::max(
            1, std::min(packed_words / (depth_ * panels_.width), panels_.count / (8 * threads_)))),
        packed_dy_(reserve(transposes_dy ? int64_t{blocks_} * depth_ * block_rows
                                         : left_factor_words(multiplier, dy))),
        packed_strip_(reserve(int64_t{depth_} * panels_.width * strip_panels_, threads_)) {}

  void multiply_strip(const Context& context, const Matrix& dy, int strip) const {
    const int first_panel = strip * strip_panels_;
    const int panels = std::min(strip_panels_, panels_.count - first_panel);
    const int64_t panel_words = int64_t{depth_} * panels_.width;
    Word* packed = packed_strip_.of_this_thread(context);
    for (int panel = 0; panel < panels; ++panel) {
      pack_rows(multiplier_, right_.some_columns(panels_.first(first_panel + panel), panels_.width),
                packed + panel * panel_words, panels_.width);
    }
    const Matrix upcoming =
        right_.some_columns(panels_.first(first_panel + panels), panels * panels_.width);
    const int upcoming_rows = ceil_div(upcoming.rows, blocks_ * panels);
    const int64_t value_bytes = size_of(result_dtype_);
    for (int block = 0; block < blocks_; ++block) {
      const int64_t row = block * block_rows;
      for (int panel = 0; panel < panels; ++panel) {
        const int64_t first_value = row * right_.columns + panels_.first(first_panel + panel);
        multiplier_.multiply(
            {.rows = std::min<int>(block_rows, rows_ - row),
             .columns = panels_.columns_in(first_panel + panel),
             .left =
                 transposes_dy_ ? as<std::byte>(packed_dy_.in(context) + row * depth_) : dy.at(row),
             .left_rows = {transposes_dy_ ? word_bytes : dy.stride * dy.value_bytes()},
             .right = packed + panel * panel_words,
             .inner = {depth_, (transposes_dy_ ? block_rows : 1) * word_bytes,
                       panels_.step_bytes()},
             .result = {.dtype = result_dtype_,
                        .values = as<std::byte>(result_) + first_value * value_bytes,
                        .rows = {right_.columns * value_bytes}},
             .upcoming =
                 upcoming.some_rows((block * panels + panel) * upcoming_rows, upcoming_rows)});
      }
    }
  }

  Matrix dy_;
  bool transposes_dy_;
  Matrix right_;
  DType result_dtype_;
  void* result_;
  int rows_;
  int blocks_;
  int depth_;
  Panels panels_;
  int strip_panels_;
  ScratchArray packed_dy_;
  ScratchArray packed_strip_;
};

const Registration registrations[]{register_pass<Forward, DenseForward>(),
                                   register_pass<Backward, DenseBackwardData>(),
                                   register_pass<Backward, DenseBackwardWeights>()};

}  // namespace
}  // namespace paraph::matmul
