#include "engine/profile/profile.h"

#include "apps/backend_flags.h"
#include "apps/json_output.h"
#include "apps/terminal.h"
#include "engine/profile/timing.h"
#include "models/run/result_file.h"
#include "models/training/workload.h"

namespace paraph {
namespace {

// The first few bytes tell an earlier trace from, say, a run.json.
void save(const std::string& path, std::string_view text) {
  constexpr size_t opening = 12;
  write_result(path, text.substr(0, opening), {text.substr(opening)});
}

std::string size_text(size_t bytes) { return quantity(static_cast<double>(bytes), "B"); }

json json_of(const StepCounts& counts) {
  return {{"launches", counts.launches},
          {"flops", counts.flops},
          {"activation_bytes", counts.activation_bytes},
          {"weight_bytes", counts.weight_bytes},
          {"arena_bytes", counts.arena_bytes},
          {"activation_arena_bytes", counts.activation_arena_bytes},
          {"least_h100_seconds", counts.h100_seconds}};
}

void print_counts(const StepCounts& fused, const StepCounts& unfused) {
  constexpr std::string_view format = "{:<36}{:>13}{:>13}{:>8}\n";
  fmt::print(format, "", "fused", "unfused", "ratio");
  const auto row = [&](std::string_view name, auto StepCounts::*field, std::string_view unit) {
    const auto text = [&](double value) {
      return unit.empty() ? fmt::format("{}", value) : quantity(value, unit);
    };
    const auto with = static_cast<double>(fused.*field);
    const auto without = static_cast<double>(unfused.*field);
    fmt::print(format, name, text(with), text(without), fmt::format("{:.2f}", with / without));
  };
  row("launches", &StepCounts::launches, "");
  row("arithmetic", &StepCounts::flops, "FLOP");
  row("bytes moved: activations", &StepCounts::activation_bytes, "B");
  row("bytes moved: weights and optimizer", &StepCounts::weight_bytes, "B");
  row("arena", &StepCounts::arena_bytes, "B");
  row("arena: activations", &StepCounts::activation_arena_bytes, "B");
  row("least time on an H100", &StepCounts::h100_seconds, "s");
  fmt::print("The least time gives each launch {} or {}, whichever takes longer.\n",
             quantity(h100_roofline.flops_per_second, "FLOP/s"),
             quantity(h100_roofline.bytes_per_second, "B/s"));
}

json json_of(const Profile& profile, const MemoryUse& memory, int images) {
  json kernels = json::array();
  for (const TimedLaunch& launch : profile.launches) {
    kernels.push_back({{"layer", launch.layer},
                       {"name", launch.kernel},
                       {"variant", launch.variant},
                       {"seconds", launch.seconds},
                       {"flops", launch.cost.flops},
                       {"bytes", launch.cost.bytes},
                       {"roofline_share", profile.roofline_share(launch)}});
  }
  return {{"images_per_second", images / profile.step_seconds},
          {"step_seconds", profile.step_seconds},
          {"kernel_seconds", profile.launch_seconds()},
          {"event_seconds", profile.event_seconds},
          {"roofline",
           {{"flops_per_second", profile.roofline.flops_per_second},
            {"bytes_per_second", profile.roofline.bytes_per_second}}},
          {"peak_bytes", memory.total()},
          {"memory",
           {{"arena", memory.arena},
            {"workspace", memory.workspace},
            {"weights", memory.weights},
            {"optimizer", memory.optimizer},
            {"samples", memory.samples}}},
          {"kernels", kernels}};
}

void print_profile(const Profile& profile, const MemoryUse& memory, int images) {
  fmt::print("\n{}\n", kernel_table(profile));
  fmt::print("Roofline     {} in a large product, {} through memory\n",
             quantity(profile.roofline.flops_per_second, "FLOP/s"),
             quantity(profile.roofline.bytes_per_second, "B/s"));
  fmt::print(
      "             A Winograd kernel, or one whose tensors stay in cache, can pass 100%.\n");
  if (profile.event_seconds > 0) {
    fmt::print("Events       add {} to a launch, which is left out of these times\n",
               quantity(profile.event_seconds, "s"));
  }
  fmt::print("Peak memory  {}: arena {}, workspace {}, weights {}, optimizer {}, samples {}\n",
             size_text(memory.total()), size_text(memory.arena), size_text(memory.workspace),
             size_text(memory.weights), size_text(memory.optimizer), size_text(memory.samples));
  fmt::print("Step         {} with no instrumentation: {:.1f} images a second\n",
             quantity(profile.step_seconds, "s"), images / profile.step_seconds);
}

class ProfileCommand {
 public:
  explicit ProfileCommand(CLI::App& app) : backend_(app) {
    app.description("Time each kernel of a network's step against the device's roofline");
    app.add_option("--model", model_, "The network")->type_name("NAME")->required();
    add_count(app, "--images", images_, "Images a step (default: the network's own)", 1, 1 << 16);
    app.add_option("--data", data_, "Take the images from this corpus, not at random")
        ->type_name("DATA");
    app.add_flag("--inference", inference_, "Encode only, and do not train");
    add_output_file(app, "--trace", trace_, ".json", "Write a trace for Perfetto");
    add_output_file(app, "--roofline", plot_, ".svg", "Draw the roofline");
    app.add_flag("--counts", counts_, "Count the fused and the unfused step, and run nothing")
        ->excludes("--trace", "--roofline", "--data", "--no-fuse", "--branches", "--variant",
                   "--device", "--precision");
    add_json_flag(app, as_json_);
    app.add_flag("--once", once_, "Run one step, launch by launch and untimed, for Nsight")
        ->excludes("--trace", "--roofline", "--counts", "--json");
  }

  Exit run() const {
    const Network& network = network_named(model_);
    counts_ ? count(network) : measure(network, backend_.backend());
    return Exit::done;
  }

 private:
  int images(int by_default) const { return images_ > 0 ? static_cast<int>(images_) : by_default; }

  std::string title(int images, const std::string& how) const {
    return fmt::format("{}, {} on {} images, {}", model_, inference_ ? "inference" : "training",
                       images, how);
  }

  void print(json object, int images, DType precision) const {
    object.update({{"model", model_},
                   {"inference", inference_},
                   {"images_per_step", images},
                   {"precision", name_of(precision)}});
    print_json(object);
  }

  void count(const Network& network) const {
    const WorkloadRequest request{network, images(network.profile_images), inference_};
    constexpr DType precision = DType::bf16;  // that of the H100's ceiling
    const StepCounts fused = count_step(request, precision, true);
    const StepCounts unfused = count_step(request, precision, false);
    if (as_json_) {
      print({{"measured", false}, {"fused", json_of(fused)}, {"unfused", json_of(unfused)}},
            request.images, precision);
      return;
    }
    fmt::print("{}: counted, not measured\n",
               title(request.images, fmt::format("in {}", name_of(precision))));
    print_counts(fused, unfused);
  }

  void measure(const Network& network, const Backend& backend) const {
    const DeviceInfo& device = backend.device.info();
    constexpr int images_when_emulated = 6;
    const int batch = images(device.is_emulated ? images_when_emulated : network.profile_images);
    const Corpus corpus = data_.empty()
                              ? Corpus{}
                              : load_corpus({data_}, network.defining_recipe().preprocessing,
                                            network.height, network.width, progress_display());
    Workload workload({network, batch, inference_, data_.empty() ? nullptr : &corpus}, backend);
    const std::string heading = title(batch, backend_.describe(backend)) +
                                (device.is_emulated ? ": emulated times, not a GPU's" : "");
    if (!as_json_) fmt::print("{}\n", heading);
    if (once_) {
      workload.prepare();
      run_in_ranges(workload.plan());
      return;
    }

    const Profile profile = profile_plan(
        workload.plan(), [&] { workload.prepare(); }, backend.precision);
    if (workload.has_diverged()) print_note("a gradient was not finite: the optimizer was skipped");
    if (!trace_.empty()) save(trace_, perfetto_trace(profile, heading));
    if (!plot_.empty()) save(plot_, roofline_plot(profile, heading));
    if (!as_json_) {
      print_profile(profile, workload.memory(), batch);
      return;
    }
    json object = json_of(profile, workload.memory(), batch);
    object.update(
        {{"device", device.name}, {"emulated", device.is_emulated}, {"fused", backend.plan.fuse}});
    print(object, batch, backend.precision);
  }

  BackendFlags backend_;
  std::string model_;
  int64_t images_ = 0;
  std::string data_;
  std::string trace_;
  std::string plot_;
  bool inference_ = false;
  bool counts_ = false;
  bool once_ = false;
  bool as_json_ = false;
};

}  // namespace

Action profile_command(CLI::App& app) { return action_of<ProfileCommand>(app); }

}  // namespace paraph
