#pragma once

#include <new>
#include <string>

#include "apps/command.h"
#include "kernels/device/out_of_memory.h"

namespace paraph {

// With the size, if it is the program's own `operator new` that failed.
OutOfMemory out_of_host_memory(const std::bad_alloc& error);

// The error's message, and what to change among this command's flags.
std::string with_advice(const OutOfMemory& error, const CLI::App& command);

}  // namespace paraph
