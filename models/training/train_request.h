#pragma once

#include <filesystem>
#include <optional>
#include <variant>
#include <vector>
#include "models/data/listing.h"
#include "models/data/split.h"
#include "models/nets/network.h"

namespace paraph {

struct TrainRequest {
  enum class IfPresent { refuse, resume, overwrite };

  std::vector<std::filesystem::path> data;
  std::filesystem::path out;
  const Network* network;
  Recipe recipe;
  int features = 0;  // for pen traces, if not the network's own number
  std::variant<Shares, Fold> division;
  int training_writers = 0;  // if not all
  uint64_t split_seed = 0;
  uint64_t seed = 0;
  IfPresent if_present = IfPresent::refuse;
  std::filesystem::path init;      // if not empty, the weights to start from
  std::optional<Listing> listing;  // of `data`, if the caller has made one
};

}  // namespace paraph
