#pragma once

#include <cstddef>
#include <stdexcept>
#include <string_view>
#include <type_traits>

#include "kernels/device/bf16.h"

namespace paraph {

// `bytes` holds whatever is not a real number: pixels, pool winners, structs.
enum class DType { bytes, bf16, f32, f64 };

constexpr size_t size_of(DType dtype) {
  constexpr size_t sizes[] = {1, 2, 4, 8};
  return sizes[static_cast<int>(dtype)];
}

constexpr std::string_view name_of(DType dtype) {
  constexpr std::string_view names[] = {"bytes", "bf16", "f32", "f64"};
  return names[static_cast<int>(dtype)];
}

// The type of sums, master weights, biases and parameter gradients beside activations of type T.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;

constexpr DType wide(DType dtype) { return dtype == DType::bf16 ? DType::f32 : dtype; }

// Calls `body.operator()<T>()` with the C++ type of a floating `dtype`.
template <class Body>
decltype(auto) dispatch(DType dtype, Body&& body) {
  switch (dtype) {
    case DType::bf16:
      return body.template operator()<bf16>();
    case DType::f32:
      return body.template operator()<float>();
    case DType::f64:
      return body.template operator()<double>();
    default:
      throw std::logic_error("raw bytes have no arithmetic");
  }
}

// Kernel arguments hold untyped pointers, since the type is chosen at run time.
template <class T>
PARAPH_HD const T* as(const void* pointer) {
  return static_cast<const T*>(pointer);
}

template <class T>
PARAPH_HD T* as(void* pointer) {
  return static_cast<T*>(pointer);
}

}  // namespace paraph
