# Settles PARAPH_CUDA_MODE (nvcc, emulated or off) and how .cu files are compiled in it.

include(${CMAKE_CURRENT_LIST_DIR}/cuda_sources.cmake)

set(PARAPH_CUDA_MODE ${PARAPH_CUDA})
if(PARAPH_CUDA STREQUAL auto)
  find_package(CUDAToolkit 12 QUIET)
  if(CUDAToolkit_FOUND)
    set(PARAPH_CUDA_MODE nvcc)
  else()
    set(PARAPH_CUDA_MODE off)
  endif()
endif()
message(STATUS "Paraph's CUDA kernels: ${PARAPH_CUDA_MODE}")

if(PARAPH_CUDA_MODE STREQUAL nvcc)
  paraph_enable_nvcc()
  set(CMAKE_CUDA_FLAGS_RELEASE "-O2")
  set(cuda_flags --extended-lambda --expt-relaxed-constexpr -lineinfo
                 -Xfatbin=-compress-all -Xcompiler=-fopenmp)
  # fmt 9 turns constexpr off under nvcc, and its own format check then fails to compile.
  list(APPEND cuda_flags -DFMT_USE_CONSTEXPR=1)
  foreach(architecture IN LISTS PARAPH_CUDA_ARCHITECTURES)
    list(APPEND cuda_flags -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  if(80 IN_LIST PARAPH_CUDA_ARCHITECTURES)
    # PTX for the driver to compile on cards newer than the build.
    list(APPEND cuda_flags -gencode=arch=compute_80,code=compute_80)
  endif()
  if(PARAPH_WERROR)
    set(paraph_nvcc_warnings -Werror=all-warnings)
  endif()
else()
  set(cuda_flags -Wno-unknown-pragmas)
endif()

if(PARAPH_CUDA_MODE STREQUAL emulated)
  # For .cu files only, so that host files compile exactly as in the release preset. The compiler's
  # alignment checks call a handler in the emulator's fault.cpp and need no sanitizer library.
  list(APPEND cuda_flags -DPARAPH_EMULATED -I${PROJECT_SOURCE_DIR}/tools/emulator/include
                         -fno-strict-aliasing -fsanitize=alignment -fsanitize-recover=alignment)
endif()

paraph_set_cuda_mode(${PARAPH_CUDA_MODE} ${cuda_flags})
