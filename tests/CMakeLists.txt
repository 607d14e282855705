find_package(GTest REQUIRED)

# One program from the files directly in a folder. Its .cu files need a GPU or the emulator.
function(paraph_test name folder)
  file(GLOB host_sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  file(GLOB cuda_sources CONFIGURE_DEPENDS ${folder}/*.cu)
  if(NOT host_sources AND NOT cuda_sources)
    return()
  endif()
  add_executable(${name} ${host_sources})
  if(cuda_sources AND NOT PARAPH_CUDA_MODE STREQUAL off)
    paraph_cuda_sources(${name} ${cuda_sources})
  endif()
  target_link_libraries(${name} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

paraph_test(kernels_test kernels paraph_kernels)
# Relative to the program, so that a build can be carried to a machine with a GPU.
file(RELATIVE_PATH fixtures ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/kernels/fixtures)
set_source_files_properties(kernels/ptx_test.cu kernels/ptx_sm90_test.cu
  PROPERTIES COMPILE_DEFINITIONS PARAPH_FIXTURES="${fixtures}")
paraph_test(engine_test engine paraph_engine)
paraph_test(data_test models/data paraph_data)
paraph_test(protocol_test models/evaluation paraph_models)
paraph_test(training_test models/training paraph_models)
paraph_test(report_test models/report paraph_report)
paraph_test(fuzz_test fuzz paraph_models)
paraph_test(apps_test apps paraph_data nlohmann_json::nlohmann_json)
add_dependencies(apps_test paraph)
set_source_files_properties(apps/stored_model_test.cpp PROPERTIES COMPILE_DEFINITIONS
  PARAPH_STORED_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/apps/format_1.safetensors")
set_source_files_properties(apps/resume_test.cpp PROPERTIES COMPILE_DEFINITIONS
  PARAPH_STORED_RUN="${CMAKE_CURRENT_SOURCE_DIR}/apps/format_1_run")
if(PARAPH_CUDA_MODE STREQUAL emulated)
  paraph_test(emulator_test emulator paraph_kernels)
  set(PARAPH_CUTLASS_INCLUDE_DIR "" CACHE PATH "CuTe's headers, to check the emulator's layouts")
  if(PARAPH_CUTLASS_INCLUDE_DIR)
    add_subdirectory(emulator/cute)
  endif()
endif()

if(PARAPH_RACES)
  # The test brings its own OpenMP runtime. With none linked, a call that it lacks fails to link.
  set_target_properties(OpenMP::OpenMP_CXX PROPERTIES INTERFACE_LINK_LIBRARIES "")
  paraph_test(races_test races paraph_kernels paraph_data)
endif()

# The list of ops comes from their files, so that one with no gradient check cannot be overlooked.
file(GLOB op_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/engine/ops ../engine/ops/*.h)
string(REGEX REPLACE "\\.h;?" " " op_files "${op_files}")
set_source_files_properties(engine/gradient_check_test.cpp
  PROPERTIES COMPILE_DEFINITIONS "PARAPH_OP_FILES=\"${op_files}\"")

# For the comparisons with PyTorch, which pytest runs.
add_executable(twin_dump twins/twin_dump.cpp)
target_link_libraries(twin_dump PRIVATE paraph_models)

# For the test of tools/gpu-check, likewise.
if(PARAPH_CUDA_MODE STREQUAL emulated)
  add_executable(planted_sweep gpu_check/planted_variants.cpp)
  target_link_libraries(planted_sweep PRIVATE paraph_sweep)
endif()
