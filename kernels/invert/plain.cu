// One thread a value.
#include "kernels/device/for_each.cuh"
#include "kernels/invert/invert.h"

namespace paraph {
namespace {

template <class T>
void invert(const Invert& op, const Context& context) {
  for_each_index(context, op.count, [=] PARAPH_HD(int64_t index) {
    as<T>(op.y)[index] = T(op.white - as<T>(op.x)[index]);
  });
}

const Registration registration{plain_variant(invert<bf16>, invert<float>, invert<double>)};

}  // namespace
}  // namespace paraph
