# CuTe needs the CUDA Toolkit's headers, and nothing else of it. conda-forge puts them beside its own.
find_path(PARAPH_CUTE_CUDA_HEADERS cuda_runtime_api.h REQUIRED
  HINTS ${PARAPH_CUTLASS_INCLUDE_DIR}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include
  PATHS /usr/local/cuda/include)

add_library(cute_layouts STATIC layouts.cpp)
target_include_directories(cute_layouts PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(cute_layouts SYSTEM PRIVATE
  ${PARAPH_CUTLASS_INCLUDE_DIR} ${PARAPH_CUTE_CUDA_HEADERS} ${PARAPH_CUTE_CUDA_HEADERS}/cccl)
target_compile_options(cute_layouts PRIVATE -O0)

add_executable(cute_test)
paraph_cuda_sources(cute_test layouts_test.cu)
target_link_libraries(cute_test PRIVATE cute_layouts paraph_kernels GTest::gmock GTest::gtest_main)
add_test(NAME cute_test COMMAND cute_test)
