file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(paraph_engine STATIC ${sources})
target_link_libraries(paraph_engine
  PUBLIC paraph_kernels
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::paraph_xxhash)
