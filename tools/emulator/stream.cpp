// Streams, graphs and events.
#include "tools/emulator/stream.h"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "tools/emulator/fault.h"
#include "tools/emulator/graph.h"

using namespace paraph::emulator;

struct CUstream_st {};
struct CUgraphExec_st : CUgraph_st {};
struct CUevent_st {
  std::chrono::steady_clock::time_point time;
};

namespace paraph::emulator {
namespace {

struct Capture {
  cudaStream_t stream;
  CUgraph_st graph;
  std::vector<cudaGraphNode_t> last;  // what the next node will wait for
  const char* spoiled_by = nullptr;
};

thread_local std::optional<Capture> capture;

}  // namespace

cudaError_t enqueue(cudaStream_t stream, Work work) {
  if (!capture) return work();
  if (stream != capture->stream) return reject_during_capture("work on another stream");
  capture->last = {capture->graph.add(std::move(work), capture->last)};
  return cudaSuccess;
}

cudaError_t reject_during_capture(const char* call) {
  if (!capture) return cudaSuccess;
  capture->spoiled_by = call;
  return report(cudaErrorStreamCaptureUnsupported,
                fmt::format("{} is not permitted while a graph is captured", call));
}

}  // namespace paraph::emulator

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  // Kept reachable for the life of the process, like the device that owns it.
  static auto& streams = *new std::vector<std::unique_ptr<CUstream_st>>;
  *stream = streams.emplace_back(std::make_unique<CUstream_st>()).get();
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t) {
  return reject_during_capture("cudaStreamSynchronize");
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  if (capture) return report(cudaErrorIllegalState, "a graph is already being captured");
  capture = Capture{stream};
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  if (!capture || capture->stream != stream) {
    return report(cudaErrorIllegalState, "the stream is not capturing");
  }
  const char* spoiled_by =
      capture->graph.ends_in(capture->last) ? capture->spoiled_by : "a branch that was not joined";
  *graph = spoiled_by != nullptr ? nullptr : new CUgraph_st(std::move(capture->graph));
  capture.reset();
  if (spoiled_by == nullptr) return cudaSuccess;
  return report(cudaErrorStreamCaptureInvalidated,
                fmt::format("the capture failed because of {}", spoiled_by));
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long*, cudaGraph_t*,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData**, size_t* count) {
  *status = cudaStreamCaptureStatusNone;
  if (!capture || capture->stream != stream) return cudaSuccess;
  *status = cudaStreamCaptureStatusActive;
  *dependencies = capture->last.data();
  *count = capture->last.size();
  return cudaSuccess;
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* dependencies,
                                                const cudaGraphEdgeData*, size_t count,
                                                unsigned flags) {
  if (!capture || capture->stream != stream) {
    return report(cudaErrorIllegalState, "the stream is not capturing");
  }
  if (flags != cudaStreamSetCaptureDependencies) {
    return report(cudaErrorInvalidValue, "the emulator only replaces a capture's dependencies");
  }
  capture->last.assign(dependencies, dependencies + count);
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t) {
  if (const cudaError_t status = reject_during_capture("cudaGraphLaunch")) return status;
  return executable->run();
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

// An event that is recorded during a capture only orders work, and never gets a time.
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  if (!capture) event->time = std::chrono::steady_clock::now();
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t) {
  return reject_during_capture("cudaEventSynchronize");
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  *milliseconds = std::chrono::duration<float, std::milli>(stop->time - start->time).count();
  return cudaSuccess;
}
