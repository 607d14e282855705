#pragma once

#include <driver_types.h>

#include <functional>

namespace paraph::emulator {

using Work = std::function<cudaError_t()>;

// Runs `work` now, or adds it to the graph that the stream is capturing.
cudaError_t enqueue(cudaStream_t stream, Work work);

// Fails, and spoils the capture, if one is under way.
cudaError_t reject_during_capture(const char* call);

}  // namespace paraph::emulator
