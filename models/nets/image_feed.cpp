#include "models/nets/image_feed.h"

#include "engine/kernel_call.h"

namespace paraph {

Placement unwarped(int image, int height, int width) {
  Placement placement{.image = image, .gain = 1, .offset = 0};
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

ImageFeed::ImageFeed(Device& device, DType precision, ImageBytes images, int batch_size,
                     Residence residence)
    : images_(images), placements_(Tensor::of_structs<Placement>(device, batch_size)) {
  // Half of what is free is left for the step. On the CPU, a second copy would gain nothing.
  const bool is_resident = residence == Residence::device_if_it_fits && device.info().is_cuda &&
                           images.pixels.size() < device.free_bytes() / 2;
  const int held = is_resident ? images.count() : batch_size;
  const int row_of_slack = std::max<int>(images.image_bytes(), WarpBatch::corpus_slack);
  bytes_ = Tensor::zeros(device, {held + 1, row_of_slack}, DType::bytes);
  if (is_resident) {
    device.upload(bytes_.storage().memory->data(), images.pixels.data(), images.pixels.size());
  } else {
    staging_.resize(batch_size * images.image_bytes());
  }

  const LayerScope scope("input");
  KernelCall call(device, WarpBatch{precision, batch_size, images.height, images.width});
  call.reads(call->corpus, bytes_);
  call.reads(call->placements, placements_);
  batch_ = call.writes(call->y, {batch_size, images.height, images.width, 1}, precision);
}

void ImageFeed::select(std::vector<Placement> placements) {
  if (!staging_.empty()) {
    const size_t size = images_.image_bytes();
    for (int slot = 0; slot < batch_size(); ++slot) {
      int32_t& image = placements.at(slot).image;
      std::ranges::copy(images_.pixels.subspan(image * size, size), &staging_[slot * size]);
      image = slot;
    }
    bytes_.device().upload(bytes_.storage().memory->data(), staging_.data(), staging_.size());
  }
  placements_.write_structs<Placement>(placements);
}

}  // namespace paraph
