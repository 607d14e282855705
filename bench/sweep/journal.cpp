#include "bench/sweep/journal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "kernels/errors.h"

namespace paraph {
namespace {

using Json = nlohmann::json;

// Each loss costs a restart, and a hang its whole time limit.
constexpr int most_losses = 3;

Json json_of(const Entry& entry) {
  const Launch& launch = entry.launch;
  return {{"model", entry.model},          {"shape", entry.shape},
          {"kernel", launch.kernel},       {"variant", launch.variant},
          {"flops", launch.cost.flops},    {"bytes", launch.cost.bytes},
          {"is_default", entry.is_default}};
}

std::string variant_key(const Json& row) {
  return row.at("kernel").dump() + row.at("variant").dump();
}

std::string entry_key(const Json& row) {
  return row.at("model").dump() + row.at("shape").dump() + variant_key(row);
}

void write_line(const std::filesystem::path& file, const std::string& line,
                std::ios::openmode mode) {
  std::ofstream out(file, mode);
  if (!(out << line << '\n' << std::flush)) {
    throw InputError(fmt::format("{}: cannot be written", file.string()));
  }
}

}  // namespace

Journal::Journal(std::filesystem::path file, int hang_seconds)
    : file_(std::move(file)), hang_seconds_(hang_seconds) {
  std::ifstream in(file_);
  try {
    for (std::string line; std::getline(in, line);) take_in(line);
  } catch (const Json::exception&) {
    throw InputError(fmt::format("{}: not the journal of a sweep", file_.string()));
  }
}

bool Journal::has(const Entry& entry) const {
  return is_sound_.contains(entry_key(json_of(entry)));
}

bool Journal::may_run(const Entry& entry) const {
  const Json row = json_of(entry);
  if (const auto found = is_sound_.find(entry_key(row)); found != is_sound_.end()) {
    return found->second;
  }
  const auto losses = losses_.find(variant_key(row));
  return losses == losses_.end() || losses->second < most_losses;
}

void Journal::add(const Entry& entry, const Finding& finding) {
  Json row = json_of(entry);
  row["status"] = finding.status;
  if (!finding.against.empty())
    row.update({{"against", finding.against}, {"error", finding.error}});
  if (finding.time)
    row.update({{"seconds", finding.time->seconds}, {"spread", finding.time->spread}});
  append(row.dump());
}

void Journal::add_ceilings(const Roofline& ceilings, DType precision) {
  append(Json{{"precision", name_of(precision)},
              {"flops_per_second", ceilings.flops_per_second},
              {"bytes_per_second", ceilings.bytes_per_second}}
             .dump());
}

void Journal::watch(const Entry& entry, const Device::Work& work) const {
  const std::string running = file_.string() + ".running";
  write_line(running, json_of(entry).dump(), std::ios::trunc);
  // `plain` is slow, and the libraries load and try their own kernels on first use.
  const std::string_view name = entry.launch.variant;
  const bool is_slow = name == "plain" || name == "cudnn" || name == "cublas";
  // Nothing can cancel a kernel, but SIGALRM ends the process, and the driver then clears the GPU.
  alarm(hang_seconds_ * (is_slow ? 6 : 1));
  work();
  alarm(0);
  std::filesystem::remove(running);
}

void Journal::append(const std::string& line) {
  write_line(file_, line, std::ios::app);
  take_in(line);
}

void Journal::take_in(const std::string& line) {
  const Json row = Json::parse(line);
  if (row.contains("bytes_per_second")) {
    has_ceilings_ = true;
    return;
  }
  const Json& status = row.at("status");
  is_sound_[entry_key(row)] = status == "passed" || status == "reference";
  if (status == "hung" || status == "crashed") ++losses_[variant_key(row)];
}

}  // namespace paraph
