add_executable(siamese siamese.cpp)
target_link_libraries(siamese PRIVATE paraph_engine)
