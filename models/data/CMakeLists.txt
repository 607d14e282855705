pkg_check_modules(scan_libraries REQUIRED IMPORTED_TARGET GLOBAL stb libpng zlib libtiff-4 libexif libxxhash)
find_library(csv_library csv REQUIRED)
find_library(utf8proc_library utf8proc REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(paraph_data STATIC ${sources})
target_include_directories(paraph_data PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(paraph_data PUBLIC fmt::fmt OpenMP::OpenMP_CXX PkgConfig::scan_libraries
  PRIVATE ${csv_library} ${utf8proc_library})
