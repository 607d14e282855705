#include "apps/backend_flags.h"

#include <fmt/core.h>

#include <charconv>
#include <sstream>

#include "apps/terminal.h"
#include "kernels/errors.h"

namespace paraph {
namespace {

constexpr size_t few_files = 200;

int64_t threads_asked = 0;

Device& named_device(const std::string& name) {
  if (name == "cpu") return cpu_device();
  if (name == "cuda") return cuda_device();
  constexpr std::string_view numbered = "cuda:";
  if (name.starts_with(numbered)) {
    int index = 0;
    const char* end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data() + numbered.size(), end, index);
    if (error == std::errc{} && stop == end) return cuda_device(index);
  }
  throw InputError("expected auto, cpu, cuda or cuda:N");
}

// Throws the reason of the last one, if none can be used.
Device& first_usable_gpu() {
  for (int index = 0;; ++index) {
    try {
      return cuda_device(index);
    } catch (const InputError&) {
      if (index + 1 >= cuda_device_count()) throw;
    }
  }
}

void request_variant(const std::string& request, VariantChoice& variants) {
  try {
    const size_t equals = request.find('=');
    if (equals == std::string::npos) throw InputError("expected OP=NAME");
    variants.request(request.substr(0, equals), request.substr(equals + 1));
  } catch (const InputError& error) {
    throw InputError(fmt::format("--variant {}: {}", request, error.what()));
  }
}

}  // namespace

void add_threads_flag(CLI::App& app) {
  add_count(app, "--threads", threads_asked, "CPU threads (default: one a core)", 1, 1024);
  app.final_callback([] {
    if (threads_asked > 0) set_cpu_threads(static_cast<int>(threads_asked));
  });
}

DeviceFlags::DeviceFlags(CLI::App& app) {
  app.add_option("--device", device_, "auto, cpu, cuda or cuda:N")->capture_default_str();
  add_threads_flag(app);
}

Device& DeviceFlags::device(std::string* reason) const {
  try {
    if (!is_auto()) return named_device(device_);
    Device& gpu = first_usable_gpu();
    if (gpu.info().is_emulated) throw InputError("this build's GPU is emulated");
    return gpu;
  } catch (const InputError& error) {
    if (!is_auto()) throw InputError(fmt::format("--device {}: {}", device_, error.what()));
    if (reason != nullptr) *reason = error.what();
    return cpu_device();
  }
}

BackendFlags::BackendFlags(CLI::App& app) : device_(app) {
  app.add_option("--precision", precision_, "auto takes bf16 where the hardware has it")
      ->check(CLI::IsMember({"auto", "bf16", "f32"}))
      ->capture_default_str();
  app.add_option("--variant", variants_, "Use another kernel, such as conv=cudnn or all=plain")
      ->type_name("OP=NAME")
      ->allow_extra_args(false);
  app.add_flag("--no-fuse", no_fuse_, "Run every op as a kernel of its own");
  app.add_flag("--branches", in_branches_, "On a GPU, let independent launches run side by side");
}

Backend BackendFlags::backend(size_t files) const {
  PlanOptions plan{.fuse = !no_fuse_, .in_branches = in_branches_};
  for (const std::string& request : variants_) request_variant(request, plan.variants);
  Device& device = files < few_files && device_.is_auto() ? cpu_device() : device_.device();
  return {device, precision(fastest_precision(device)), plan};
}

Backend BackendFlags::backend_as(std::map<std::string, std::string> ran_on) const {
  const bool ran_on_cpu = ran_on["device"] == cpu_device().info().name;
  Backend same = backend(ran_on_cpu ? 0 : SIZE_MAX);
  if (same.device.info().name != ran_on["device"]) return same;
  same.precision = precision(ran_on["precision"] == "bf16" ? DType::bf16 : DType::f32);
  same.plan.fuse = same.plan.fuse && ran_on["fused"] != "false";
  std::istringstream requests(variants_.empty() ? ran_on["variants"] : "");
  for (std::string request; requests >> request;) request_variant(request, same.plan.variants);
  int threads = 0;
  std::istringstream(ran_on["threads"]) >> threads;
  if (threads_asked == 0 && threads > 0 && threads < cpu_threads()) set_cpu_threads(threads);
  return same;
}

void BackendFlags::note_choice(const Backend& backend, size_t files) const {
  if (device_.is_auto() && files >= few_files) print_note("ran " + describe(backend));
}

DType BackendFlags::precision(DType if_auto) const {
  return precision_ == "auto" ? if_auto : precision_ == "bf16" ? DType::bf16 : DType::f32;
}

std::string BackendFlags::describe(const Backend& backend) const {
  const DeviceInfo& info = backend.device.info();
  if (info.is_cuda) {
    return fmt::format("on {} in {}{}", info.name, name_of(backend.precision),
                       device_.is_auto() ? " (the first usable GPU)" : "");
  }
  std::string reason;
  if (device_.device(&reason).info().is_cuda) reason = "as before; --device cuda moves it";
  return fmt::format("on the CPU in {}, {} thread{}{}", name_of(backend.precision), cpu_threads(),
                     cpu_threads() == 1 ? "" : "s", reason.empty() ? "" : " (" + reason + ")");
}

}  // namespace paraph
