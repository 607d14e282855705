#pragma once

#include <cstddef>

namespace paraph {

// How much more memory this process may fill: the least that the machine, its container and
// `ulimit -v` allow. Linux grants more than that, and kills the process when it is used.
size_t available_host_bytes();

// Small sizes are not worth the look, and pass.
bool fits_in_host_memory(size_t bytes);

}  // namespace paraph
