# paraph_cuda_sources(TARGET FILE.cu...), for Paraph and for the projects that use it.

function(paraph_set_cuda_mode mode)
  set_property(GLOBAL PROPERTY PARAPH_CUDA_MODE ${mode})
  set_property(GLOBAL PROPERTY PARAPH_CUDA_FLAGS ${ARGN})
endfunction()

# These two are macros, since a function cannot enable a language.
macro(paraph_enable_nvcc)
  find_package(CUDAToolkit 12 REQUIRED)
  if(NOT CMAKE_CUDA_COMPILER_LOADED)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    enable_language(CUDA)
  endif()
  # Older CMake has no flag for CUDA C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endmacro()

# Adds .cu files to a target, compiled as Paraph's own are. Without nvcc the host compiler takes them.
macro(paraph_cuda_sources target)
  get_property(paraph_mode GLOBAL PROPERTY PARAPH_CUDA_MODE)
  get_property(paraph_flags GLOBAL PROPERTY PARAPH_CUDA_FLAGS)
  target_sources(${target} PRIVATE ${ARGN})
  if(paraph_mode STREQUAL "nvcc")
    paraph_enable_nvcc()
    list(APPEND paraph_flags ${paraph_nvcc_warnings})
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${paraph_flags}>")
    # CMake before 3.27 cannot spell sm_90a, so the architectures are among the flags.
    set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES OFF CUDA_STANDARD 20)
  else()
    set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${paraph_flags}")
  endif()
  if(paraph_mode STREQUAL "emulated")
    target_link_libraries(${target} PRIVATE paraph_emulator)
  endif()
endmacro()
