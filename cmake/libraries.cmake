# What Paraph's static libraries link. An installed package runs this file too, so the names are
# ones that another project will not have taken.

find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)

pkg_check_modules(paraph_highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(paraph_xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(paraph_scans REQUIRED IMPORTED_TARGET stb libpng zlib libtiff-4 libexif libxxhash)

foreach(library csv utf8proc b64)
  find_library(PARAPH_${library}_LIBRARY ${library} REQUIRED)
  add_library(paraph_system::${library} UNKNOWN IMPORTED)
  set_target_properties(paraph_system::${library} PROPERTIES
    IMPORTED_LOCATION ${PARAPH_${library}_LIBRARY})
endforeach()
