find_package(benchmark REQUIRED)

add_executable(kernel_bench kernel_bench.cpp)
target_link_libraries(kernel_bench PRIVATE paraph_kernels benchmark::benchmark)

add_executable(step_bench step_bench.cpp)
target_link_libraries(step_bench PRIVATE paraph_models benchmark::benchmark)
