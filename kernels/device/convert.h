// Between numbers on the host and the bytes of a run-time dtype.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/device/dtype.h"

namespace paraph {

template <class Real>
std::vector<std::byte> encode(std::span<const Real> values, DType dtype) {
  std::vector<std::byte> bytes(values.size() * size_of(dtype));
  dispatch(dtype, [&]<class T>() {
    std::ranges::transform(values, as<T>(bytes.data()), [](Real value) { return T(value); });
  });
  return bytes;
}

template <class Real>
std::vector<Real> decode(std::span<const std::byte> bytes, DType dtype) {
  return dispatch(dtype, [&]<class T>() {
    const T* values = as<T>(static_cast<const void*>(bytes.data()));
    return std::vector<Real>(values, values + bytes.size() / sizeof(T));
  });
}

}  // namespace paraph
