find_package(Boost REQUIRED COMPONENTS context)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(paraph_emulator STATIC ${sources})
target_include_directories(paraph_emulator PRIVATE include ${PROJECT_SOURCE_DIR})
target_link_libraries(paraph_emulator PRIVATE Boost::context fmt::fmt)
target_compile_options(paraph_emulator PRIVATE -fno-strict-aliasing)
