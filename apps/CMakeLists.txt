find_package(CLI11 2 REQUIRED)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(paraph ${sources})
target_link_libraries(paraph PRIVATE paraph_models CLI11::CLI11 PkgConfig::toml nlohmann_json::nlohmann_json)
target_compile_definitions(paraph PRIVATE PARAPH_VERSION="${PROJECT_VERSION}")
# These files only parse and print, and their headers are slow to optimise.
target_compile_options(paraph PRIVATE -O1)
