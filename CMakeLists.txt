cmake_minimum_required(VERSION 3.18)
project(sprof VERSION 0.1.0 DESCRIPTION "A statistical sampling profiler for Linux" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

include(CTest)
include(GNUInstallDirs)
include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(support)
add_subdirectory(libsample)
add_subdirectory(symbolizer)
add_subdirectory(profiler)
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
