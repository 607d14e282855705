#include "models/nets/names.h"

#include <fmt/format.h>

#include "kernels/errors.h"

namespace paraph {

void refuse_name(std::string_view what, std::string_view name,
                 const std::vector<std::string_view>& known) {
  throw InputError(fmt::format("no {} '{}'; there are: {}", what, name, fmt::join(known, ", ")));
}

}  // namespace paraph
