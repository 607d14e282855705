// CUDA's vector types, with the alignment that the hardware demands of each.
#pragma once

#define PARAPH_VECTOR_TYPES(name, T)                         \
  struct alignas(2 * sizeof(T)) name##2 {                    \
    T x, y;                                                  \
  };                                                         \
  struct alignas(4 * sizeof(T)) name##4 {                    \
    T x, y, z, w;                                            \
  };                                                         \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; } \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

PARAPH_VECTOR_TYPES(uchar, unsigned char)
PARAPH_VECTOR_TYPES(ushort, unsigned short)
PARAPH_VECTOR_TYPES(int, int)
PARAPH_VECTOR_TYPES(uint, unsigned)
PARAPH_VECTOR_TYPES(float, float)
#undef PARAPH_VECTOR_TYPES

struct alignas(16) double2 {
  double x, y;
};
inline double2 make_double2(double x, double y) { return {x, y}; }

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
