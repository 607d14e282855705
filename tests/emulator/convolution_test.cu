// What comparing results cannot show of the CUDA convolutions: which one runs, and its banks.
#include <gtest/gtest.h>

#include <algorithm>

#include "kernels/check/compare.h"
#include "kernels/check/given_shapes.h"
#include "tools/emulator/ptx.h"

namespace paraph {
namespace {

// The forward pass and both gradients of the cases whose label starts so.
std::vector<KernelCase> conv_cases(std::string_view label) {
  std::vector<KernelCase> found;
  for (const KernelCase& kernel_case : kernel_cases()) {
    if (kernel_case.kernel.starts_with("conv_") && kernel_case.label.text.starts_with(label)) {
      found.push_back(kernel_case);
    }
  }
  EXPECT_GE(found.size(), 3U) << label;
  return found;
}

KernelCase masked_case() {
  for (const KernelCase& kernel_case : conv_cases("twin-cnn conv4")) {
    if (kernel_case.label.text.ends_with("through a ReLU")) return kernel_case;
  }
  throw std::logic_error("conv4 has no masked case");
}

// Otherwise a stricter limit would send them down a rung, and every result would still be right.
TEST(Convolution, TwinCnnTakesTheTopRungAtEveryBatchSize) {
  for (const char* layer : {"twin-cnn conv2", "twin-cnn conv3", "twin-cnn conv4"}) {
    for (const KernelCase& kernel_case : conv_cases(layer)) {
      for (const int images : {1, 7, 256, 4096}) {
        Operands shapes = Operands::without_memory(cuda_device(), DType::bf16, images);
        const int card = cuda_device().info().compute_capability;
        EXPECT_EQ(kernel_case.bind(shapes).at(0).variant, card == 90   ? "wgmma"
                                                          : card >= 80 ? "mma"
                                                                       : "tiled")
            << kernel_case.kernel << ' ' << layer << ", " << images << " images";
      }
    }
  }
}

// The default leaves the bare gradient in its workspace. The masked kernel keeps only sums there.
TEST(Convolution, TheMaskedWgmmaRunsOnlyOnRequest) {
  if (cuda_device().info().compute_capability != 90) GTEST_SKIP() << "needs sm_90";
  Operands shapes = Operands::without_memory(cuda_device(), DType::bf16, 256);
  const std::vector<Launch> launches = masked_case().bind(shapes);
  const auto masked = std::ranges::find(launches, "wgmma_masked", &Launch::variant);
  ASSERT_NE(masked, launches.end());
  EXPECT_TRUE(masked->only_on_request);
  constexpr size_t gradient_bytes = size_t{256} * 19 * 27 * 128 * 2;
  EXPECT_GE(launches.front().workspace_bytes, gradient_bytes);
  EXPECT_LT(masked->workspace_bytes, gradient_bytes / 10);
}

// In turns lost for each 8x8 matrix that one variant loads.
double conflicts_of(const KernelCase& kernel_case, std::string_view variant) {
  Operands operands(cuda_device(), DType::bf16, DType::bf16, 1);
  auto& counts = emulator::ldmatrix_bank_counts();
  counts = {};
  for (const Launch& launch : kernel_case.bind(operands)) {
    if (launch.variant != variant) continue;
    launch.run({cuda_device(), operands.workspace(launch.workspace_bytes)});
  }
  EXPECT_GT(counts.matrices, 0);
  return static_cast<double>(counts.conflicts) / static_cast<double>(counts.matrices);
}

// Between them these shapes take tiles of every width, with both swizzles.
TEST(Convolution, MmaReadsSharedMemoryWithoutBankConflicts) {
  if (cuda_device().info().compute_capability < 80) GTEST_SKIP() << "needs sm_80";
  for (const char* shape : {"5x17x19x32 to 24", "7x5x6x64 to 72", "2x7x9x96 to 40"}) {
    for (const KernelCase& kernel_case : conv_cases(shape)) {
      EXPECT_EQ(conflicts_of(kernel_case, "mma"), 0) << kernel_case.kernel << ' ' << shape;
    }
  }
}

// With padding that keeps the size, eight windows in a row start on eight pixels in a row. Most of
// these maps end within a matrix, and the last three have the lines of `signet` and `idn`.
TEST(Convolution, WgmmaHasNoBankConflictsWherePaddingKeepsTheSize) {
  if (cuda_device().info().compute_capability != 90) GTEST_SKIP() << "needs sm_90";
  const ConvWindow three = square_window(3, 1, 1);
  for (const ConvShape& shape : {ConvShape{3, 9, 11, 32, 24, three},
                                 {7, 9, 11, 32, 64, three},
                                 {5, 9, 11, 64, 136, three},
                                 {3, 1, 2, 32, 32, three},
                                 {5, 1, 47, 16, 16, {1, 3, 1, 1, 0, 1}},
                                 {1, 5, 26, 96, 72, square_window(5, 1, 2)},
                                 {1, 8, 12, 256, 72, three},
                                 {1, 3, 110, 32, 64, three}}) {
    add_given_cases("same size", shape);
  }
  for (const char* label : {"same size", "twin-cnn conv3", "twin-cnn conv4"}) {
    for (const KernelCase& kernel_case : conv_cases(label)) {
      EXPECT_EQ(conflicts_of(kernel_case, "wgmma"), 0) << kernel_case.kernel << ' ' << label;
    }
  }
  EXPECT_EQ(conflicts_of(masked_case(), "wgmma_masked"), 0);
}

// Other padding breaks the run at the end of each line, unless that is also the end of a matrix.
// conv2 has lines of 56 windows over its input, and of 54 over the gradient of its output.
TEST(Convolution, WgmmaHasBankConflictsOnlyWhereALineEndsWithinAMatrix) {
  if (cuda_device().info().compute_capability != 90) GTEST_SKIP() << "needs sm_90";
  for (const KernelCase& kernel_case : conv_cases("twin-cnn conv2")) {
    const double most = kernel_case.kernel == ConvBackwardData::name ? 6.0 / 54 : 0;
    EXPECT_LE(conflicts_of(kernel_case, "wgmma"), most) << kernel_case.kernel;
  }
  add_given_cases("lines of tssn", ConvShape{2, 14, 127, 32, 64, square_window(3)});
  for (const KernelCase& kernel_case : conv_cases("lines of tssn")) {
    EXPECT_LE(conflicts_of(kernel_case, "wgmma"), 7.0 / 125) << kernel_case.kernel;
  }
}

}  // namespace
}  // namespace paraph
