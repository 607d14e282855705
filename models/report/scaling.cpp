#include "models/report/scaling.h"

// The matrix is tiny, and Eigen compiles much faster so.
#define EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/Eigenvalues>

namespace paraph {

FlatMap flat_map(const std::vector<std::vector<double>>& distances) {
  const auto count = static_cast<int>(distances.size());
  std::vector<double> row_means(count);
  double mean = 0;
  for (int row = 0; row < count; ++row) {
    for (const double distance : distances[row]) row_means[row] += distance * distance / count;
    mean += row_means[row] / count;
  }
  // Centring the squared distances both ways leaves the points' dot products.
  Eigen::MatrixXd products(count, count);
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column < count; ++column) {
      const double distance = distances[row][column];
      products(row, column) = (row_means[row] + row_means[column] - mean - distance * distance) / 2;
    }
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(products);
  // They rise. Distances that no Euclidean space can hold give negative ones.
  const Eigen::VectorXd variances = solver.eigenvalues().cwiseMax(0);
  const auto coordinate = [&](int point, int axis) {
    return solver.eigenvectors()(point, axis) * std::sqrt(variances[axis]);
  };
  const double total = variances.sum();
  FlatMap map{.kept_share = total > 0 ? (variances[count - 1] + variances[count - 2]) / total : 1};
  for (int point = 0; point < count; ++point) {
    map.points.push_back({coordinate(point, count - 1), coordinate(point, count - 2)});
  }
  return map;
}

}  // namespace paraph
