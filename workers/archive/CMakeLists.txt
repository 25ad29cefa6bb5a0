cmake_minimum_required(VERSION 3.25)
project(archive CXX)
find_package(pintail REQUIRED)
find_package(LibArchive 3.6 REQUIRED)
find_package(ZLIB REQUIRED)

pintail_add_worker(archive archive.cpp)
target_link_libraries(archive PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
