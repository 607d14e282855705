#include "kernels/check/operands.h"

#include <algorithm>
#include <cmath>

#include "kernels/device/convert.h"
#include "kernels/device/philox.h"

namespace paraph {
namespace {

// All ones is a NaN in every floating type.
constexpr uint8_t poison = 0xff;
constexpr size_t guard_bytes = 1024;

// Calls `use(index, share)` with a share in [0, 1) for every index.
template <class Use>
void for_each_draw(int64_t count, uint64_t seed, Use use) {
#pragma omp parallel for if (count > 100000)
  for (int64_t first = 0; first < count; first += 4) {
    const PhiloxWords words = philox({static_cast<uint32_t>(first), 0, 0, 0}, seed);
    const uint32_t draws[] = {words.x, words.y, words.z, words.w};
    for (int64_t index = first; index < std::min(first + 4, count); ++index) {
      use(index, draws[index - first] * 0x1p-32);
    }
  }
}

}  // namespace

std::vector<std::byte> Operands::draw(int64_t count, Range range, DType rounded_as,
                                      DType stored_as) const {
  if (!has_memory_) return {};
  std::vector<std::byte> bytes(count * size_of(stored_as));
  dispatch(stored_as, [&]<class T>() {
    for_each_draw(count, operands_.size(), [&](int64_t index, double share) {
      double value = std::max(range.floor, range.from + (range.to - range.from) * share);
      if (range.step != 0) value = std::floor(value / range.step) * range.step;
      if (rounded_as == DType::f32) value = static_cast<float>(value);
      if (rounded_as == DType::bf16) value = bf16(static_cast<float>(value));
      as<T>(bytes.data())[index] = T(value);
    });
  });
  return bytes;
}

void* Operands::add(std::string name, DType dtype, size_t bytes, std::vector<std::byte> initial) {
  if (!has_memory_) return this;
  Buffer memory(device_, bytes + 2 * guard_bytes);
  std::byte* data = memory.data() + guard_bytes;
  device_.fill(memory.data(), poison, bytes + 2 * guard_bytes);
  if (!initial.empty()) device_.upload(data, initial.data(), bytes);
  if (name.empty()) initial = std::vector<std::byte>();
  operands_.push_back({std::move(name), dtype, bytes, std::move(memory), std::move(initial)});
  return data;
}

const void* Operands::input(int64_t count, Range range) {
  return add("", stored_, count * size_of(stored_), draw(count, range, tested_, stored_));
}

const void* Operands::wide_input(int64_t count, Range range) {
  return wide_state("", count, range);
}

const void* Operands::wide_input(const std::vector<double>& values) {
  const DType dtype = wide(stored_);
  return add("", dtype, values.size() * size_of(dtype), encode<double>(values, dtype));
}

const uint8_t* Operands::byte_input(int64_t count, int below) {
  std::vector<std::byte> bytes(has_memory_ ? count : 0);
  for_each_draw(std::ssize(bytes), operands_.size(), [&](int64_t index, double share) {
    bytes[index] = static_cast<std::byte>(static_cast<int>(share * below));
  });
  return as<uint8_t>(add("", DType::bytes, count, std::move(bytes)));
}

void* Operands::output(std::string name, int64_t count) {
  return add(std::move(name), stored_, count * size_of(stored_));
}

void* Operands::wide_output(std::string name, int64_t count) {
  return add(std::move(name), wide(stored_), count * size_of(wide(stored_)));
}

bf16* Operands::bf16_output(std::string name, int64_t count) {
  return as<bf16>(add(std::move(name), DType::bf16, count * sizeof(bf16)));
}

uint8_t* Operands::byte_output(std::string name, int64_t count) {
  return as<uint8_t>(add(std::move(name), DType::bytes, count));
}

void* Operands::wide_state(std::string name, int64_t count, Range range) {
  const DType dtype = wide(stored_);
  return add(std::move(name), dtype, count * size_of(dtype),
             draw(count, range, wide(tested_), dtype));
}

uint8_t* Operands::byte_state(std::string name, uint8_t value) {
  return as<uint8_t>(add(std::move(name), DType::bytes, 1, {std::byte{value}}));
}

void* Operands::workspace(size_t bytes) { return add("", DType::bytes, bytes); }

std::vector<std::byte> Operands::read(const Operand& operand) const {
  std::vector<std::byte> bytes(operand.bytes);
  device_.download(bytes.data(), operand.memory.data() + guard_bytes, bytes.size());
  return bytes;
}

void Operands::reset_results() {
  for (const Operand& operand : operands_) {
    if (operand.name.empty()) continue;
    std::byte* data = operand.memory.data() + guard_bytes;
    if (operand.initial.empty()) {
      device_.fill(data, poison, operand.bytes);
    } else {
      device_.upload(data, operand.initial.data(), operand.bytes);
    }
  }
}

bool Operands::guards_intact() const {
  std::vector<uint8_t> guard(guard_bytes);
  for (const Operand& operand : operands_) {
    for (const size_t offset : {size_t{0}, guard_bytes + operand.bytes}) {
      device_.download(guard.data(), operand.memory.data() + offset, guard_bytes);
      if (std::ranges::count(guard, poison) != guard_bytes) return false;
    }
  }
  return true;
}

}  // namespace paraph
