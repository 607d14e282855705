find_package(Eigen3 REQUIRED NO_MODULE)
find_library(base64_library b64 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(paraph_report STATIC ${sources})
target_link_libraries(paraph_report PUBLIC paraph_models PRIVATE Eigen3::Eigen ${base64_library})
# These files mostly join strings, which is slow to optimise.
target_compile_options(paraph_report PRIVATE -O1)
