# Another project, which tests/package/run copies out of the checkout together with examples/.
cmake_minimum_required(VERSION 3.22)
project(other LANGUAGES CXX)
enable_testing()

if(PARAPH_URL)
  include(FetchContent)
  FetchContent_Declare(paraph GIT_REPOSITORY ${PARAPH_URL} GIT_TAG main)
  FetchContent_MakeAvailable(paraph)
else()
  find_package(paraph REQUIRED)
  add_executable(judge judge.cpp)
  target_link_libraries(judge PRIVATE paraph::models paraph::report)
endif()

add_executable(siamese examples/siamese.cpp)
target_link_libraries(siamese PRIVATE paraph::engine)

# Without this, the project never enables CUDA.
if(WITH_OWN_KERNEL)
  find_package(GTest REQUIRED)
  add_executable(own_layer_test own_layer_test.cpp)
  paraph_cuda_sources(own_layer_test examples/softsign/plain.cu)
  target_include_directories(own_layer_test PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(own_layer_test PRIVATE paraph::engine GTest::gtest_main)
  add_test(NAME own_layer_test COMMAND own_layer_test)
endif()
