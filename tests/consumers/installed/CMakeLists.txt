cmake_minimum_required(VERSION 3.25)
project(calc CXX)
find_package(pintail REQUIRED)
pintail_add_worker(calc calc.cpp)
