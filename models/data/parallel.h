#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "models/data/progress.h"

namespace paraph {

// Calls work(0) to work(count - 1) on all threads. Of several that throw, the error of the first
// is passed on, whichever thread meets one first.
void for_each_in_parallel(int64_t count, std::string_view task, const Progress& progress,
                          const std::function<void(int64_t)>& work);

}  // namespace paraph
