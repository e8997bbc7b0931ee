# A project of its own, built against an installed sprof.
cmake_minimum_required(VERSION 3.18)
project(hottest LANGUAGES C)

find_package(sprof 0.1 REQUIRED)
add_executable(hottest hottest.c)
target_link_libraries(hottest PRIVATE sprof::symbolizer)
