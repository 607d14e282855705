# Settles PARAPH_CUDA_MODE (nvcc, emulated or off) and defines paraph_cuda_sources().

set(PARAPH_CUDA_MODE ${PARAPH_CUDA})
if(PARAPH_CUDA STREQUAL auto)
  find_package(CUDAToolkit 12 QUIET)
  if(CUDAToolkit_FOUND)
    set(PARAPH_CUDA_MODE nvcc)
  else()
    set(PARAPH_CUDA_MODE off)
  endif()
endif()
message(STATUS "Paraph's CUDA kernels: ${PARAPH_CUDA_MODE}")

if(PARAPH_CUDA_MODE STREQUAL nvcc)
  find_package(CUDAToolkit 12 REQUIRED)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  # CMake before 3.27 cannot spell sm_90a, so the targets are passed as flags.
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  enable_language(CUDA)
  # Older CMake has no flag for CUDA C++20 either.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_FLAGS_RELEASE "-O2")
  set(nvcc_flags --extended-lambda --expt-relaxed-constexpr -lineinfo
                 -Xfatbin=-compress-all -Xcompiler=-fopenmp)
  # fmt 9 turns constexpr off under nvcc, and its own format check then fails to compile.
  list(APPEND nvcc_flags -DFMT_USE_CONSTEXPR=1)
  foreach(architecture IN LISTS PARAPH_CUDA_ARCHITECTURES)
    list(APPEND nvcc_flags -gencode=arch=compute_${architecture},code=sm_${architecture})
  endforeach()
  if(80 IN_LIST PARAPH_CUDA_ARCHITECTURES)
    # PTX for the driver to compile on cards newer than the build.
    list(APPEND nvcc_flags -gencode=arch=compute_80,code=compute_80)
  endif()
  if(PARAPH_WERROR)
    list(APPEND nvcc_flags -Werror=all-warnings)
  endif()
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
endif()

# Adds .cu files to a target. Without nvcc the host compiler takes them.
function(paraph_cuda_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  if(PARAPH_CUDA_MODE STREQUAL nvcc)
    return()
  endif()
  set(flags -Wno-unknown-pragmas)
  if(PARAPH_CUDA_MODE STREQUAL emulated)
    list(APPEND flags ${PARAPH_EMULATOR_FLAGS})
    target_link_libraries(${target} PRIVATE paraph_emulator)
  endif()
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${flags}")
endfunction()
