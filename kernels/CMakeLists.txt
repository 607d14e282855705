# Variants register themselves, so a new file in this tree needs no edit here.
file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)

if(PARAPH_CUDA_MODE STREQUAL nvcc)
  find_path(PARAPH_CUDNN_HEADERS cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(NOT PARAPH_CUDNN_HEADERS)
  list(FILTER cuda_sources EXCLUDE REGEX "/cudnn[^/]*\\.cu$")
endif()
if(PARAPH_CUDA_MODE STREQUAL off)
  list(FILTER cuda_sources INCLUDE REGEX "/plain\\.cu$")
else()
  list(FILTER host_sources EXCLUDE REGEX "/no_cuda\\.cpp$")
endif()

add_library(paraph_kernel_archive STATIC ${host_sources})
paraph_cuda_sources(paraph_kernel_archive ${cuda_sources})
target_include_directories(paraph_kernel_archive PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(paraph_kernel_archive
  PUBLIC fmt::fmt OpenMP::OpenMP_CXX PkgConfig::paraph_highway ${CMAKE_DL_LIBS})
if(PARAPH_CUDA_MODE STREQUAL nvcc)
  # CMake adds the runtime by itself only in a project that has enabled CUDA.
  target_link_libraries(paraph_kernel_archive INTERFACE $<LINK_ONLY:CUDA::cudart_static>)
endif()

set(simd_sources ${host_sources})
list(FILTER simd_sources INCLUDE REGEX "simd[^/]*\\.cpp$")
# Vectors never cross a library boundary, so GCC's notes on their ABI are noise.
set_source_files_properties(${simd_sources} PROPERTIES COMPILE_FLAGS -Wno-psabi)
if(NOT PARAPH_SANITIZE AND NOT PARAPH_RACES)
  set_source_files_properties(${simd_sources} PROPERTIES
    COMPILE_OPTIONS "-O3;-ffp-contract=fast;-fno-trapping-math")
endif()

# Nothing refers to a variant by symbol, so the linker must be told to keep them all.
add_library(paraph_kernels INTERFACE)
target_link_libraries(paraph_kernels INTERFACE
  "-Wl,--whole-archive,\"$<TARGET_FILE:$<TARGET_NAME:paraph_kernel_archive>>\",--no-whole-archive"
  paraph_kernel_archive)

set(PARAPH_DEBUG_KERNEL "" CACHE STRING "A file under kernels/ to build for gdb, such as lrn/tiled.cu")
if(PARAPH_DEBUG_KERNEL)
  if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${PARAPH_DEBUG_KERNEL})
    message(FATAL_ERROR "PARAPH_DEBUG_KERNEL: there is no kernels/${PARAPH_DEBUG_KERNEL}")
  endif()
  set_property(SOURCE ${PARAPH_DEBUG_KERNEL} APPEND PROPERTY COMPILE_OPTIONS -O0 -g)
endif()
