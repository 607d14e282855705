// Local matching on the CPU.
//
// The search first lays each sample out as one plane a channel, with gutters, so that a move is one
// offset for all cells. Lanes then take neighbouring cells, and each product of two cells serves
// both sides of its pair. Threads share the pairs. Bound by unaligned loads from L1.
//
// Backward, threads share the samples, and a sample's sums build up in L2.
#include <array>
#include <limits>

#include "kernels/local_match/local_match.h"

#define HWY_TARGET_INCLUDE "kernels/local_match/simd.cpp"
#include "kernels/device/simd_pack.h"

#ifndef PARAPH_MATCH_PLANES
#define PARAPH_MATCH_PLANES
namespace paraph {
namespace {

// Cell (row, column) of a plane is at start + row * pitch + column, and no move leaves the plane.
// After a sample's channels comes a plane of half squared lengths, infinite in the gutters.
struct Planes {
  int pitch;
  int start;
  int end;
  int size;
  int64_t sample_size;

  explicit Planes(const MatchShape& shape)
      : pitch(shape.width + shape.settings.reach),
        start(round_up(shape.settings.reach * (pitch + 1), most_lanes)),
        end(start + round_up(shape.height * pitch, most_lanes)),
        size(end + start),
        sample_size(int64_t{size} * (shape.channels + 1)) {}
};

}  // namespace
}  // namespace paraph
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr int moves_at_once = 8;

template <class T>
void lay_out(const T* features, const MatchShape& shape, const Planes& planes, float* to) {
  float* lengths = to + shape.channels * planes.size;
  std::fill(to, lengths, 0.0F);
  std::fill_n(lengths, planes.size, infinity);
  for (int row = 0; row < shape.height; ++row) {
    const T* from = features + row * shape.width * shape.channels;
    const int first = planes.start + row * planes.pitch;
    std::fill_n(lengths + first, shape.width, 0.0F);
    for (int channel = 0; channel < shape.channels; ++channel) {
      float* line = to + channel * planes.size + first;
      for (int column = 0; column < shape.width; ++column) {
        line[column] = from[column * shape.channels + channel];
      }
    }
  }
  // Summed as the products are, so that a cell costs exactly nothing against itself.
  for (int at = planes.start; at < planes.end; at += lanes) {
    Floats squares = splat(0);
    for (int channel = 0; channel < shape.channels; ++channel) {
      const Floats values = load(to + channel * planes.size + at);
      squares = hn::MulAdd(values, values, squares);
    }
    store(hn::MulAdd(squares, splat(0.5F), load(lengths + at)), lengths + at);
  }
}

// The best move so far of each cell of one side, laid out as a plane.
struct Leaders {
  float* costs;
  float* moves;

  HWY_INLINE void offer(int at, Floats cost, Floats move) const {
    const Floats lowest = load(costs + at);
    const Floats leader = load(moves + at);
    const auto wins =
        hn::Or(hn::Lt(cost, lowest), hn::And(hn::Eq(cost, lowest), hn::Lt(move, leader)));
    store(hn::IfThenElse(wins, cost, lowest), costs + at);
    store(hn::IfThenElse(wins, move, leader), moves + at);
  }
};

// Offers a few moves to every cell of both sides. Past the last move, that one repeats.
void try_moves(int first_move, const MatchShape& shape, const Planes& planes,
               const float* reference, const float* query, std::array<Leaders, 2> leaders) {
  int offsets[moves_at_once];
  float moves[moves_at_once];
  float fares[moves_at_once];
  for (int index = 0; index < moves_at_once; ++index) {
    const int move = std::min(first_move + index, shape.moves() - 1);
    offsets[index] = shape.move(move).down * planes.pitch + shape.move(move).right;
    moves[index] = static_cast<float>(move);
    fares[index] = shape.cost_of_move<float>(move);
  }
  const int size = planes.size;
  const int lengths = shape.channels * size;
  for (int at = planes.start; at < planes.end; at += lanes) {
    Floats products[moves_at_once];
    std::ranges::fill(products, splat(0));
    for (int plane = at; plane < lengths; plane += size) {
      const Floats own = load(reference + plane);
#pragma GCC unroll 8
      for (int index = 0; index < moves_at_once; ++index) {
        products[index] = hn::MulAdd(own, load(query + plane + offsets[index]), products[index]);
      }
    }
#pragma GCC unroll 8
    for (int index = 0; index < moves_at_once; ++index) {
      const int there = at + offsets[index];
      const Floats both = hn::Add(load(reference + lengths + at), load(query + lengths + there));
      const Floats cost = hn::Add(hn::Abs(hn::Sub(both, products[index])), splat(fares[index]));
      leaders[0].offer(at, cost, splat(moves[index]));
      leaders[1].offer(there, cost, splat(moves[index]));
    }
  }
}

template <class T>
void search(const MatchSearch& op, const Context& context) {
  const MatchShape shape = op.shape;
  const Planes planes(shape);
  Scratch scratch(context.workspace);
  float* samples = scratch.take<float>(shape.samples * planes.sample_size);
  const auto all_leaders = scratch.take_for_shares<float>(4 * planes.size);
  for_each_share([&](Share share) {
    const Share::Span span = share.of(shape.samples);
    for (int64_t sample = span.begin; sample < span.end; ++sample) {
      lay_out(as<T>(op.features) + sample * shape.cells() * shape.channels, shape, planes,
              samples + sample * planes.sample_size);
    }
  });
  for_each_share([&](Share share) {
    const int size = planes.size;
    float* own = all_leaders[share.index];
    const std::array<Leaders, 2> leaders{{{own, own + 2 * size}, {own + size, own + 3 * size}}};
    const Share::Span span = share.of(shape.pairs);
    for (int64_t pair = span.begin; pair < span.end; ++pair) {
      std::fill_n(own, 2 * size, infinity);
      std::fill_n(own + 2 * size, 2 * size, 0.0F);
      for (int move = 0; move < shape.moves(); move += moves_at_once) {
        try_moves(move, shape, planes, samples + op.rows.reference[pair] * planes.sample_size,
                  samples + op.rows.query[pair] * planes.sample_size, leaders);
      }
      int64_t to = 2 * pair * shape.cells();
      for (const Leaders& side : leaders) {
        for (int row = 0; row < shape.height; ++row, to += shape.width) {
          const int from = planes.start + row * planes.pitch;
          std::copy_n(side.costs + from, shape.width, as<float>(op.costs) + to);
          std::copy_n(side.moves + from, shape.width, op.winners + to);
        }
      }
    }
  });
}

template <class T>
void backward(const MatchBackward& op, const Context& context) {
  const MatchShape shape = op.shape;
  const int cells = shape.cells();
  const int channels = shape.channels;
  const int padded = round_up(channels, most_lanes);
  const auto cell_of = [=](int sample, int cell) { return (sample * cells + cell) * channels; };
  const auto all_sums = Scratch(context.workspace).take_for_shares<float>(cells * padded);
  on_all_threads([=](Share share) {
    float* sums = all_sums[share.index];
    const Share::Span span = share.of(shape.samples);
    for (int sample = static_cast<int>(span.begin); sample < span.end; ++sample) {
      std::fill_n(sums, cells * padded, 0.0F);
      // Adds the pulls that the cells of `side` make on the sample, which is that side or faces it.
      const auto add_pulls = [&](int side, bool is_own) {
        for (int cell = 0; cell < cells; ++cell) {
          const float pull = op.pull<T>(side, cell);
          if (pull == 0) continue;
          const int partner = shape.moved(cell, op.winners[side * cells + cell], side % 2);
          if (partner < 0) continue;
          const T* from = as<T>(op.features) + cell_of(op.rows.own(side), cell);
          const T* to = as<T>(op.features) + cell_of(op.rows.other(side), partner);
          float* sum = sums + (is_own ? cell : partner) * padded;
          for (int at = 0; at < channels; at += lanes) {
            const Floats gap =
                hn::Sub(load(from + at, channels - at), load(to + at, channels - at));
            store(hn::MulAdd(gap, splat(is_own ? pull : -pull), load(sum + at)), sum + at);
          }
        }
      };
      for (int side = 0; side < 2 * shape.pairs; ++side) {
        if (op.rows.own(side) != sample) continue;
        add_pulls(side, true);
        add_pulls(side ^ 1, false);
      }
      for (int cell = 0; cell < cells; ++cell) {
        T* gradient = as<T>(op.dfeatures) + cell_of(sample, cell);
        for (int at = 0; at < channels; at += lanes) {
          store(load(sums + cell * padded + at), gradient + at, channels - at);
        }
      }
    }
  });
}

}  // namespace
}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace paraph {
namespace {

size_t planes_bytes(const MatchSearch& op, const DeviceInfo& /*device*/) {
  const Planes planes(op.shape);
  return Scratch::bytes_for<float>(op.shape.samples * planes.sample_size) +
         Scratch::bytes_for_shares<float>(4 * planes.size);
}

size_t sums_bytes(const MatchBackward& op, const DeviceInfo& /*device*/) {
  return Scratch::bytes_for_shares<float>(op.shape.cells() *
                                          round_up(op.shape.channels, most_lanes));
}

const Registration registration{PARAPH_SIMD_VARIANT(search, planes_bytes),
                                PARAPH_SIMD_VARIANT(backward, sums_bytes)};

}  // namespace
}  // namespace paraph
#endif
