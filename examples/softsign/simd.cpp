// A variant for the CPU: each thread takes a stretch of the values, a vector at a time.
#include "examples/softsign/softsign.h"

namespace paraph {
namespace {

template <class T>
void forward(const SoftsignForward& op, const Context& /*context*/) {
  const T* x = as<T>(op.x);
  T* y = as<T>(op.y);
#pragma omp parallel for simd
  for (int64_t at = 0; at < op.count; ++at) y[at] = T(softsign_of<float>(x[at]));
}

const Registration registration{Variant<SoftsignForward>{
    .name = "simd", .rung = Rung::simd, .run = by_dtype(forward<bf16>, forward<float>)}};

}  // namespace
}  // namespace paraph
