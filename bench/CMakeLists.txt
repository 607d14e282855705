find_package(benchmark REQUIRED)
find_package(CLI11 2 REQUIRED)

add_executable(kernel_bench kernel_bench.cpp given_kernel.cpp kernel_timer.cpp network_kernels.cpp)
target_link_libraries(kernel_bench PRIVATE paraph_models CLI11::CLI11 benchmark::benchmark)

add_executable(step_bench step_bench.cpp)
target_link_libraries(step_bench PRIVATE paraph_models CLI11::CLI11 benchmark::benchmark)

# They only parse and call.
set_source_files_properties(kernel_bench.cpp step_bench.cpp PROPERTIES COMPILE_OPTIONS -O0)
