// What the layers make of one signature. They are found in the graph, so any network will do.
#include <algorithm>
#include <numeric>
#include <set>

#include "engine/op.h"
#include "models/report/html.h"
#include "models/report/pictures.h"
#include "models/report/subject.h"

namespace paraph {
namespace {

constexpr size_t channels_shown = 7;

struct Map {
  std::string layer;
  Tensor tensor;  // [1][height][width][channels]
};

// An activation has no name of its own.
std::string layer_of(const Tensor& tensor) {
  const Origin* origin = tensor.origin();
  if (origin == nullptr) return "input";
  return origin->layer.empty() ? layer_of(origin->inputs.at(0)) : origin->layer;
}

// The maps on the way to an encoding, without the branches that only make attention masks.
class MapFinder {
 public:
  explicit MapFinder(const Tensor& encoding) { visit(encoding); }

  std::vector<Map> features;  // the last of each height and width
  std::vector<Map> masks;

 private:
  void visit(const Tensor& tensor) {
    const Origin* origin = tensor.origin();
    if (origin == nullptr || !seen_.insert(tensor.identity()).second) return;
    const bool attends = origin->op->name() == "attend";  // its first input is the mask
    for (const Tensor& input : std::span(origin->inputs).subspan(attends ? 1 : 0)) visit(input);
    if (attends) masks.push_back({origin->layer, origin->inputs[0]});

    const Shape& shape = tensor.shape();
    if (shape.size() != 4 || shape[1] * shape[2] == 1) return;
    std::erase_if(features, [&](const Map& earlier) {
      return earlier.tensor.shape()[1] == shape[1] && earlier.tensor.shape()[2] == shape[2];
    });
    features.push_back({layer_of(tensor), tensor});
  }

  std::set<const void*> seen_;
};

using Plane = std::vector<float>;

std::vector<Plane> planes_of(std::span<const float> values, int channels) {
  std::vector<Plane> planes(channels);
  for (size_t index = 0; index < values.size(); ++index) {
    planes[index % channels].push_back(values[index]);
  }
  return planes;
}

Plane mean_of(const std::vector<Plane>& planes) {
  Plane mean(planes[0].size());
  for (const Plane& plane : planes) {
    for (size_t pixel = 0; pixel < mean.size(); ++pixel)
      mean[pixel] += plane[pixel] / planes.size();
  }
  return mean;
}

double variation_of(const Plane& plane) {
  const double mean = std::reduce(plane.begin(), plane.end(), 0.0) / plane.size();
  double sum = 0;
  for (const float value : plane) sum += (value - mean) * (value - mean);
  return sum;
}

// Their mean, and then the channels that vary most.
std::string image_tiles(const std::vector<Plane>& planes, int width) {
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t channel = 0; channel < planes.size(); ++channel) {
    ranked.emplace_back(-variation_of(planes[channel]), channel);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(channels_shown, ranked.size()));
  std::string row = tile(heat_picture(mean_of(planes), width, "mean of the channels"), "mean");
  for (const auto& [variation, channel] : ranked) {
    row += tile(heat_picture(planes[channel], width, "one channel"),
                fmt::format("channel {}", channel));
  }
  return tiles(row, "maps");
}

// A map of height one is a signal, and all its channels fit in one picture.
std::string signal_tile(const std::vector<Plane>& planes) {
  Plane rows;
  for (const Plane& plane : planes) rows.insert(rows.end(), plane.begin(), plane.end());
  return tiles(heat_picture(rows, std::ssize(planes[0]), "every channel"), "signals");
}

std::string rows_of(const std::vector<Map>& maps) {
  Tensors tensors;
  for (const Map& map : maps) tensors.push_back(map.tensor);
  Plan plan(tensors);
  plan.run();
  std::string html;
  for (size_t index = 0; index < maps.size(); ++index) {
    const Shape& shape = tensors[index].shape();
    const std::vector<float> values = plan.read(index);
    const auto [least, most] = std::ranges::minmax(values);
    html += fmt::format(
        "<p class='layer'><b>{}</b> <small>{}×{}×{}, from {:.3g} to {:.3g}</small></p>\n",
        escaped(maps[index].layer), shape[1], shape[2], shape[3], least, most);
    const std::vector<Plane> planes = planes_of(values, shape[3]);
    html += shape[1] > 1 ? image_tiles(planes, shape[2]) : signal_tile(planes);
  }
  return html;
}

}  // namespace

std::string feature_maps(const Subject& subject, Parameters& trained) {
  const Verifier& verifier = subject.model.verifier;
  Feed feed(trained.device(), trained.precision(), verifier, Samples::of(subject.corpus), 1,
            Feed::Residence::host);
  feed.select({{unwarped(subject.example(), verifier.height(), verifier.width)}});
  Layers layers(trained);
  const MapFinder found(verifier.encode(layers, feed.batch()).at(0));
  if (found.features.empty()) return "<p>This network has no feature maps.</p>\n";

  const std::string html = figure(
      "Feature maps", rows_of(found.features),
      takes_scans(verifier.preprocessing)
          ? "The signature above, after the last layer of each size: the mean of all channels, and "
            "those that vary most. Each picture runs from black at its least to yellow at its "
            "most. Early channels find edges and strokes; late ones are coarse and find shapes."
          : "The signature above, after the last layer of each size. A row is a channel and a "
            "column a place along the input, from black at the least to yellow at the most.",
      Span::whole);
  if (found.masks.empty()) return html + "<p>This network has no attention masks.</p>\n";
  return html + figure("Attention masks", rows_of(found.masks),
                       "A mask lies between 0 and 1, and the map x becomes x + x · mask: the "
                       "network strengthens what is bright here. Each picture is stretched to its "
                       "own range, so read that too: a narrow one changes little.",
                       Span::whole);
}

}  // namespace paraph
