// ldmatrix, stmatrix and mma.sync. All deal in 8x8 matrices of 16-bit values, of which lane l holds
// row l / 4, columns 2 * (l % 4) and the next, in one register.
#include <algorithm>

#include "tools/emulator/card.h"
#include "tools/emulator/ptx.h"
#include "tools/emulator/ptx_sm90.h"
#include "tools/emulator/warp.h"

namespace paraph {

using namespace emulator;

namespace {

struct LoadOperands {
  uint32_t* out;
  const uint16_t* row;
};

void count_conflicts(const uint16_t* const (&rows)[8]) {
  int passes[8] = {};  // by group of four banks
  for (int row = 0; row < 8; ++row) {
    const bool is_broadcast = std::find(rows, rows + row, rows[row]) != rows + row;
    if (!is_broadcast) ++passes[reinterpret_cast<uintptr_t>(rows[row]) / 16 % 8];
  }
  ++ldmatrix_bank_counts().matrices;
  ldmatrix_bank_counts().conflicts += *std::max_element(passes, passes + 8) - 1;
}

template <bool transposed>
void execute_ldmatrix(void* const* operands, uint32_t) {
  const auto of = [&](int lane) { return static_cast<LoadOperands*>(operands[lane]); };
  for (int matrix = 0; matrix < 4; ++matrix) {
    const uint16_t* rows[8];
    for (int row = 0; row < 8; ++row) rows[row] = of(8 * matrix + row)->row;
    count_conflicts(rows);
    const auto at = [&](int row, int column) -> uint32_t {
      return transposed ? rows[column][row] : rows[row][column];
    };
    for (int lane = 0; lane < 32; ++lane) {
      const int row = lane / 4;
      const int column = 2 * (lane % 4);
      of(lane)->out[matrix] = at(row, column) | at(row, column + 1) << 16;
    }
  }
}

template <bool transposed>
void ldmatrix(uint32_t* out, const void* row) {
  static constexpr WarpInstruction instruction{"ldmatrix", execute_ldmatrix<transposed>, true};
  check_shared(row, 16, 16, instruction.name);
  LoadOperands operands{out, static_cast<const uint16_t*>(row)};
  meet(instruction, &operands);
}

struct StoreOperands {
  const uint32_t* in;
  uint16_t* row;
};

void execute_stmatrix(void* const* operands, uint32_t) {
  const auto of = [&](int lane) { return static_cast<StoreOperands*>(operands[lane]); };
  for (int matrix = 0; matrix < 4; ++matrix) {
    for (int element = 0; element < 64; ++element) {
      of(8 * matrix + element / 8)->row[element % 8] =
          of(element / 2)->in[matrix] >> element % 2 * 16;
    }
  }
}

void stmatrix(void* row, const uint32_t* in) {
  static constexpr WarpInstruction instruction{"stmatrix", execute_stmatrix, true};
  require_card(90, instruction.name);
  check_shared(row, 16, 16, instruction.name);
  StoreOperands operands{in, static_cast<uint16_t*>(row)};
  meet(instruction, &operands);
}

struct MmaOperands {
  float* sum;
  const uint32_t* a;
  uint32_t b[2];
};

float low_half(uint32_t pair) { return std::bit_cast<float>(pair << 16); }
float high_half(uint32_t pair) { return std::bit_cast<float>(pair & 0xffff0000); }

void execute_mma(void* const* operands, uint32_t) {
  float a[16][16];  // [k][m]
  float b[16][8];   // [k][n]
  for (int lane = 0; lane < 32; ++lane) {
    const auto& own = *static_cast<MmaOperands*>(operands[lane]);
    const int row = lane / 4;
    const int k = 2 * (lane % 4);
#pragma GCC unroll 4
    for (int index = 0; index < 4; ++index) {
      a[k + index / 2 * 8][row + index % 2 * 8] = low_half(own.a[index]);
      a[k + index / 2 * 8 + 1][row + index % 2 * 8] = high_half(own.a[index]);
    }
#pragma GCC unroll 2
    for (int index = 0; index < 2; ++index) {
      b[k + index * 8][row] = low_half(own.b[index]);
      b[k + index * 8 + 1][row] = high_half(own.b[index]);
    }
  }
  for (int n = 0; n < 8; ++n) {
    float column[16] = {};
    for (int k = 0; k < 16; ++k) {
#pragma GCC unroll 16
      for (int m = 0; m < 16; ++m) column[m] += a[k][m] * b[k][n];
    }
    for (int m = 0; m < 16; ++m) {
      static_cast<MmaOperands*>(operands[m % 8 * 4 + n / 2])->sum[m / 8 * 2 + n % 2] += column[m];
    }
  }
}

}  // namespace

BankCounts& emulator::ldmatrix_bank_counts() {
  static BankCounts counts;
  return counts;
}

void ldmatrix_x4(uint32_t (&out)[4], const void* row) { ldmatrix<false>(out, row); }
void ldmatrix_x4_trans(uint32_t (&out)[4], const void* row) { ldmatrix<true>(out, row); }
void stmatrix_x4(void* row, const uint32_t (&in)[4]) { stmatrix(row, in); }

void mma_m16n8k16(float (&sum)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1) {
  static constexpr WarpInstruction instruction{"mma.m16n8k16", execute_mma, true};
  require_card(80, instruction.name);
  MmaOperands operands{sum, a, {b0, b1}};
  meet(instruction, &operands);
}

}  // namespace paraph
