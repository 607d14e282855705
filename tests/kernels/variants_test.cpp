// Every variant of every kernel against `plain` in f64. Tests are named
// KERNEL.DEVICE_PRECISION_SET, such as conv_forward.cuda_bf16_odd. PARAPH_TEST_IMAGES sets the
// batch of the networks' shapes.
#include <fmt/core.h>

#include <cstdlib>

#include "kernels/check/compare.h"
#include "kernels/device/simd_target.h"
#include "tests/devices.h"

namespace paraph {
namespace {

struct Selection {
  std::string kernel;
  std::string device;
  DType precision;
  bool network_shapes;

  bool takes(const KernelCase& kernel_case) const {
    return kernel_case.kernel == kernel && kernel_case.label.is_network_shape == network_shapes;
  }
};

class VariantsMatchPlain : public testing::Test {
 public:
  explicit VariantsMatchPlain(Selection selection) : selection_(std::move(selection)) {}

  // The CPU's odd shapes run under every instruction set that it has. One thread takes all the
  // work, and three share it unevenly.
  void TestBody() override {
    if (selection_.device != "cpu" || selection_.network_shapes) return check_cases();
    for (int set = 0; set <= static_cast<int>(usual_set_); ++set) {
      set_instruction_set(static_cast<InstructionSet>(set));
      for (const int threads : {1, 3}) {
        set_cpu_threads(threads);
        SCOPED_TRACE(fmt::format("{} on {} threads", name_of(instruction_set()), threads));
        check_cases();
      }
    }
  }

  void TearDown() override {
    set_instruction_set(usual_set_);
    set_cpu_threads(usual_threads_);
  }

 private:
  void check_cases() const {
    const char* asked = std::getenv("PARAPH_TEST_IMAGES");
    const int images = asked != nullptr ? std::stoi(asked) : 2;
    for (const KernelCase& kernel_case : kernel_cases()) {
      if (!selection_.takes(kernel_case)) continue;
      SCOPED_TRACE(kernel_case.label.text);
      const std::vector<Check> checks = check_variants(kernel_case, device_named(selection_.device),
                                                       selection_.precision, images);
      EXPECT_FALSE(checks.empty());
      for (const Check& check : checks) {
        EXPECT_TRUE(check.passed())
            << check.variant << " is off by " << check.error << " in " << check.worst;
      }
    }
  }

  Selection selection_;
  InstructionSet usual_set_ = instruction_set();
  int usual_threads_ = cpu_threads();
};

void register_test(const Selection& selection) {
  const auto taken = [&](const KernelCase& kernel_case) { return selection.takes(kernel_case); };
  if (std::ranges::none_of(kernel_cases(), taken)) return;
  const std::string name = fmt::format("{}_{}_{}", selection.device, name_of(selection.precision),
                                       selection.network_shapes ? "network" : "odd");
  testing::RegisterTest(selection.kernel.c_str(), name.c_str(), nullptr, nullptr, __FILE__,
                        __LINE__, [=] { return new VariantsMatchPlain(selection); });
}

TEST(Cases, EveryKernelHasOne) {
  for (const auto& entry : variant_names()) {
    EXPECT_GT(std::ranges::count(kernel_cases(), entry.first, &KernelCase::kernel), 0)
        << entry.first;
  }
}

}  // namespace
}  // namespace paraph

int main(int argc, char** argv) {
  using namespace paraph;
  testing::InitGoogleTest(&argc, argv);
  for (const auto& entry : variant_names()) {
    for (const std::string& device : device_names()) {
      for (const DType precision : {DType::f32, DType::bf16}) {
        register_test({std::string(entry.first), device, precision, false});
        register_test({std::string(entry.first), device, precision, true});
      }
    }
  }
  return RUN_ALL_TESTS();
}
