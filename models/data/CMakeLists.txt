file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(paraph_data STATIC ${sources})
target_include_directories(paraph_data PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(paraph_data
  PUBLIC fmt::fmt OpenMP::OpenMP_CXX PkgConfig::paraph_scans
  PRIVATE paraph_system::csv paraph_system::utf8proc)
