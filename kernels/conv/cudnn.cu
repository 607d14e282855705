// The yardstick: cuDNN, driven as PyTorch drives it with `cudnn.benchmark` and channels last. The
// first launch on a shape times every engine that cuDNN's heuristics offer, and keeps the fastest.
// Also as there, the convolution is bare: a bias and ReLU, or widening a bf16 weight gradient, is a
// second launch. f32 is true f32, with no engine that rounds to TF32.
#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <map>

#include "kernels/bias_relu/bias_relu.h"
#include "kernels/conv/conv.h"
#include "kernels/conv/cudnn_library.cuh"
#include "kernels/conv/relu_pass.h"
#include "kernels/device/for_each.cuh"

namespace paraph {
namespace {

using cudnn::check;
using cudnn::Descriptor;

constexpr size_t engine_workspace_bytes = size_t{256} << 20;
constexpr int most_engines = 64;

// What cuDNN calls a pass and its operands. Of x, w and y, one is the result.
struct Pass {
  cudnnBackendDescriptorType_t operation;
  Descriptor::Name x, w, y, convolution, alpha, beta;
};

#define PARAPH_PASS(operation, prefix, x, w, y)                                                    \
  Pass {                                                                                           \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##operation##_DESCRIPTOR, prefix##x, prefix##w, prefix##y, \
        prefix##CONV_DESC, prefix##ALPHA, prefix##BETA                                             \
  }
constexpr Pass forward_pass =
    PARAPH_PASS(FORWARD, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_, X, W, Y);
constexpr Pass data_pass =
    PARAPH_PASS(BACKWARD_DATA, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_, DX, W, DY);
constexpr Pass weights_pass =
    PARAPH_PASS(BACKWARD_FILTER, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_, X, DW, DY);
#undef PARAPH_PASS

struct Call {
  Pass pass;
  DType dtype;
  ConvShape shape;
  const void* x;
  const void* w;
  const void* y;
};

cudnnHandle_t handle_of(Device& device) {
  static std::map<Device*, cudnnHandle_t> handles;
  cudnnHandle_t& handle = handles[&device];
  if (handle == nullptr) check(PARAPH_CUDNN(cudnnCreate)(&handle));
  return handle;
}

Descriptor tensor(int64_t id, DType dtype, int images, int height, int width, int channels) {
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
           std::vector{dtype == DType::bf16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, std::vector<int64_t>{32})
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, {images, channels, height, width})
      .set(CUDNN_ATTR_TENSOR_STRIDES, {height * width * channels, 1, width * channels, channels})
      .finish();
}

Descriptor graph_of(const Call& call, cudnnHandle_t handle) {
  const ConvShape& shape = call.shape;
  const ConvWindow& window = shape.window;
  const Descriptor convolution =
      Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
          .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
               std::vector{CUDNN_DATA_FLOAT})
          .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
               std::vector{CUDNN_CROSS_CORRELATION})
          .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, std::vector<int64_t>{2})
          .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, {window.pad_y, window.pad_x})
          .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, {window.pad_y, window.pad_x})
          .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, {window.stride_y, window.stride_x})
          .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, {1, 1})
          .finish();
  const Pass& pass = call.pass;
  const Descriptor operation =
      Descriptor(pass.operation)
          .set(pass.x,
               tensor('x', call.dtype, shape.images, shape.height, shape.width, shape.channels))
          .set(pass.w,
               tensor('w', call.dtype, shape.filters, window.height, window.width, shape.channels))
          .set(pass.y, tensor('y', call.dtype, shape.images, shape.out_height(), shape.out_width(),
                              shape.filters))
          .set(pass.convolution, convolution)
          .set(pass.alpha, CUDNN_TYPE_FLOAT, std::vector{1.0F})
          .set(pass.beta, CUDNN_TYPE_FLOAT, std::vector{0.0F})
          .finish();
  return Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, std::vector{handle})
      .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)
      .finish();
}

// Whether an engine keeps the precision that our own kernels do.
bool is_exact_enough(const Descriptor& config, DType dtype) {
  const Descriptor engine =
      config.get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  const auto notes =
      engine.get(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                 std::vector<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT));
  return std::none_of(notes.begin(), notes.end(), [=](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && dtype == DType::f32);
  });
}

std::vector<Descriptor> plans_for(const Call& call, cudnnHandle_t handle) {
  const Descriptor graph = graph_of(call, handle);
  std::vector<Descriptor> plans;
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    const Descriptor heuristics =
        Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
            .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
            .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, std::vector{mode})
            .finish();
    for (const Descriptor& config : heuristics.get(
             CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most_engines)) {
      if (!is_exact_enough(config, call.dtype)) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, std::vector{handle})
          .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config);
      if (plan.try_to_finish() != CUDNN_STATUS_SUCCESS) continue;
      const size_t bytes = plan.get(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                                    std::vector<int64_t>(1))
                               .at(0);
      if (bytes <= engine_workspace_bytes) plans.push_back(plan);
    }
    if (!plans.empty()) return plans;
  }
  throw std::runtime_error("cuDNN has no engine for this convolution");
}

void execute(const Descriptor& plan, const Call& call, const Context& context,
             cudaStream_t stream) {
  const Descriptor operands = Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                                  .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {'x', 'w', 'y'})
                                  .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                                       std::vector{call.x, call.w, call.y})
                                  .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
                                       std::vector{context.workspace})
                                  .finish();
  cudnnHandle_t handle = handle_of(context.device);
  check(PARAPH_CUDNN(cudnnSetStream)(handle, stream));
  check(PARAPH_CUDNN(cudnnBackendExecute)(handle, plan.raw(), operands.raw()));
}

// The workspace holds the engine's own and then three spares, each large enough for any operand.
size_t spare_bytes(const ConvShape& shape, DType dtype) {
  const int64_t count = std::max({shape.in_count(), shape.out_count(), shape.weight_count()});
  return round_up<size_t>(count * size_of(dtype), 256);
}

std::byte* spare(const Context& context) {
  return as<std::byte>(context.workspace) + engine_workspace_bytes;
}

// A first launch may be one that is being recorded, so engines are tried on the spares, on a
// stream that is outside any capture.
class Trials {
 public:
  Trials() {
    check_cuda(cudaThreadExchangeStreamCaptureMode(&mode_));
    check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    check_cuda(cudaEventCreate(&start_));
    check_cuda(cudaEventCreate(&stop_));
  }
  Trials(const Trials&) = delete;
  ~Trials() {
    cudaEventDestroy(stop_);
    cudaEventDestroy(start_);
    cudaStreamDestroy(stream_);
    cudaThreadExchangeStreamCaptureMode(&mode_);
  }

  Descriptor fastest_plan(const Call& call, const Context& context) const {
    const size_t bytes = spare_bytes(call.shape, call.dtype);
    std::byte* first = spare(context);
    const Call trial{call.pass, call.dtype, call.shape, first, first + bytes, first + 2 * bytes};
    check_cuda(cudaMemsetAsync(first, 0x3c, 3 * bytes, stream_));
    std::multimap<float, Descriptor> by_time;
    for (const Descriptor& plan : plans_for(call, handle_of(context.device))) {
      for (int round = 0; round < 4; ++round) by_time.emplace(time(plan, trial, context), plan);
    }
    return by_time.begin()->second;
  }

 private:
  // As the benchmarks do: from a cold cache, behind a fill that hides the host's share.
  float time(const Descriptor& plan, const Call& call, const Context& context) const {
    check_cuda(cudaMemsetAsync(context.workspace, 0, engine_workspace_bytes, stream_));
    check_cuda(cudaEventRecord(start_, stream_));
    execute(plan, call, context, stream_);
    check_cuda(cudaEventRecord(stop_, stream_));
    check_cuda(cudaEventSynchronize(stop_));
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return milliseconds;
  }

  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
  cudaStream_t stream_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

void run(const Call& call, const Context& context) {
  using ShapeKey = std::array<int, sizeof(ConvShape) / sizeof(int)>;
  // Never destroyed: by then cuDNN may have shut down.
  static auto& chosen = *new std::map<std::tuple<Device*, int, DType, ShapeKey>, Descriptor>;
  const std::tuple key(&context.device, static_cast<int>(call.pass.operation), call.dtype,
                       std::bit_cast<ShapeKey>(call.shape));
  auto* stream = static_cast<cudaStream_t>(context.device.stream());
  if (!chosen.contains(key)) {
    cudaStreamCaptureStatus capture{};
    check_cuda(cudaStreamIsCapturing(stream, &capture));
    // Launches still queued may be using the workspace.
    if (capture == cudaStreamCaptureStatusNone) context.device.synchronize();
    chosen.emplace(key, Trials().fastest_plan(call, context));
  }
  execute(chosen.at(key), call, context, stream);
}

void forward(const ConvForward& conv, const Context& context) {
  const bool is_bare = conv.bias == nullptr && !conv.relu;
  run({forward_pass, conv.dtype, conv.shape, conv.x, conv.weight,
       is_bare ? conv.y : spare(context)},
      context);
  if (is_bare) return;
  const BiasReluForward epilogue{
      .dtype = conv.dtype,
      .shape = {static_cast<int>(conv.shape.out_pixels()), conv.shape.filters},
      .relu = conv.relu,
      .x = spare(context),
      .bias = conv.bias,
      .y = conv.y};
  candidates(epilogue, context.device.info()).front().run(context);
}

void backward_data(const ConvBackwardData& conv, const Context& context) {
  const bool is_bare = conv.x == nullptr;
  run({data_pass, conv.dtype, conv.shape, is_bare ? conv.dx : spare(context), conv.weight, conv.dy},
      context);
  // Its sums take the engine's workspace, which is free by then.
  if (!is_bare) relu_pass(conv, spare(context), context.device.info()).run(context);
}

void backward_weights(const ConvBackwardWeights& conv, const Context& context) {
  const bool is_wide = conv.dtype == DType::f32;
  run({weights_pass, conv.dtype, conv.shape, conv.x, is_wide ? conv.dweight : spare(context),
       conv.dy},
      context);
  if (is_wide) return;
  const bf16* from = as<bf16>(spare(context));
  float* to = as<float>(conv.dweight);
  for_each_index(context, conv.shape.weight_count(),
                 [=] PARAPH_HD(int64_t index) { to[index] = from[index]; });
}

// On the `tiled` rung because it runs on every card.
template <class Kernel>
Variant<Kernel> cudnn_variant(KernelFunction<Kernel> run) {
  return {.name = "cudnn",
          .rung = Rung::tiled,
          .only_on_request = true,
          .supports =
              [](const Kernel& conv, const DeviceInfo& device) {
                return (conv.dtype == DType::f32 || device.has_fast_bf16) && cudnn::can_be_loaded();
              },
          .workspace_bytes =
              [](const Kernel& conv, const DeviceInfo&) {
                return engine_workspace_bytes + 3 * spare_bytes(conv.shape, conv.dtype);
              },
          .run = run};
}

const Registration registration{cudnn_variant(forward), cudnn_variant(backward_data),
                                cudnn_variant(backward_weights)};

}  // namespace
}  // namespace paraph
