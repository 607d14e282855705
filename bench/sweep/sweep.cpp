#include "bench/sweep/sweep.h"

#include <fmt/format.h>

#include <algorithm>

#include "bench/launch_names.h"
#include "bench/sweep/outputs.h"
#include "kernels/check/error.h"
#include "models/training/workload.h"

namespace paraph {
namespace {

// Names launches by layer. Those of one kernel, cost and set of operands share the first one's.
class ShapeNames {
 public:
  const std::string& of(const PlannedLaunch& planned, std::string_view suffix) {
    const Launch& launch = planned.launch;
    std::string key = fmt::format("{} {} {}", launch.kernel, launch.cost.flops, launch.cost.bytes);
    for (const Access& operand : planned.operands) key += fmt::format(" {}", operand.bytes);
    std::string& name = names_[key];
    if (name.empty()) name = numbered_.next(planned.layer + std::string(suffix), launch.kernel);
    return name;
  }

 private:
  std::map<std::string, std::string> names_;
  LaunchNames numbered_;
};

// One launch of a step that has run as far as that.
class Trial {
 public:
  Trial(std::string_view model, const std::string& shape, const PlannedLaunch& planned,
        const Backend& backend, Journal& journal)
      : planned_(planned),
        device_(backend.device),
        precision_(backend.precision),
        journal_(journal) {
    for (const Launch& launch : planned.candidates) {
      entries_.push_back({model, shape, launch, entries_.empty()});
    }
  }

  void try_variants() {
    const Entry& reference = choose_reference();
    std::vector<const Entry*> open;
    for (const Entry& entry : entries_) {
      if (&entry != &reference && !is_plain(entry) && !journal_.has(entry)) open.push_back(&entry);
    }
    if (open.empty() && journal_.has(reference)) return;

    const Outputs outputs(device_, planned_);
    const Outputs::Values expected = run_reference(reference, outputs);
    for (const Entry* entry : open) {
      Finding finding{"abandoned"};
      if (journal_.may_run(*entry)) {
        finding.against = reference.launch.variant;
        outputs.restore();
        journal_.watch(*entry, [&] { check(entry->launch, outputs, expected, finding); });
      }
      journal_.add(*entry, finding);
    }
    outputs.restore();
  }

  // Later launches need its results, from the best variant that has not failed.
  void move_on() const {
    const Entry& entry = first_that([](const Entry& each) { return !each.launch.only_on_request; });
    journal_.watch(entry, [&] { run(entry.launch); });
  }

 private:
  static bool is_plain(const Entry& entry) { return entry.launch.rung == Rung::plain; }

  template <class Test>
  const Entry& first_that(Test test) const {
    for (const Entry& entry : entries_) {
      if (test(entry) && journal_.may_run(entry)) return entry;
    }
    throw std::runtime_error(
        fmt::format("{} {}: no variant is left", entries_[0].shape, planned_.launch.kernel));
  }

  // `plain` is slow on a whole batch. Where there are several tuned kernels, which share no inner
  // loop, the lowest rung stands in for it.
  const Entry& choose_reference() const {
    std::vector<const Entry*> tuned;
    for (const Entry& entry : entries_) {
      if (is_plain(entry) || entry.launch.only_on_request) continue;
      if (journal_.may_run(entry)) tuned.push_back(&entry);
    }
    const bool has_plain = journal_.may_run(*std::ranges::find_if(entries_, is_plain));
    return tuned.size() > (has_plain ? 1U : 0U) ? *tuned.back() : first_that(is_plain);
  }

  // Returns how long it took.
  double run(const Launch& launch) const {
    const Buffer workspace(device_, launch.workspace_bytes);
    device_.fill(workspace.data(), 0xff, launch.workspace_bytes);
    return device_.seconds([&] { launch.run({device_, workspace.data()}); });
  }

  ColdTime time(const Launch& launch) const {
    const Buffer workspace(device_, launch.workspace_bytes);
    return time_from_cold(launch, {device_, workspace.data()});
  }

  Outputs::Values run_reference(const Entry& reference, const Outputs& outputs) {
    constexpr double too_slow_to_repeat = 0.02;
    const bool is_new = !journal_.has(reference);
    Outputs::Values values;
    Finding finding{"reference"};
    journal_.watch(reference, [&] {
      const double seconds = run(reference.launch);
      values = outputs.read();
      const bool repeats = is_new && seconds < too_slow_to_repeat;
      finding.time = repeats ? time(reference.launch) : ColdTime{seconds, 0, 1};
    });
    if (is_new) journal_.add(reference, finding);
    return values;
  }

  void check(const Launch& launch, const Outputs& outputs, const Outputs::Values& expected,
             Finding& finding) const {
    run(launch);
    finding.error = outputs.error_between(outputs.read(), expected);
    finding.status = finding.error <= tolerance_of(precision_) ? "passed" : "wrong";
    finding.time = time(launch);
  }

  const PlannedLaunch& planned_;
  Device& device_;
  DType precision_;
  Journal& journal_;
  std::vector<Entry> entries_;  // the default first
};

}  // namespace

void sweep(const Network& network, int images, const Backend& backend, Journal& journal) {
  ShapeNames names;
  const auto walk = [&](bool inference, bool fuse, std::string_view suffix, std::string_view only) {
    Workload workload({network, images, inference}, {backend.device, backend.precision, {fuse}});
    workload.prepare();
    for (const PlannedLaunch& planned : workload.plan().launches()) {
      Trial trial(network.name, names.of(planned, suffix), planned, backend, journal);
      if (planned.launch.kernel.starts_with(only)) trial.try_variants();
      trial.move_on();
    }
  };
  walk(false, true, "", "");
  walk(true, true, " inference", "");
  // cuDNN needs a second launch for what is fused into a convolution, so the bare ones are the fair
  // comparison.
  walk(false, false, " unfused", "conv_");
}

}  // namespace paraph
