# A project with neither C++ nor CUDA enabled, and a source that only calls the runtime.
cmake_minimum_required(VERSION 3.25)
project(OnlyC C)
find_package(Systole REQUIRED)

add_library(loops OBJECT)
systole_translate(loops SOURCES loops.c)
set_target_properties(loops PROPERTIES CUDA_ARCHITECTURES "80-real;90-virtual")

add_executable(program main.c)
systole_translate(program SOURCES main.c)
target_link_libraries(program PRIVATE loops)
