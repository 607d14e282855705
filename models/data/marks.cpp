#include "models/data/marks.h"

#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "kernels/errors.h"

namespace paraph {
namespace {

constexpr int skip_width = 16;
constexpr size_t max_runs = 5'000'000;

bool all_zero(const uint8_t* pixels) {
  uint64_t words[2];
  static_assert(sizeof words == skip_width);
  std::memcpy(words, pixels, sizeof words);
  return (words[0] | words[1]) == 0;
}

bool covers(const Mark& mark, int y, int x) {
  const auto run = std::partition_point(mark.runs.begin(), mark.runs.end(), [&](const Run& run) {
    return run.y < y || (run.y == y && run.right <= x);
  });
  return run != mark.runs.end() && run->y == y && run->left <= x;
}

bool starts_a_line(const Mark& mark, int y, int x, int width) {
  constexpr int length_in_widths = 8;
  for (const auto& [down, right] : {std::pair(0, 1), {0, -1}, {1, 0}, {-1, 0}}) {
    int step = 1;
    while (step <= length_in_widths &&
           covers(mark, y + step * width * down, x + step * width * right))
      ++step;
    if (step > length_in_widths) return true;
  }
  return false;
}

}  // namespace

std::vector<Run> find_runs(const GreyImage& image, uint8_t threshold) {
  std::vector<Run> runs;
  const int width = image.width;
  for (int y = 0; y < image.height; ++y) {
    const uint8_t* row = image.row(y);
    for (int x = 0; x < width;) {
      while (x + skip_width <= width && all_zero(row + x)) x += skip_width;
      const int stop = std::min(x + skip_width, width);
      while (x < stop && row[x] <= threshold) ++x;
      const int left = x;
      while (x < width && row[x] > threshold) ++x;
      if (x > left) runs.push_back({y, left, x});
    }
    if (runs.size() > max_runs) {
      throw InputError(
          "is millions of specks, as a halftone is; crop it to the signature or scan it in grey");
    }
  }
  return runs;
}

// Union-find, in which a mark's root is its first run.
std::vector<Mark> join_runs(const std::vector<Run>& runs) {
  const int count = static_cast<int>(runs.size());
  std::vector<int> parent(count);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](int run) {
    while (parent[run] != run) run = parent[run] = parent[parent[run]];
    return run;
  };
  for (int i = 0, above = 0; i < count; ++i) {
    const Run& run = runs[i];
    while (runs[above].y < run.y - 1 || (runs[above].y < run.y && runs[above].right < run.left))
      ++above;
    for (int j = above; runs[j].y < run.y && runs[j].left <= run.right; ++j) {
      const int a = root(i);
      const int b = root(j);
      parent[std::max(a, b)] = std::min(a, b);
    }
  }

  std::vector<Mark> marks;
  std::vector<size_t> mark_of_root(count);
  for (int i = 0; i < count; ++i) {
    const Box box{runs[i].y, runs[i].y + 1, runs[i].left, runs[i].right};
    if (root(i) == i) {
      mark_of_root[i] = marks.size();
      marks.push_back({.box = box});
    }
    Mark& mark = marks[mark_of_root[root(i)]];
    mark.runs.push_back(runs[i]);
    mark.box.include(box);
    mark.area += box.width();
  }
  return marks;
}

double solidity(const Mark& mark) {
  const auto area = static_cast<double>(mark.area);
  double mean_x = 0;
  double mean_y = 0;
  for (const Run& run : mark.runs) {
    mean_x += run.length() * run.middle() / area;
    mean_y += run.length() * (run.y / area);
  }
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (const Run& run : mark.runs) {
    // A uniform stretch of length n has the variance n^2 / 12.
    const double length = run.length();
    const double x = run.middle() - mean_x;
    const double y = run.y - mean_y;
    xx += length * (x * x + length * length / 12) / area;
    xy += length * x * y / area;
    yy += length * (y * y + 1.0 / 12) / area;
  }
  return area / (12 * std::sqrt(xx * yy - xy * xy));
}

int line_width(const std::vector<const Mark*>& marks) {
  std::vector<int> lengths;
  for (const Mark* mark : marks) {
    for (const Run& run : mark->runs) lengths.push_back(run.length());
  }
  const auto median = lengths.begin() + std::ssize(lengths) / 2;
  std::nth_element(lengths.begin(), median, lengths.end());
  return *median;
}

// Judged by evenly spaced pixels of it.
bool is_ruled(const Mark& mark) {
  constexpr int samples = 64;
  constexpr int max_misses = 4;
  const int width = line_width({&mark});
  auto run = mark.runs.begin();
  int64_t pixels_before = 0;
  for (int sample = 0, misses = 0; sample < samples; ++sample) {
    const int64_t pixel = mark.area * (2 * sample + 1) / (2 * samples);
    for (; pixels_before + run->length() <= pixel; ++run) pixels_before += run->length();
    const auto x = static_cast<int>(run->left + pixel - pixels_before);
    if (!starts_a_line(mark, run->y, x, width) && ++misses > max_misses) return false;
  }
  return true;
}

}  // namespace paraph
