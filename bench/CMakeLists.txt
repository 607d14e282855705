find_package(benchmark REQUIRED)
find_package(CLI11 2 REQUIRED)

add_library(paraph_cold_timer STATIC cold_timer.cpp)
target_link_libraries(paraph_cold_timer PUBLIC paraph_models)

add_executable(kernel_bench kernel_bench.cpp given_kernel.cpp kernel_timer.cpp network_kernels.cpp)
target_link_libraries(kernel_bench PRIVATE paraph_cold_timer CLI11::CLI11 benchmark::benchmark)

# Objects, because a test links them with variants that hang and crash.
add_library(paraph_sweep OBJECT sweep/journal.cpp sweep/main.cpp sweep/outputs.cpp sweep/sweep.cpp)
target_link_libraries(paraph_sweep
  PUBLIC paraph_cold_timer
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
add_executable(kernel_sweep)
target_link_libraries(kernel_sweep PRIVATE paraph_sweep)

add_executable(step_bench step_bench.cpp)
target_link_libraries(step_bench PRIVATE paraph_models CLI11::CLI11 benchmark::benchmark)

add_executable(metrics_bench metrics_bench.cpp)
target_link_libraries(metrics_bench PRIVATE paraph_models benchmark::benchmark)

# They only parse and call.
set_source_files_properties(kernel_bench.cpp step_bench.cpp sweep/journal.cpp sweep/main.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
