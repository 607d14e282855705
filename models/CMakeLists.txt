add_subdirectory(data)

find_library(csv_library csv REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS nets/*.cpp audit/*.cpp evaluation/*.cpp run/*.cpp training/*.cpp)
add_library(paraph_models STATIC ${sources})
target_link_libraries(paraph_models
  PUBLIC paraph_engine paraph_data
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash ${csv_library})

add_subdirectory(report)
