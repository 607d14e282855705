// Verifies one signature with a stored model. Usage: judge RUN REFERENCE QUERY
#include <fmt/core.h>
#include <paraph/models/evaluation/verify.h>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const paraph::Model model = paraph::load_model(argv[1]);
  const paraph::Backend backend{paraph::cpu_device(), paraph::DType::f32, {}};
  for (const auto& verdict : paraph::verify(model, {argv[2]}, {argv[3]}, backend).verdicts) {
    fmt::print("{:.3f} {}\n", verdict.distance, verdict.is_genuine ? "genuine" : "forged");
  }
}
