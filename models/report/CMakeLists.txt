find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(paraph_report STATIC ${sources})
target_link_libraries(paraph_report
  PUBLIC paraph_models
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> paraph_system::b64)
# These files mostly join strings, which is slow to optimise.
target_compile_options(paraph_report PRIVATE -O1)
