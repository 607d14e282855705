// Both links of checking, over every case.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/check/error.h"
#include "kernels/device/device.h"

namespace paraph {

// `layers` are names of layers or kernels, or their first words; none means all. An unknown one is
// an InputError. `progress` is told how many cases are done.
std::vector<Check> run_checks(Device& device, const std::vector<std::string>& layers,
                              const std::function<void(int done, int total)>& progress);

// Every variant on the small shapes alone: a second or so.
std::vector<Check> run_self_test(Device& device);

// One check for each layer, variant and precision.
std::vector<Check> worst_of_each_variant(const std::vector<Check>& checks);

}  // namespace paraph
