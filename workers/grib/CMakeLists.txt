cmake_minimum_required(VERSION 3.25)
project(grib CXX)
find_package(pintail REQUIRED)
find_path(ECCODES_HEADERS eccodes.h REQUIRED)
find_library(ECCODES_LIBRARY eccodes REQUIRED)

pintail_add_worker(grib grib.cpp)
target_include_directories(grib SYSTEM PRIVATE ${ECCODES_HEADERS})
target_link_libraries(grib PRIVATE ${ECCODES_LIBRARY})
