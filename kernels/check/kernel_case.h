// A case is one kernel on one shape. The same case serves as test, gradient check and benchmark.
#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/check/operands.h"
#include "kernels/device/random.h"
#include "kernels/variant.h"

namespace paraph {

struct CaseLabel {
  std::string text;
  // From a real network: its batch size is the caller's, and it is worth timing.
  bool is_network_shape = false;
};

struct KernelCase {
  std::string_view kernel;
  CaseLabel label;
  // Makes the operands, and returns every variant that can run on them.
  std::function<std::vector<Launch>(Operands&)> bind;
};

// Every case, ordered by kernel.
const std::vector<KernelCase>& kernel_cases();

// Stands in an op's cases.cpp. `add_cases` runs when the list is first asked for.
struct CaseRegistration {
  explicit CaseRegistration(void (*add_cases)());
};

void add_bound_case(KernelCase kernel_case);

// `make` takes Operands and returns the kernel's arguments.
template <class Make>
void add_case(const CaseLabel& label, Make make) {
  using Kernel = std::invoke_result_t<Make, Operands&>;
  add_bound_case({Kernel::name, label, [make](Operands& operands) {
                    return candidates(make(operands), operands.device().info());
                  }});
}

}  // namespace paraph
