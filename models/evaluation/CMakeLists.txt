# Scoring that needs no network.
find_library(csv_library csv REQUIRED)
add_library(paraph_protocol STATIC metrics.cpp protocol.cpp scores_csv.cpp)
target_link_libraries(paraph_protocol PUBLIC paraph_data PRIVATE ${csv_library})
