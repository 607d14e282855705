#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "kernels/device/device.h"
#include "kernels/device/dtype.h"

namespace paraph {

// Values are drawn evenly from [from, to), then raised to at least `floor`.
struct Range {
  double from = -1;
  double to = 1;
  double floor = -std::numeric_limits<double>::infinity();
  // If not zero, they are also rounded down to a multiple of this, which can make sums exact.
  double step = 0;
};

// Like the output of a ReLU: half zeros.
constexpr Range rectified_range{-1, 1, 0};

// Makes the operands of one case. Inputs are seeded, so that two sets hold the same numbers;
// outputs are poisoned; and every buffer lies between guard bytes that read as NaN.
class Operands {
 public:
  // Inputs are rounded as `tested` would hold them and stored as `stored`, so the f64 reference
  // sees exactly what the variant sees. `images` is the batch size for a network's shapes.
  Operands(Device& device, DType tested, DType stored, int images)
      : device_(device), tested_(tested), stored_(stored), images_(images) {}

  // Only good for asking which variants support a case: its pointers lead nowhere.
  static Operands without_memory(Device& device, DType dtype, int images) {
    Operands operands(device, dtype, dtype, images);
    operands.has_memory_ = false;
    return operands;
  }

  DType dtype() const { return stored_; }
  DType tested_dtype() const { return tested_; }
  int images() const { return images_; }
  Device& device() const { return device_; }

  const void* input(int64_t count, Range range = {});
  const void* wide_input(int64_t count, Range range = {});
  const void* wide_input(const std::vector<double>& values);
  const uint8_t* byte_input(int64_t count, int below);

  template <class Value>
  const Value* given(const std::vector<Value>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return as<Value>(add("", DType::bytes, bytes.size(), {bytes.begin(), bytes.end()}));
  }

  void* output(std::string name, int64_t count);
  void* wide_output(std::string name, int64_t count);
  bf16* bf16_output(std::string name, int64_t count);
  uint8_t* byte_output(std::string name, int64_t count);

  // Read and written in place.
  void* wide_state(std::string name, int64_t count, Range range = {});
  uint8_t* byte_state(std::string name, uint8_t value);

  void* workspace(size_t bytes);

  struct Operand {
    std::string name;  // empty unless it is a result
    DType dtype;
    size_t bytes;
    Buffer memory;
    std::vector<std::byte> initial;  // kept for state
  };

  const std::vector<Operand>& all() const { return operands_; }
  std::vector<std::byte> read(const Operand& operand) const;
  // Poisons the outputs again and restores the state, ready for the next variant.
  void reset_results();
  bool guards_intact() const;

 private:
  std::vector<std::byte> draw(int64_t count, Range range, DType rounded_as, DType stored_as) const;
  void* add(std::string name, DType dtype, size_t bytes, std::vector<std::byte> initial = {});

  Device& device_;
  DType tested_;
  DType stored_;
  int images_;
  bool has_memory_ = true;
  std::vector<Operand> operands_;
};

}  // namespace paraph
