#include "models/training/request_record.h"

#include <fmt/core.h>
#include <xxhash.h>
#include "kernels/errors.h"
#include "models/training/study.h"

namespace paraph {
namespace {

std::string digest_of(const Corpus& corpus) {
  std::vector<uint64_t> words;
  for (const Sample& sample : corpus.samples) {
    words.insert(words.end(), {sample.hash, static_cast<uint64_t>(sample.writer), sample.forged});
  }
  return fmt::format("{:016x}", XXH3_64bits(words.data(), words.size() * sizeof(uint64_t)));
}

std::string digest_of(const NamedTensors& weights) {
  uint64_t hash = 0;
  for (const auto& [name, tensor] : weights) {
    hash = XXH3_64bits_withSeed(tensor.raw_bytes().data(), tensor.raw_bytes().size(), hash);
  }
  return fmt::format("{:016x}", hash);
}

std::string initial_weights_of(const RunRecord& record) {
  const auto found = record.settings.find("init");
  return found == record.settings.end() ? "" : found->second;
}

}  // namespace

RunRecord record_of(const TrainRequest& request, const Backend& backend, ListingRules rules,
                    const Corpus& corpus, const Split& split, const std::optional<Model>& initial) {
  RunRecord record{.settings = settings_of(request.recipe),
                   .ran_on = {{"device", backend.device.info().name},
                              {"precision", std::string(name_of(backend.precision))},
                              {"threads", std::to_string(cpu_threads())},
                              {"fused", fmt::format("{}", backend.plan.fuse)},
                              {"variants", backend.plan.variants.text()}}};
  record.settings.insert(
      {{"model", std::string(request.network->name)},
       {"input", fmt::format("{}x{}", corpus.height, corpus.width)},
       {"split",
        std::visit([](const auto& division) { return text_of(division); }, request.division)},
       {"split-seed", std::to_string(request.split_seed)},
       {"train-writers", std::to_string(split.train.size())},
       {"seed", std::to_string(request.seed)},
       {"data", digest_of(corpus)}});
  if (rules == ListingRules::current) record.settings.emplace(listing_setting, "2");
  if (initial) {
    record.settings.emplace("init", digest_of(initial->weights));
    record.init = absolute(request.init);
  }
  for (const auto& root : request.data) record.data.push_back(absolute(root));
  record.test_samples = hashes_of(corpus, split.test);
  return record;
}

std::string changes_between(const Settings& before, const Settings& now) {
  std::string changes;
  for (const auto& [name, value] : now) {
    const auto old = before.find(name);
    if (old == before.end() || old->second == value) continue;
    const auto shown = [](const std::string& text) { return text.empty() ? "unset" : text; };
    changes += changes.empty() ? "" : "; ";
    changes += name == "data"
                   ? "the data is not the same"
                   : fmt::format("{} was {}, not {}", name, shown(old->second), shown(value));
  }
  return changes;
}

void expect_same_run(const RunFiles& files, const RunRecord& before, const RunRecord& now) {
  const std::string changes = initial_weights_of(before) == initial_weights_of(now)
                                  ? changes_between(before.settings, now.settings)
                                  : "it did not start from these weights";
  if (changes.empty()) return;
  throw InputError(fmt::format("{}: cannot resume: {}", files.folder.string(), changes));
}

}  // namespace paraph
