// The distance between two maps of local features. Each cell finds its cheapest partner among the
// nearby cells of the other map, and the distance is the ink-weighted mean of those costs, averaged
// over both directions. Of all the similarities only each cell's winner is kept.
#pragma once

#include <cstdint>

#include "kernels/variant.h"

namespace paraph {

struct MatchSettings {
  static constexpr int longest_reach = 7;  // a move must fit a byte
  int reach;                               // in cells, along each axis
  double stiffness;                        // the cost of a move, per squared cell
};

struct Move {
  int down;
  int right;
};

// A pair has two sides: 0 takes the reference's cells to the query, and 1 the query's back. Side 1
// makes each move in reverse, so two cells that choose each other name the same move.
struct MatchShape {
  int samples;
  int height;
  int width;
  int channels;
  int pairs;
  MatchSettings settings;

  PARAPH_HD int cells() const { return height * width; }
  PARAPH_HD int64_t feature_count() const { return int64_t{samples} * cells() * channels; }
  PARAPH_HD int64_t side_cells() const { return int64_t{2} * pairs * cells(); }
  PARAPH_HD int span() const { return 2 * settings.reach + 1; }
  PARAPH_HD int moves() const { return span() * span(); }

  PARAPH_HD Move move(int index) const {
    return {index / span() - settings.reach, index % span() - settings.reach};
  }

  // Where a move takes a cell of one side, or -1 if that is off the map.
  PARAPH_HD int moved(int cell, int index, int side) const {
    const Move by = move(index);
    const int row = cell / width + (side == 0 ? by.down : -by.down);
    const int column = cell % width + (side == 0 ? by.right : -by.right);
    return row < 0 || row >= height || column < 0 || column >= width ? -1 : row * width + column;
  }

  template <class Real>
  PARAPH_HD Real cost_of_move(int index) const {
    const Move by = move(index);
    return Real(settings.stiffness) * Real(by.down * by.down + by.right * by.right);
  }
};

// The two samples of each pair. Every row must name a sample.
struct MatchRows {
  const int32_t* reference;
  const int32_t* query;

  // Sides are numbered 2 * pair + side.
  PARAPH_HD int own(int side) const {
    return side % 2 == 0 ? reference[side / 2] : query[side / 2];
  }
  PARAPH_HD int other(int side) const { return own(side ^ 1); }
};

// Summed over the channels of two unit vectors, this is one less their cosine.
template <class Real>
PARAPH_HD Real half_squared_gap(Real left, Real right) {
  return (left - right) * (left - right) / 2;
}

// What one unit of ink counts in its pair's distance. The epsilon keeps a blank map finite.
template <class Real>
PARAPH_HD Real share_of_ink(Real all_ink) {
  return Real(0.5) / (all_ink + Real(1e-6));
}

// Finds each cell's partner. Of moves that cost the same, the first wins.
struct MatchSearch {
  static constexpr std::string_view name = "local_match_search";
  DType dtype;
  MatchShape shape;
  const void* features;  // [samples][cells][channels]
  MatchRows rows;
  uint8_t* winners;  // [pairs][2][cells]: moves
  void* costs;       // the same, wide

  // One product serves both sides.
  Cost cost() const {
    return {1.0 * shape.side_cells() * shape.moves() * shape.channels,
            bytes_of(shape.feature_count(), dtype) + bytes_of(shape.side_cells(), wide(dtype)) +
                bytes_of(shape.side_cells(), DType::bytes)};
  }
};

// Weighs the costs by the ink.
struct MatchMean {
  static constexpr std::string_view name = "local_match_mean";
  DType dtype;
  MatchShape shape;
  const void* ink;  // [samples][cells], never negative
  MatchRows rows;
  const void* costs;  // wide
  void* shares;       // [pairs][2], wide: share_of_ink of each side
  void* distances;    // [pairs], wide

  Cost cost() const {
    return {3.0 * shape.side_cells(), bytes_of(shape.side_cells(), wide(dtype)) +
                                          bytes_of(int64_t{shape.samples} * shape.cells(), dtype)};
  }
};

// Each cell and its partner are pulled towards each other. The ink has no gradient.
struct MatchBackward {
  static constexpr std::string_view name = "local_match_backward";
  DType dtype;
  MatchShape shape;
  const void* features;
  const void* ink;
  MatchRows rows;
  const uint8_t* winners;
  const void* shares;  // wide
  const void* dy;      // [pairs], wide
  void* dfeatures;

  // The slope of the loss along the cost of one cell of a side.
  template <class T>
  PARAPH_HD Wide<T> pull(int side, int cell) const {
    return as<Wide<T>>(dy)[side / 2] * as<Wide<T>>(shares)[side] *
           as<T>(ink)[rows.own(side) * shape.cells() + cell];
  }

  // Between a cell and the one that a move takes it to: the pull of each that chose the other.
  template <class T>
  PARAPH_HD Wide<T> mutual_pull(int side, int cell, int move) const {
    const int partner = shape.moved(cell, move, side % 2);
    if (partner < 0) return 0;
    const auto if_chosen = [&](int by_side, int by_cell) {
      return winners[by_side * shape.cells() + by_cell] == move ? pull<T>(by_side, by_cell) : 0;
    };
    return if_chosen(side, cell) + if_chosen(side ^ 1, partner);
  }

  Cost cost() const {
    return {
        6.0 * shape.side_cells() * shape.channels,
        bytes_of(2 * shape.feature_count(), dtype) + bytes_of(shape.side_cells(), DType::bytes)};
  }
};

}  // namespace paraph
