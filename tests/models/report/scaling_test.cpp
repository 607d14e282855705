#include "models/report/scaling.h"

#include <gtest/gtest.h>

#include <cmath>

namespace paraph {
namespace {

using Matrix = std::vector<std::vector<double>>;

Matrix distances_of(const std::vector<Chart::Point>& points) {
  Matrix distances;
  for (const Chart::Point& from : points) {
    std::vector<double>& row = distances.emplace_back();
    for (const Chart::Point& to : points) row.push_back(std::hypot(to.x - from.x, to.y - from.y));
  }
  return distances;
}

TEST(FlatMap, FindsPointsOfAPlaneAgain) {
  const Matrix given = distances_of({{0, 0}, {3, 0}, {3, 4}, {-1, 7}, {10, -2}});
  const FlatMap map = flat_map(given);
  const Matrix found = distances_of(map.points);
  for (size_t row = 0; row < given.size(); ++row) {
    for (size_t column = 0; column < given.size(); ++column) {
      EXPECT_NEAR(found[row][column], given[row][column], 1e-9);
    }
  }
  EXPECT_NEAR(map.kept_share, 1, 1e-9);
}

TEST(FlatMap, KeepsTwoOfATetrahedronsThreeDimensions) {
  EXPECT_NEAR(flat_map({{0, 1, 1, 1}, {1, 0, 1, 1}, {1, 1, 0, 1}, {1, 1, 1, 0}}).kept_share,
              2.0 / 3, 1e-9);
}

TEST(FlatMap, PlacesDistancesThatAreNoMetricOrAllZero) {
  for (const Matrix& given : {Matrix{{0, 1, 9}, {1, 0, 1}, {9, 1, 0}}, Matrix{{0, 0}, {0, 0}}}) {
    const FlatMap map = flat_map(given);
    const Chart chart = Chart::around({0, 0, 100, 50}, map.points);
    for (const Chart::Point& point : map.points) {
      EXPECT_TRUE(std::isfinite(chart.x(point.x)) && std::isfinite(chart.y(point.y)));
    }
  }
}

}  // namespace
}  // namespace paraph
