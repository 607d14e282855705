#include "models/evaluation/head_runner.h"

#include <gmock/gmock.h>

#include "kernels/device/random.h"
#include "tests/devices.h"

namespace paraph {
namespace {

constexpr int writers = 3;
constexpr int of_a_writer = 50;
constexpr int samples = writers * of_a_writer;

// As a trial lists them: a reference against its writer's later samples, then against strangers'.
// The second writer has no strangers, and so fills chunks by their pairs and not by their rows.
std::vector<RowPair> trial_pairs(int references) {
  Random random(1);
  std::vector<RowPair> pairs;
  for (int writer = 0; writer < writers; ++writer) {
    const int first = writer * of_a_writer;
    for (int reference = first; reference < first + references; ++reference) {
      for (int query = reference; query < first + of_a_writer; ++query) {
        pairs.emplace_back(reference, query);
      }
      for (int stranger = 0; writer != 1 && stranger < 10; ++stranger) {
        pairs.emplace_back(reference, random.below(samples));
      }
    }
  }
  return pairs;
}

class HeadRunner : public DeviceTest {
 protected:
  static void expect_as_pair_by_pair(Network network, const std::vector<RowPair>& pairs) {
    network.height = 18;
    network.width = 26;
    const Verifier verifier = Verifier::of(network, network.recipe("best"));
    Parameters on_cpu(cpu_device(), DType::f32);
    verifier.declare(on_cpu);
    on_cpu.initialize(1);
    Parameters parameters(device(), DType::f32);
    verifier.declare(parameters);
    parameters.load(on_cpu.save());

    Random random(2);
    std::vector<uint8_t> pixels(samples * network.height * network.width);
    for (uint8_t& pixel : pixels) pixel = random.below(256);
    std::vector<Placement> placements(samples);
    for (int sample = 0; sample < samples; ++sample) {
      placements[sample] = unwarped(sample, network.height, network.width);
    }
    const auto encodings = Encoder(verifier, on_cpu, {}, {pixels}, placements).encode();

    const std::vector<float> scores = run_head(verifier, parameters, {}, encodings, pairs, {});
    ASSERT_EQ(scores.size(), pairs.size());
    const auto [least, most] = std::ranges::minmax(scores);
    ASSERT_LT(least, most);
    for (size_t index = 0; index < pairs.size(); ++index) {
      const std::vector<Encoding> two = only(encodings, pairs[index]);
      ASSERT_NEAR(scores[index], run_head(verifier, on_cpu, {}, two, {{0, 1}}, {}).at(0),
                  1e-4 * (most - least))
          << "pair " << index;
    }
  }

  static std::vector<Encoding> only(const std::vector<Encoding>& encodings, RowPair pair) {
    std::vector<Encoding> two;
    for (const Encoding& all : encodings) {
      Encoding& part = two.emplace_back(Encoding{all.shape});
      part.shape[0] = 2;
      for (const int row : {pair.first, pair.second}) {
        std::ranges::copy(all.row(row), std::back_inserter(part.values));
      }
    }
    return two;
  }
};
PARAPH_ON_EVERY_DEVICE(HeadRunner);

TEST_P(HeadRunner, ChunksOfAMatchScoreAsSinglePairs) {
  expect_as_pair_by_pair(stroke_match(), trial_pairs(device().info().is_cuda ? 2 : 30));
}

TEST_P(HeadRunner, ChunksOfAHeadScoreAsSinglePairs) {
  expect_as_pair_by_pair(tssn(), trial_pairs(3));
}

}  // namespace
}  // namespace paraph
