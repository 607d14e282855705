#pragma once

// Its macros that poison memory do nothing without ASan. It also gives GCC a __has_feature.
#include <sanitizer/asan_interface.h>

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define PARAPH_UNDER_ASAN
#endif
