cmake_minimum_required(VERSION 3.22)
project(paraph VERSION 0.1.0 LANGUAGES CXX)

set(PARAPH_CUDA auto CACHE STRING "How .cu files are built: auto, nvcc, emulated or off")
set(PARAPH_CUDA_ARCHITECTURES "75;80;90a" CACHE STRING "GPU architectures for nvcc")
option(PARAPH_SANITIZE "Build with ASan and UBSan" OFF)
option(PARAPH_WERROR "Treat compiler warnings as errors" OFF)
option(PARAPH_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/compiler.cmake)
include(cmake/cuda.cmake)

find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)

if(PARAPH_CUDA_MODE STREQUAL emulated)
  add_subdirectory(tools/emulator)
endif()
add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(models/data)
add_subdirectory(models/evaluation)

if(PARAPH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
