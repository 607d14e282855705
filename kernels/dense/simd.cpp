// Dense layers on the CPU. The weights may be far larger than any cache, so each pass goes through
// them once, a small block at a time, and prefetches the next block behind the arithmetic. Memory
// bounds a few rows, and arithmetic bounds many.
#include <numeric>

#include "kernels/dense/dense.h"
#include "kernels/matmul/packing.h"
#include "kernels/matmul/pass.h"
#include "kernels/matmul/prefetcher.h"

namespace paraph::matmul {
namespace {

// A sum as turns of a few steps each, which gives the prefetchers their pace.
struct Turns {
  Loop middle;
  Loop inner;

  explicit Turns(const Loop& sum) : inner(sum) {
    const int steps = std::gcd(sum.count, 32);
    if (steps < 8) return;
    inner.count = steps;
    middle = {sum.count / steps, sum.left * steps, sum.right * steps};
  }
};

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
    const int words = multiplier_.words_for(x.columns);
    const Turns turns({words, word_bytes, panels_.step_bytes()});
    for (int block = blocks.begin; block < blocks.end; ++block) {
      const Matrix weight =
          as_left_factor(multiplier_, weight_block(chunk, block), widened_.of_this_thread(context));
      Prefetcher upcoming[]{{block + 1 < blocks.end ? weight_block(chunk, block + 1)
                                                    : weight_block(chunk + 1, blocks.begin),
                             weight.rows * words * panels_.count}};
      for (int panel = 0; panel < panels_.count; ++panel) {
        multiplier_.multiply(
            {.rows = weight.rows,
             .columns = round_up(panels_.columns_in(panel), multiplier_.lanes),
             .left = weight.values,
             .left_rows = {weight.stride * weight.value_bytes()},
             .right = packed + panels_.first(panel) * chunk_words_,
             .middle = turns.middle,
             .inner = turns.inner,
             .result = {.values = sums + block * block_outputs * sums_stride + panels_.first(panel),
                        .rows = {sums_stride * word_bytes},
                        .accumulate = accumulate},
             .upcoming = upcoming});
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
        result_{result_dtype, result, transposes_dy ? dy.columns : dy.rows, right.columns},
        blocks_(ceil_div(result_.rows, block_rows)),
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

const Registration registrations[]{register_pass<Forward, DenseForward>(),
                                   register_pass<Backward, DenseBackwardData>(),
                                   register_pass<Backward, DenseBackwardWeights>()};

}  // namespace
}  // namespace paraph::matmul
