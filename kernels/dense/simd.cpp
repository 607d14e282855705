// A dense layer on the CPU. The weights may be far larger than any cache, so they are the left
// factor, read once and in place, and the product is y transposed. A thread takes a slice of the
// inputs and a group of outputs, and the slices' sums are added in order. Memory bounds a few rows,
// and arithmetic bounds many.
#include "kernels/dense/dense.h"
#include "kernels/matmul/packing.h"
#include "kernels/matmul/pass.h"
#include "kernels/matmul/prefetcher.h"

namespace paraph::matmul {
namespace {

class Forward : public Pass {
 public:
  static bool supports(const DenseForward& dense, const Multiplier& multiplier) {
    return dense.shape.inputs % multiplier.values_per_word() == 0;
  }

  Forward(const DenseForward& dense, const Multiplier& multiplier)
      : Pass(multiplier, dense.cost()),
        y_(dense.y),
        x_{dense.dtype, dense.x, dense.shape.rows, dense.shape.inputs},
        weight_{dense.dtype, dense.weight, dense.shape.outputs, dense.shape.inputs},
        panels_(multiplier, x_.rows),
        chunk_words_(std::clamp(packed_words / panels_.padded_columns(), 64, 1024) / 16 * 16),
        chunk_inputs_(chunk_words_ * multiplier.values_per_word()),
        chunks_(ceil_div(x_.columns, chunk_inputs_)),
        slices_(std::clamp(chunks_ / 4, 1, threads_)),
        groups_(std::min(threads_ / slices_, ceil_div(weight_.rows, block_outputs))),
        packed_x_(reserve_apart(chunk_words_ * panels_.padded_columns(), threads_)),
        widened_(reserve_apart(left_factor_words(multiplier, weight_block(0, 0)), threads_)),
        sums_(reserve_apart(int64_t{weight_.rows} * panels_.padded_columns(), slices_)) {}

  void run(const Context& context) const {
#pragma omp parallel for num_threads(threads_)
    for (int task = 0; task < slices_ * groups_; ++task) {
      const Part chunks(chunks_, slices_, task / groups_);
      const Part blocks(ceil_div(weight_.rows, block_outputs), groups_, task % groups_);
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

  void multiply_chunk(const Context& context, int chunk, Part blocks, float* sums,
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
#pragma omp parallel for num_threads(threads_)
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

const Registration registration = register_pass<Forward, DenseForward>();

}  // namespace
}  // namespace paraph::matmul
