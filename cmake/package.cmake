# `cmake --install`, and `cpack` for a .deb and a .tar.gz. Nothing installed names its own place.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/paraph)

list(TRANSFORM public_libraries PREPEND paraph_public_ OUTPUT_VARIABLE public_targets)
list(TRANSFORM public_libraries PREPEND paraph_ OUTPUT_VARIABLE own_targets)
install(TARGETS ${public_targets} EXPORT paraph
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${CMAKE_INSTALL_INCLUDEDIR}/paraph)
install(TARGETS paraph paraph_kernel_archive ${own_targets} EXPORT paraph)
install(EXPORT paraph NAMESPACE paraph:: FILE paraph-targets.cmake DESTINATION ${config_folder})

install(CODE "
  include(\"${CMAKE_CURRENT_LIST_DIR}/public_headers.cmake\")
  file(REMOVE_RECURSE \"${PROJECT_BINARY_DIR}/include/paraph\")
  paraph_copy_headers(\"${PROJECT_SOURCE_DIR}\" \"${PROJECT_BINARY_DIR}/include\")")
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/paraph TYPE INCLUDE)

configure_file(cmake/paraph-config.cmake.in cmake/paraph-config.cmake @ONLY)
write_basic_package_version_file(cmake/paraph-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/libraries.cmake cmake/cuda_sources.cmake
  ${PROJECT_BINARY_DIR}/cmake/paraph-config.cmake
  ${PROJECT_BINARY_DIR}/cmake/paraph-config-version.cmake
  DESTINATION ${config_folder})
install(FILES README.md CHANGELOG.md TYPE DOC)
# The pages link to the examples and the twins, so those keep their places beside them.
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY tools/twins DESTINATION ${CMAKE_INSTALL_DOCDIR}/tools USE_SOURCE_PERMISSIONS
  PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR Paraph)
set(CPACK_PACKAGE_CONTACT Paraph)
set(CPACK_PACKAGE_DESCRIPTION
  "The paraph program, and static libraries, headers and a CMake package for other projects.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
# dpkg-shlibdeps finds what the program needs. These are for libraries.cmake.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
  pkg-config libc6-dev libfmt-dev libhwy-dev libxxhash-dev libstb-dev libpng-dev zlib1g-dev
  libtiff-dev libexif-dev libcsv-dev libutf8proc-dev libb64-dev)
include(CPack)
