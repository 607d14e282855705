add_executable(siamese siamese.cpp)
target_link_libraries(siamese PRIVATE paraph_engine)

# The solutions to the exercises of docs/guide.md.
find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

# Objects, since nothing refers to a variant by symbol and an archive would drop it.
add_library(softsign OBJECT softsign/simd.cpp)
paraph_cuda_sources(softsign softsign/plain.cu)
if(NOT PARAPH_CUDA_MODE STREQUAL off)
  paraph_cuda_sources(softsign softsign/strided.cu)
endif()
target_link_libraries(softsign PUBLIC paraph_engine)

add_executable(softsign_test softsign/test.cpp)
target_link_libraries(softsign_test PRIVATE softsign GTest::gtest_main)
add_test(NAME softsign_test COMMAND softsign_test)

add_executable(softsign_bench softsign/bench.cpp ../bench/kernel_timer.cpp)
target_link_libraries(softsign_bench PRIVATE softsign paraph_cold_timer benchmark::benchmark)
