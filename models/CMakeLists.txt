add_subdirectory(data)

file(GLOB sources CONFIGURE_DEPENDS nets/*.cpp audit/*.cpp evaluation/*.cpp run/*.cpp training/*.cpp)
add_library(paraph_models STATIC ${sources})
target_link_libraries(paraph_models
  PUBLIC paraph_engine paraph_data
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> PkgConfig::paraph_xxhash paraph_system::csv)

add_subdirectory(report)
