// The one list of variants that the planner, the checks and the benchmarks all read.
//
// A kernel is a struct of shapes and pointers with a `name`, a `dtype` and a `cost()`. Its variants
// add themselves through a Registration in their own file. A pointer holds values of that dtype
// unless it is marked "wide" (see Wide), is aligned to 256 bytes, and spans under 2^31 values. One
// that defaults to null is optional. Outputs are overwritten whole, and overlap an input only where
// they say so.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/device/context.h"
#include "kernels/device/dtype.h"

namespace paraph {

// In rising order of preference.
enum class Rung { plain, simd, tiled, mma, wgmma };

// The arithmetic that a kernel must do and the fewest bytes that it must move.
struct Cost {
  double flops = 0;
  double bytes = 0;
};

constexpr double bytes_of(int64_t count, DType dtype) {
  return static_cast<double>(count * size_of(dtype));
}

template <class Kernel>
struct Variant {
  std::string_view name;
  Rung rung;
  // Orders the variants of one rung: the highest that supports a launch takes it.
  int preference = 0;
  // Never a default: a yardstick, or a kernel not yet proven on hardware.
  bool only_on_request = false;
  // Limits beyond the rung's own (its device, and no f64 above `plain`). Empty: none.
  std::function<bool(const Kernel&, const DeviceInfo&)> supports;
  std::function<size_t(const Kernel&, const DeviceInfo&)> workspace_bytes;
  std::function<void(const Kernel&, const Context&)> run;
};

// One variant of a kernel, bound to its arguments.
struct Launch {
  std::string_view kernel;
  std::string_view variant;
  Rung rung;
  int preference = 0;
  bool only_on_request = false;
  size_t workspace_bytes = 0;
  Cost cost;
  std::function<void(const Context&)> run;
};

// Variant names by kernel name.
std::map<std::string_view, std::set<std::string_view>>& variant_names();

template <class Kernel>
std::vector<Variant<Kernel>>& variants_of() {
  static std::vector<Variant<Kernel>> variants;
  return variants;
}

struct Registration {
  template <class... Kernels>
  explicit Registration(const Variant<Kernels>&... variants) {
    (variants_of<Kernels>().push_back(variants), ...);
    (variant_names()[Kernels::name].insert(variants.name), ...);
  }
};

template <class Kernel>
using KernelFunction = void (*)(const Kernel&, const Context&);

// A `run` that picks among the instances of a function template by the kernel's dtype.
template <class Kernel>
auto by_dtype(KernelFunction<Kernel> for_bf16, KernelFunction<Kernel> for_f32,
              KernelFunction<Kernel> for_f64 = nullptr) {
  return [=](const Kernel& kernel, const Context& context) {
    const DType dtype = kernel.dtype;
    (dtype == DType::bf16 ? for_bf16 : dtype == DType::f32 ? for_f32 : for_f64)(kernel, context);
  };
}

template <class Kernel>
Variant<Kernel> plain_variant(KernelFunction<Kernel> for_bf16, KernelFunction<Kernel> for_f32,
                              KernelFunction<Kernel> for_f64) {
  return {.name = "plain", .rung = Rung::plain, .run = by_dtype(for_bf16, for_f32, for_f64)};
}

bool rung_runs_on(Rung rung, DType dtype, const DeviceInfo& device);
void sort_best_first(std::vector<Launch>& launches);

// Every variant that can run these arguments on this device, best first.
template <class Kernel>
std::vector<Launch> candidates(const Kernel& kernel, const DeviceInfo& device) {
  std::vector<Launch> launches;
  for (const Variant<Kernel>& variant : variants_of<Kernel>()) {
    if (!rung_runs_on(variant.rung, kernel.dtype, device)) continue;
    if (variant.supports && !variant.supports(kernel, device)) continue;
    launches.push_back(
        {Kernel::name, variant.name, variant.rung, variant.preference, variant.only_on_request,
         variant.workspace_bytes ? variant.workspace_bytes(kernel, device) : 0, kernel.cost(),
         [kernel, &variant](const Context& context) { variant.run(kernel, context); }});
  }
  sort_best_first(launches);
  return launches;
}

// Which variants to take in place of the defaults.
class VariantChoice {
 public:
  // `op` is a kernel ("conv_forward"), the start of several ("conv"), or "all". A launch that the
  // variant cannot run keeps its default. Throws InputError for a name that does not exist.
  void request(std::string_view op, std::string_view variant);

  const Launch& choose(const std::vector<Launch>& candidates) const;

  // "conv_forward=cudnn dropout=plain"
  std::string text() const;

 private:
  std::map<std::string_view, std::string> requested_;
};

}  // namespace paraph
