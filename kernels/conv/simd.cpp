// Direct convolution and its data gradient on the CPU. Each output pixel is a row of the product,
// and each output channel a column. A thread takes a block of images, and within it gathers pixels
// whose windows are cut by the edges in the same way, so that no padding is ever multiplied.
// Arithmetic bounds it, or memory where the input has one channel.
#include <cstring>
#include <utility>

#include "kernels/conv/simd_bias_sums.h"
#include "kernels/conv/simd_geometry.h"
#include "kernels/matmul/packing.h"
#include "kernels/matmul/prefetcher.h"
#include "kernels/matmul/tasks.h"

namespace paraph::matmul {
namespace {

// Positions one period apart that use the same taps.
struct Span {
  int first;
  int count;
  Reach reach;
};

template <class Visit>
void for_each_span(const Axis& axis, int begin, int end, Visit visit) {
  const int period = axis.period();
  for (int phase = begin; phase < begin + period; ++phase) {
    for (int position = phase; position < end;) {
      Span span{position, 0, axis.reach(position)};
      for (; position < end; position += period, ++span.count) {
        const Reach reach = axis.reach(position);
        if (reach.first_tap != span.reach.first_tap || reach.taps != span.reach.taps) break;
      }
      visit(span);
    }
  }
}

// The part of the source that one block reads, as words. Strides are in bytes.
struct Source {
  const std::byte* bytes;
  int first_row;
  int64_t image_stride;
  int64_t row_stride;
};

class Convolution : public Pass {
 public:
  static bool supports(const ConvForward&, const Multiplier&) { return true; }
  static bool supports(const ConvBackwardData& conv, const Multiplier& multiplier) {
    return conv.shape.filters % multiplier.values_per_word() == 0;
  }

  Convolution(const ConvForward& conv, const Multiplier& multiplier)
      : Convolution(multiplier, Geometry::forward(conv.shape, multiplier), conv.shape, conv.x,
                    conv.weight, conv.shape.filters,
                    {conv.dtype, conv.y, {}, as<float>(conv.bias), conv.relu}) {}

  Convolution(const ConvBackwardData& conv, const Multiplier& multiplier)
      : Convolution(multiplier, Geometry::transposed(conv.shape), conv.shape, conv.dy, conv.weight,
                    conv.shape.channels,
                    {.dtype = conv.dtype, .values = conv.dx, .mask = {conv.x}}) {
    if (conv.x == nullptr) return;
    bias_sums_ = {as<float>(conv.dbias), panels_.columns, blocks_.count(),
                  reserve(panels_.padded_columns(), blocks_.count())};
  }

  void run(const Context& context) const {
    Tasks tasks(blocks_.count() * panel_groups_, threads_);
#pragma omp parallel
    {
      bias_sums_.clear(context);
#pragma omp for collapse(2)
      for (int panel = 0; panel < panels_.count; ++panel) {
        for (int tap = 0; tap < geometry_.taps(); ++tap) pack_weights(context, panel, tap);
      }
      tasks.take_all([&](int task) {
        convolve_block(context, task / panel_groups_,
                       Part(panels_.count, panel_groups_, task % panel_groups_));
      });
      bias_sums_.add_up(context);
    }
  }

 private:
  static constexpr int gathered_pixels = 240;
  static constexpr int short_sum = 16;  // steps

  Convolution(const Multiplier& multiplier, const Geometry& geometry, const ConvShape& shape,
              const void* source, const void* weight, int out_channels, const Result& result)
      : Pass(multiplier),
        geometry_(geometry),
        source_{result.dtype, source, shape.images * geometry.y.source_size, geometry.row_values},
        weight_{result.dtype, weight, shape.filters, shape.taps() * shape.channels},
        result_(result),
        panels_(multiplier, out_channels),
        tap_words_(multiplier.words_for(geometry.depth)),
        panel_groups_(std::min(panels_.count, ceil_div(threads_, shape.images))),
        blocks_(shape.images, geometry.y.positions,
                multiplier.value_bytes() * geometry.row_values * geometry.y.source_per_period(),
                threads_ == 1 ? 1 : ceil_div(4 * threads_, panel_groups_)),
        is_copied_(geometry.is_folded || result.dtype != multiplier.operand),
        packed_weights_(reserve(int64_t{geometry.taps()} * tap_words_ * panels_.padded_columns())),
        copy_(reserve_apart(is_copied_ ? copy_words() : 0, threads_)) {}

  int64_t copy_words() const {
    const int64_t rows = blocks_.most_images() * geometry_.y.most_sources(blocks_.most_rows());
    return rows * multiplier_.words_for(geometry_.padded_row_values) + multiplier_.lanes;
  }

  Word* weights_at(const Context& context, int panel, int64_t tap) const {
    return packed_weights_.in(context) +
           (panel * geometry_.taps() + tap) * tap_words_ * panels_.width;
  }

  void pack_weights(const Context& context, int panel, int tap) const {
    const int tap_values = weight_.columns / geometry_.taps();
    const Matrix weights = weight_.some_columns(tap * tap_values, tap_values);
    const int first = panels_.first(panel);
    Word* to = weights_at(context, panel, tap);
    if (geometry_.y.transposed) {
      pack_rows(multiplier_, weights.some_columns(first, panels_.width), to, panels_.width);
    } else {
      pack_transposed(multiplier_, weights.some_rows(first, panels_.width), to, panels_.width);
    }
  }

  Source source_of(const Context& context, Part images, Part rows) const {
    const int height = geometry_.y.source_size;
    const int64_t row_bytes = geometry_.padded_row_values * multiplier_.value_bytes();
    if (!is_copied_) return {source_.at(images.begin * height), 0, height * row_bytes, row_bytes};

    const int first_row = geometry_.y.first_source(rows.begin);
    const int row_count = geometry_.y.end_source(rows.end) - first_row;
    auto* copy = as<std::byte>(copy_.of_this_thread(context));
    if (geometry_.is_folded) std::memset(copy, 0, images.size() * row_count * row_bytes);
    std::byte* to = copy + geometry_.margin * multiplier_.value_bytes();
    for (int image = images.begin; image < images.end; ++image) {
      for (int row = first_row; row < first_row + row_count; ++row, to += row_bytes) {
        const Matrix from = source_.some_rows(image * height + row, 1);
        if (from.dtype == multiplier_.operand) {
          std::memcpy(to, from.values, from.columns * from.value_bytes());
        } else {
          multiplier_.make_words(from, {}, as<Word>(to), 0);
        }
      }
    }
    return {copy, first_row, row_count * row_bytes, row_bytes};
  }

  void convolve_block(const Context& context, int block, Part panels) const {
    const Part images = blocks_.images(block);
    const Part rows = blocks_.rows(block);
    const Source source = source_of(context, images, rows);
    for (int panel = panels.begin; panel < panels.end; ++panel) {
      for_each_span(geometry_.y, rows.begin, rows.end, [&](const Span& down) {
        for_each_span(geometry_.x, 0, geometry_.x.positions, [&](const Span& across) {
          convolve_region(context, source, block, panel, down, across);
        });
      });
    }
  }

  ReluMask mask_of(const Context& context, int block, int panel) const {
    if (result_.mask.activation == nullptr) return {};
    const int first = panels_.first(panel);
    return {as<std::byte>(result_.mask.activation) + first * source_.value_bytes(),
            bias_sums_.of_block(context, block) + first};
  }

  void convolve_region(const Context& context, const Source& source, int block, int panel,
                       const Span& down, const Span& across) const {
    const Part images = blocks_.images(block);
    const Axis &y = geometry_.y, &x = geometry_.x;
    const int64_t pixel_bytes = geometry_.channels * multiplier_.value_bytes();
    const int64_t out_pixel_bytes = panels_.columns * source_.value_bytes();
    const int64_t tap_bytes = tap_words_ * panels_.step_bytes();
    int64_t sources[gathered_pixels];
    int64_t results[gathered_pixels];
    Product product{
        .columns = panels_.columns_in(panel),
        .left = source.bytes,
        .left_rows = {.listed = sources},
        .right =
            weights_at(context, panel, down.reach.first_tap * x.window + across.reach.first_tap),
        .outer = {down.reach.taps, y.source_per_tap() * source.row_stride,
                  y.period() * x.window * tap_bytes},
        .middle = {across.reach.taps, x.source_per_tap() * pixel_bytes, x.period() * tap_bytes},
        .inner = {tap_words_, word_bytes, panels_.step_bytes()},
        .result = {result_.dtype,
                   as<std::byte>(result_.values) + panels_.first(panel) * source_.value_bytes(),
                   {.listed = results},
                   result_.bias != nullptr ? result_.bias + panels_.first(panel) : nullptr,
                   result_.relu,
                   mask_of(context, block, panel)}};

    const int pixels = images.size() * down.count * across.count;
    const int batches = ceil_div(pixels, gathered_pixels);
    const int batch = std::min(pixels, round_up(ceil_div(pixels, batches), 24));
    const int64_t source_step = x.source_per_period() * pixel_bytes;
    const int64_t result_step = x.period() * out_pixel_bytes;
    int gathered = 0;
    for (int image = 0; image < images.size(); ++image) {
      for (int row = 0; row < down.count; ++row) {
        const int source_row = down.reach.source + row * y.source_per_period() - source.first_row;
        const int64_t out_row =
            (images.begin + image) * y.positions + down.first + row * y.period();
        int64_t from = image * source.image_stride + source_row * source.row_stride +
                       across.reach.source * pixel_bytes;
        int64_t to = (out_row * x.positions + across.first) * out_pixel_bytes;
        for (int column = 0; column < across.count; ++column) {
          sources[gathered] = from + column * source_step;
          results[gathered] = to + column * result_step;
          if (++gathered == batch) multiply(product, std::exchange(gathered, 0));
        }
      }
    }
    if (gathered > 0) multiply(product, gathered);
  }

  // A short sum cannot hide its own writes, so it prefetches the pixels that follow.
  void multiply(Product product, int pixels) const {
    product.rows = pixels;
    const int steps = product.outer.count * product.middle.count * product.inner.count;
    const bool are_adjacent = product.result.rows[pixels - 1] - product.result.rows[0] <
                              2 * pixels * panels_.columns * source_.value_bytes();
    Matrix following{result_.dtype,
                     as<std::byte>(product.result.values) + product.result.rows[pixels - 1], pixels,
                     product.columns, panels_.columns};
    // As one row, so that pixels which share a cache line ask for it once.
    if (panels_.count == 1)
      following = {result_.dtype, following.values, 1, pixels * product.columns};
    Prefetcher upcoming[]{{following, std::max(1, pixels * steps)}};
    if ((geometry_.is_folded || steps <= short_sum) && are_adjacent) product.upcoming = upcoming;
    multiplier_.multiply(product);
  }

  Geometry geometry_;
  Matrix source_;
  Matrix weight_;
  Result result_;
  Panels panels_;
  int tap_words_;
  int panel_groups_;
  Blocks blocks_;
  bool is_copied_;
  ScratchArray packed_weights_;
  ScratchArray copy_;
  BiasSums bias_sums_;
};

const Registration registrations[]{register_pass<Convolution, ConvForward>(),
                                   register_pass<Convolution, ConvBackwardData>()};

}  // namespace
}  // namespace paraph::matmul
