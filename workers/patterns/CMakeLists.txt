cmake_minimum_required(VERSION 3.25)
project(patterns CXX)
find_package(pintail REQUIRED)
find_path(VECTORSCAN_HEADERS hs/hs.h REQUIRED)
find_library(VECTORSCAN_LIBRARY hs REQUIRED)

pintail_add_worker(patterns patterns.cpp)
target_include_directories(patterns SYSTEM PRIVATE ${VECTORSCAN_HEADERS})
target_link_libraries(patterns PRIVATE ${VECTORSCAN_LIBRARY})
