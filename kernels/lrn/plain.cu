// The definition of LRN: each value works out for itself all the bases that it needs.
#include <cmath>

#include "kernels/lrn/lrn.h"
#include "kernels/max_pool/plain_steps.cuh"

namespace paraph {
namespace {

// The sum of `term(index)` over the channels around x[index].
template <class Real, class Lrn, class Term>
PARAPH_HD Real sum_around(const Lrn& op, int64_t index, Term term) {
  const auto channel = static_cast<int>(index % op.shape.channels);
  Real sum = 0;
  for (int step = -op.settings.size / 2; step <= op.settings.size / 2; ++step) {
    if (channel + step >= 0 && channel + step < op.shape.channels) sum += term(index + step);
  }
  return sum;
}

template <class T, class Lrn>
PARAPH_HD Wide<T> base_at(const Lrn& op, int64_t index) {
  const T* x = as<T>(op.x);
  const LrnSettings& settings = op.settings;
  return settings.formula<Wide<T>>().base(
      sum_around<Wide<T>>(op, index, [&](int64_t at) { return x[at] * x[at]; }));
}

template <class T>
void forward(const LrnForward& op, const Context& context) {
  for_each_index(context, op.shape.out_count(), [=] PARAPH_HD(int64_t index) {
    Wide<T> best = 0;
    int winner = 0;
    for (int tap = 0; tap < op.shape.window.taps(); ++tap) {
      const int64_t at = tap_index(op.shape, index, tap);
      const Wide<T> value =
          as<T>(op.x)[at] * std::pow(base_at<T>(op, at), Wide<T>(-op.settings.beta));
      if (tap == 0 || value > best) {
        best = value;
        winner = tap;
      }
    }
    store_winner<T>(op, index, best, winner);
  });
}

template <class T>
void backward(const LrnBackward& op, const Context& context) {
  store_gradients<T>(op, context, [=] PARAPH_HD(int64_t index) {
    using Real = Wide<T>;
    const T* x = as<T>(op.x);
    Real own_direct = 0;
    const Real pulls = sum_around<Real>(op, index, [&](int64_t at) {
      const Real gathered = winnings<T>(op, at);
      if (gathered == 0) return Real(0);
      const Real base = base_at<T>(op, at);
      const Real direct = gathered * std::pow(base, Real(-op.settings.beta));
      if (at == index) own_direct = direct;
      return LrnFormula<Real>::pull(direct, x[at], 1 / base);
    });
    return op.settings.formula<Real>().gradient(own_direct, x[index], pulls);
  });
}

const Registration registration{plain_variant(forward<bf16>, forward<float>, forward<double>),
                                plain_variant(backward<bf16>, backward<float>, backward<double>)};

}  // namespace
}  // namespace paraph
