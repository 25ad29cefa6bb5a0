cmake_minimum_required(VERSION 3.25)
project(hello VERSION 0.1.0 LANGUAGES CXX)
find_package(pintail REQUIRED)
find_package(Python3 REQUIRED)

set(sources src/hello.cpp)
pintail_add_worker(hello ${sources})
pintail_add_extension(hello_ext ${sources})
pintail_add_release(release hello)

enable_testing()
pintail_add_test(unit_test tests/unit.cpp ${sources})

set(VGI_EXTENSION vgi CACHE STRING "The name or the path of DuckDB's vgi extension, for the SQL test")
set(run_sql Python3::Interpreter ${PROJECT_SOURCE_DIR}/tests/run_sql.py ${PROJECT_SOURCE_DIR}/tests/hello.sql)
add_test(NAME sql_worker COMMAND ${run_sql} --load ${VGI_EXTENSION} --attach hello $<TARGET_FILE:hello>)
add_test(NAME sql_extension COMMAND ${run_sql} --load $<TARGET_FILE:hello_ext>)
