find_package(CLI11 2 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(paraph ${sources})
target_link_libraries(paraph PRIVATE paraph_models CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(paraph PRIVATE PARAPH_VERSION="${PROJECT_VERSION}")
# These files only parse and print, and their headers are slow to optimise.
target_compile_options(paraph PRIVATE -O1)
