#include "kernels/check/kernel_case.h"

#include <algorithm>
#include <utility>

namespace paraph {
namespace {

std::vector<void (*)()>& pending() {
  static std::vector<void (*)()> registrations;
  return registrations;
}

std::vector<KernelCase>& cases() {
  static std::vector<KernelCase> all;
  return all;
}

}  // namespace

CaseRegistration::CaseRegistration(void (*add_cases)()) { pending().push_back(add_cases); }

void add_bound_case(KernelCase kernel_case) {
  const auto place = std::ranges::upper_bound(cases(), kernel_case.kernel, {}, &KernelCase::kernel);
  cases().insert(place, std::move(kernel_case));
}

const std::vector<KernelCase>& kernel_cases() {
  for (const auto add_cases : std::exchange(pending(), {})) add_cases();
  return cases();
}

}  // namespace paraph
