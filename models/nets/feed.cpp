#include "models/nets/feed.h"

#include <algorithm>

#include "engine/kernel_call.h"

namespace paraph {

Placement unwarped(int image, int height, int width) {
  Placement placement{.image = image, .gain = 1};
  const auto along = [](int node, int size) {
    return static_cast<float>(node * (size - 1)) / (mesh_nodes - 1);
  };
  for (int row = 0; row < mesh_nodes; ++row) {
    for (int column = 0; column < mesh_nodes; ++column) {
      placement.mesh[row][column] = {along(row, height), along(column, width)};
    }
  }
  return placement;
}

Feed::Feed(Device& device, DType precision, const Verifier& verifier, Samples samples,
           int batch_size, Residence residence)
    : verifier_(verifier), samples_(samples), sample_size_(verifier.height() * verifier.width) {
  const Shape shape{batch_size, verifier.height(), verifier.width, 1};
  if (!takes_scans(verifier.preprocessing)) {
    batch_ = Tensor::leaf(device, shape, precision);
    return;
  }
  // Half of what is free is left for the step. On the CPU, a second copy would gain nothing.
  const bool is_resident = residence == Residence::device_if_it_fits && device.info().is_cuda &&
                           samples.pixels.size() < device.free_bytes() / 2;
  const int held =
      is_resident ? static_cast<int>(samples.pixels.size() / sample_size_) : batch_size;
  const int image_bytes = static_cast<int>(sample_size_);
  bytes_ = Tensor::zeros(
      device, {held + ceil_div(WarpBatch::corpus_slack, image_bytes), image_bytes}, DType::bytes);
  if (is_resident) {
    device.upload(bytes_.storage().memory->data(), samples.pixels.data(), samples.pixels.size());
  } else {
    staging_.resize(batch_size * sample_size_);
  }
  placements_ = Tensor::of_structs<Placement>(device, batch_size);

  const LayerScope scope("input");
  KernelCall call(device, WarpBatch{precision, batch_size, verifier.height(), verifier.width});
  call.reads(call->corpus, bytes_);
  call.reads(call->placements, placements_);
  batch_ = call.writes(call->y, shape, precision);
}

void Feed::select(const Selection& selection) {
  if (placements_) {
    select_images(selection.placements);
  } else if (verifier_.preprocessing == Preprocessing::time_functions) {
    select_time_functions(selection);
  } else {
    select_features(selection);
  }
}

void Feed::select_images(std::vector<Placement> placements) {
  for (Placement& placement : placements) placement.gain *= pixel_scale(verifier_.preprocessing);
  if (!staging_.empty()) {
    for (int slot = 0; slot < batch_size(); ++slot) {
      int32_t& image = placements.at(slot).image;
      std::ranges::copy(samples_.pixels.subspan(image * sample_size_, sample_size_),
                        &staging_[slot * sample_size_]);
      image = slot;
    }
    bytes_.device().upload(bytes_.storage().memory->data(), staging_.data(), staging_.size());
  }
  placements_.write_structs<Placement>(placements);
}

// A feature far outside all that training saw must not drown the others.
void Feed::select_features(const Selection& selection) const {
  constexpr float furthest = 6;
  const auto& [mean, deviation] = verifier_.standardization;
  std::vector<float> values = selection.noise;
  values.resize(batch_.count());
  float* value = values.data();
  for (const Placement& placement : selection.placements) {
    const auto row = samples_.features.subspan(placement.image * sample_size_, sample_size_);
    for (size_t feature = 0; feature < sample_size_; ++feature, ++value) {
      if (deviation[feature] == 0) continue;
      *value +=
          std::clamp((row[feature] - mean[feature]) / deviation[feature], -furthest, furthest);
    }
  }
  batch_.write(values);
}

void Feed::select_time_functions(const Selection& selection) const {
  if (!selection.time_functions.empty()) return batch_.write(selection.time_functions);
  std::vector<float> values;
  values.reserve(batch_.count());
  for (const Placement& placement : selection.placements) {
    const auto sample = samples_.features.subspan(placement.image * sample_size_, sample_size_);
    values.insert(values.end(), sample.begin(), sample.end());
  }
  batch_.write(values);
}

}  // namespace paraph
