// What is per channel in the `simd` rung: constants, sums, and the walk over [rows][channels].
// Include this in place of simd.h.
//
// Memory is always read in order. A strip is as many rows as fill a whole number of packs, and its
// constants and sums lie in tables that stay in L1, so any channel count runs at full width.
#include "kernels/device/simd_pack.h"

#ifndef PARAPH_SIMD_COLUMNS_ONCE
#define PARAPH_SIMD_COLUMNS_ONCE
#include <array>
#include <numeric>
#include <utility>

#include "kernels/device/columns.h"

namespace paraph {

constexpr int widest_pack = 2 * most_lanes;

// Long enough that a sum has been stored before its next addition comes.
inline int strip_width(int channels) {
  const int period = std::lcm(channels, widest_pack);
  return period * ceil_div(256, period);
}

// A thread's sums: a float and a double for each column.
inline size_t channel_sum_bytes(int width) { return width * (sizeof(float) + sizeof(double)); }

// Room for the tables of any one kernel: at most five constants and two sums a channel.
template <class Kernel>
size_t channel_workspace(const Kernel& op, const DeviceInfo& /*device*/) {
  const int width = strip_width(op.shape.channels);
  return 5 * Scratch::bytes_for<float>(width) +
         2 * Scratch::bytes_for_shares<std::byte>(channel_sum_bytes(width));
}

}  // namespace paraph
#endif

#if defined(PARAPH_SIMD_COLUMNS_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef PARAPH_SIMD_COLUMNS_TOGGLE
#undef PARAPH_SIMD_COLUMNS_TOGGLE
#else
#define PARAPH_SIMD_COLUMNS_TOGGLE
#endif

HWY_BEFORE_NAMESPACE();
namespace paraph::HWY_NAMESPACE {

// Lays out the tables of one launch. Column `i` of `width` belongs to channel `i % channels`.
struct Tables {
  Scratch scratch;
  int channels;
  int width;

  int padded_width() const { return round_up(width, widest_pack); }
};

inline Tables strip_tables(const Context& context, Columns shape) {
  return {Scratch(context.workspace), shape.channels, strip_width(shape.channels)};
}

template <class T>
HWY_INLINE Pack<T> load_table(const float* from) {
  if constexpr (std::is_same_v<T, float>) {
    return {load(from)};
  } else {
    return {load(from), load(from + lanes)};
  }
}

HWY_INLINE void store_table(const Pack<float>& pack, float* to) { store(pack.all, to); }

HWY_INLINE void store_table(const Pack<bf16>& pack, float* to) {
  store(pack.even, to);
  store(pack.odd, to + lanes);
}

// The simplest formula that differs by channel.
struct Shift {
  float amount;

  float operator()(float x) const { return x + amount; }
};

template <size_t>
using Float = float;

// A formula for each channel: a struct of floats with a call operator, such as ChannelNormalizer.
template <class T, class Formula, class = std::make_index_sequence<sizeof(Formula) / sizeof(float)>>
class PerChannel;

template <class T, class Formula, size_t... field>
class PerChannel<T, Formula, std::index_sequence<field...>> {
 public:
  template <class OfChannel>
  PerChannel(Tables& tables, const OfChannel& of_channel)
      : table_(tables.scratch.take<float>(fields * tables.padded_width())) {
    for (int channel = 0; channel < tables.channels; ++channel) {
      const Formula formula = of_channel(channel);
      const auto constants = std::bit_cast<std::array<float, fields>>(formula);
      for (int column = channel; column < tables.padded_width(); column += tables.channels) {
        const int place = Pack<T>::place_of(column);
        float* first = table_ + place / size * size * fields + place % size;
        ((first[field * size] = constants[field]), ...);
      }
    }
  }

  // The formulas of one pack of channels, in registers.
  struct Loaded {
    Pack<T> constants[sizeof...(field)];

    template <class... Packs>
    HWY_INLINE Pack<T> operator()(const Packs&... inputs) const {
      const auto apply = [](Float<field>... fields, auto... values) {
        return Formula{fields...}(values...);
      };
      return lanewise(apply, constants[field]..., inputs...);
    }
  };

  HWY_INLINE Loaded operator[](int64_t column) const {
    return {{load_table<T>(table_ + column * fields + field * size)...}};
  }

 private:
  static constexpr int fields = sizeof...(field);
  static constexpr int size = pack_size<T>;

  float* table_;
};

// A pack's place in the tensor and in the tables. Only the tensor's last has `count` below its
// size.
struct Place {
  int64_t at;
  int64_t column;
  int count;
};

// One sum for each channel, in a fixed order. A thread adds in floats, and moves them to doubles
// before their rounding errors can pile up. The threads' doubles are added last.
template <class T>
class ChannelSums {
 public:
  // The most additions to a column between two flushes.
  static constexpr int flush_period = 128;

  // What one thread adds to.
  struct Partial {
    float* recent;
    double* settled;
    int width;

    HWY_INLINE void add(int64_t column, const Pack<T>& values) const {
      store_table(load_table<T>(recent + column) + values, recent + column);
    }

    HWY_INLINE void add(Place place, const Pack<T>& values) const {
      if (place.count == pack_size<T>) return add(place.column, values);
      // Zeros were loaded past the end, but a formula may have made something of them.
      const auto inside = hn::VecFromMask(bits_tag<T>, hn::FirstN(bits_tag<T>, place.count));
      const auto keep = [](Floats value, Floats flag) {
        return hn::IfThenZeroElse(hn::Eq(flag, splat(0)), value);
      };
      add(place.column, vectorwise(keep, values, widen<T>(inside)));
    }

    void flush() const {
      for (int place = 0; place < width; ++place) settled[place] += std::exchange(recent[place], 0);
    }
  };

  explicit ChannelSums(Tables& tables)
      : tables_(tables),
        shares_(cpu_threads()),
        sums_(tables.scratch.take_for_shares<std::byte>(channel_sum_bytes(tables.padded_width()))) {
  }

  Partial start(Share share) const {
    const Partial partial = partial_of(share.index);
    std::fill_n(partial.recent, partial.width, 0);
    std::fill_n(partial.settled, partial.width, 0);
    return partial;
  }

  double total(int channel) const {
    double sum = 0;
    for (int share = 0; share < shares_; ++share) {
      for (int column = channel; column < tables_.width; column += tables_.channels) {
        sum += partial_of(share).settled[Pack<T>::place_of(column)];
      }
    }
    return sum;
  }

  void store_totals(void* wide) const {
    for (int channel = 0; channel < tables_.channels; ++channel) {
      as<float>(wide)[channel] = static_cast<float>(total(channel));
    }
  }

 private:
  Partial partial_of(int share) const {
    const int width = tables_.padded_width();
    return {as<float>(sums_[share]), as<double>(sums_[share] + width * sizeof(float)), width};
  }

  Tables tables_;
  int shares_;
  PerShare<std::byte> sums_;
};

// Calls `body(place, partials...)` for every pack of the tensor, with this thread's part of each
// sum. Each thread has its own copy of `body`, which may be mutable.
template <class T, class Body, class... Sums>
void for_each_pack(Columns shape, const Body& body, const Sums&... sums) {
  constexpr int size = pack_size<T>;
  const int width = strip_width(shape.channels);
  const auto walk = [=](Share share) {
    const std::array<typename ChannelSums<T>::Partial, sizeof...(Sums)> partials{
        sums.start(share)...};
    Body own = body;
    const auto visit = [&]<size_t... sum>(Place place, std::index_sequence<sum...>) {
      own(place, partials[sum]...);
    };
    constexpr std::index_sequence_for<Sums...> each_sum;
    const Share::Span span = share.of(shape.count(), width);
    const int64_t batch = int64_t{width} * ChannelSums<T>::flush_period;
    for (int64_t begin = span.begin; begin < span.end; begin += batch) {
      const int64_t end = std::min(begin + batch, span.end);
      int64_t at = begin;
      int64_t column = 0;
      for (; at + size <= end; at += size) {
        visit({at, column, size}, each_sum);
        column = column + size == width ? 0 : column + size;
      }
      if (at < end) visit({at, column, static_cast<int>(end - at)}, each_sum);
      for (const auto& partial : partials) partial.flush();
    }
  };
  constexpr int64_t few_values = 16 << 10;
  on_all_threads(walk, shape.count() < few_values);
}

}  // namespace paraph::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif  // PARAPH_SIMD_COLUMNS_TOGGLE
