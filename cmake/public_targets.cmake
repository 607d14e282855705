# paraph::kernels, paraph::engine ...: what other projects link. They carry the headers, C++20 and
# the libraries, and none of the settings that Paraph itself is compiled with.

if(PROJECT_IS_TOP_LEVEL)
  set(header_folders ${PROJECT_SOURCE_DIR})
else()
  include(${CMAKE_CURRENT_LIST_DIR}/public_headers.cmake)
  paraph_copy_headers(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include)
  set(header_folders ${PROJECT_BINARY_DIR}/include ${PROJECT_BINARY_DIR}/include/paraph)
  if(PARAPH_CUDA_MODE STREQUAL emulated)
    list(APPEND header_folders ${PROJECT_SOURCE_DIR})
  endif()
  # Only what the other project links is built.
  set_directory_properties(PROPERTIES
    EXCLUDE_FROM_ALL ON CMAKE_CONFIGURE_DEPENDS "${paraph_copied_headers}")
  set(as_system SYSTEM)
endif()

set(public_libraries kernels engine data models report)
foreach(library IN LISTS public_libraries)
  add_library(paraph_public_${library} INTERFACE)
  add_library(paraph::${library} ALIAS paraph_public_${library})
  set_target_properties(paraph_public_${library} PROPERTIES EXPORT_NAME ${library})
  target_compile_features(paraph_public_${library} INTERFACE cxx_std_20)
  foreach(folder IN LISTS header_folders)
    target_include_directories(paraph_public_${library} ${as_system} INTERFACE
      $<BUILD_INTERFACE:${folder}>)
  endforeach()
  target_link_libraries(paraph_public_${library} INTERFACE
    $<LINK_ONLY:paraph_${library}> fmt::fmt OpenMP::OpenMP_CXX PkgConfig::paraph_highway)
endforeach()
add_executable(paraph::paraph ALIAS paraph)
