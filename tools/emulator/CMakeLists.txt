find_package(Boost REQUIRED COMPONENTS context)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(paraph_emulator STATIC ${sources})
target_include_directories(paraph_emulator PRIVATE include ${PROJECT_SOURCE_DIR})
target_link_libraries(paraph_emulator PRIVATE Boost::context fmt::fmt)
target_compile_options(paraph_emulator PRIVATE -fno-strict-aliasing)

# For .cu files only, so that host files compile exactly as in the release preset. The compiler's
# alignment checks call a handler in fault.cpp and need no sanitizer library.
set(PARAPH_EMULATOR_FLAGS
    -DPARAPH_EMULATED -I${CMAKE_CURRENT_SOURCE_DIR}/include -fno-strict-aliasing
    -fsanitize=alignment -fsanitize-recover=alignment PARENT_SCOPE)
