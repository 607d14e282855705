// A whole Siamese trainer. It learns from 200 writers to tell a genuine signature from another
// writer's, and is tested on writers that it never saw. Usage: siamese [STEPS]
#include <fmt/core.h>

#include "engine/paraph.h"

using namespace paraph;

constexpr int side = 20;    // of an image, in pixels
constexpr int trials = 16;  // in a batch. Each is a reference, a genuine query and a forged one.

// A writer is a curve of three waves. No two signatures have quite the same shape or place.
void sign(int writer, Random& hand, float* image) {
  Random style(writer);
  std::array<double, 6> phase{};
  for (double& value : phase) value = style.uniform(0, 6.28) + hand.uniform(-0.1, 0.1);
  const double left = hand.uniform(7, 13), top = hand.uniform(7, 13);
  for (int point = 0; point < 100; ++point) {
    double x = left, y = top;
    for (int wave = 0; wave < 3; ++wave) {
      x += 2.3 * std::sin((wave + 1) * point * 0.04 + phase[wave]);
      y += 2.3 * std::sin((wave + 1) * point * 0.04 + phase[wave + 3]);
    }
    image[int(y) * side + int(x)] = 1;
  }
}

// A batch from the 200 writers that start at `first`.
std::vector<float> draw_batch(int first, Random& random) {
  std::vector<float> pixels(3 * trials * side * side);
  for (int trial = 0; trial < trials; ++trial) {
    const int writer = random.below(200), forger = (writer + 1 + random.below(199)) % 200;
    for (int role = 0; role < 3; ++role) {
      sign(first + (role < 2 ? writer : forger), random, &pixels[(3 * trial + role) * side * side]);
    }
  }
  return pixels;
}

// Layers find their weights by name, so every image and every call shares them.
Tensor tower(Layers& layers, Tensor x) {
  x = max_pool(relu(layers.conv("conv1", x, 16, square_window(5))), {2, 2, 2, 2});  // 8x8x16
  x = max_pool(relu(layers.conv("conv2", x, 32, square_window(3))), {2, 2, 2, 2});  // 3x3x32
  return layers.dense("dense", x, 16);
}

int main(int argc, char** argv) {
  const int steps = argc > 1 ? std::stoi(argv[1]) : 600;
  Device& device = cuda_device_count() > 0 ? cuda_device() : cpu_device();
  Random random(1000);

  const Tensor images = Tensor::zeros(device, {3 * trials, side, side, 1}, DType::f32);
  std::vector<Pair> pairs;
  for (int row = 0; row < 3 * trials; row += 3) {
    pairs.push_back({.first = row, .second = row + 1, .forged = false, .weight = 0.5 / trials});
    pairs.push_back({.first = row, .second = row + 2, .forged = true, .weight = 0.5 / trials});
  }

  const auto loss = [&](Layers& layers) { return contrastive_loss(tower(layers, images), pairs); };
  Learner learner(device, loss, {.optimizer = {.rule = UpdateRule::adam}});
  for (int step = 0; step < steps; ++step) {
    images.write(draw_batch(0, random));
    learner.step(/*learning_rate=*/3e-3);
    if (step % 100 == 0) fmt::print("step {:3}  loss {:.4f}\n", step, learner.loss());
  }

  // The threshold is the median distance on 200 other writers: half of their pairs are genuine.
  Layers trained(learner.parameters());
  const auto distances_among = [&](int first_writer) {
    std::vector<float> all;
    for (int batch = 0; batch < 20; ++batch) {
      images.write(draw_batch(first_writer, random));
      for (const float distance : pair_distances(tower(trained, images), pairs)) {
        all.push_back(distance);
      }
    }
    return all;
  };
  std::vector<float> validation = distances_among(200);
  std::ranges::sort(validation);
  const float threshold = validation[validation.size() / 2];

  const std::vector<float> test = distances_among(400);
  double right = 0;
  for (size_t at = 0; at < test.size(); ++at) right += (test[at] > threshold) == (at % 2 == 1);
  fmt::print("threshold {:.3f}  accuracy {:.3f} on unseen writers, on {}\n", threshold,
             right / test.size(), device.info().name);
}
