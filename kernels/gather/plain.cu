// One thread a value that is written.
#include "kernels/device/for_each.cuh"
#include "kernels/gather/gather.h"

namespace paraph {
namespace {

template <class T>
void forward(const GatherForward& op, const Context& context) {
  for_each_index(context, op.shape.out_count(), [=] PARAPH_HD(int64_t index) {
    const int64_t length = op.shape.row_length;
    const int32_t row = op.indices[index / length];
    as<T>(op.y)[index] =
        op.shape.has_row(row) ? as<T>(op.x)[row * length + index % length] : T(0.0F);
  });
}

template <class T>
void backward(const GatherBackward& op, const Context& context) {
  for_each_index(context, op.shape.in_count(), [=] PARAPH_HD(int64_t index) {
    const int64_t length = op.shape.row_length;
    Wide<T> sum = 0;
    for (int pick = 0; pick < op.shape.picks; ++pick) {
      if (op.indices[pick] == index / length) sum += as<T>(op.dy)[pick * length + index % length];
    }
    as<T>(op.dx)[index] = T(sum);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
