# cmake -S . -B build && cmake --build build && build/caller
cmake_minimum_required(VERSION 3.20)
project(geometry_example C)

include(Sspur.cmake)

sspur_add_executable(program ../geometry/lib.ssp)

sspur_add_library(geometry ../geometry/lib.ssp)
add_executable(caller ../geometry/caller.c)
target_link_libraries(caller PRIVATE geometry)
