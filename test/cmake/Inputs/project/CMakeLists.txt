# An outside project. Each number that the program prints reaches its loop in another way.
cmake_minimum_required(VERSION 3.16)
project(Outside C CXX)
find_package(Systole 0.1 REQUIRED)

add_compile_options(-Wall -Wextra -Werror)
add_compile_definitions(T=10) # a name that the kernels' headers use too

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_compile_definitions(settings INTERFACE "STEP=$<IF:$<COMPILE_LANGUAGE:C>,1,2>")
target_compile_features(settings INTERFACE cxx_std_20)

add_custom_command(OUTPUT generated.h
  COMMAND "${CMAKE_COMMAND}" -E copy "${PROJECT_SOURCE_DIR}/generated.h.in" generated.h VERBATIM)

add_library(parts STATIC first/part.c generated.h)
systole_translate(parts SOURCES first/part.c second/part.c OPTIONS --mapping=parallel)
target_link_libraries(parts settings)
target_include_directories(parts PRIVATE "${PROJECT_BINARY_DIR}")
set_source_files_properties(second/part.c PROPERTIES COMPILE_DEFINITIONS "OFFSET=${OFFSET}")

add_executable(program)
systole_translate(program SOURCES main.cpp)
target_link_libraries(program PRIVATE parts)
target_compile_options(program PRIVATE "SHELL:-D 'LABEL=\"$ a b\"'" -fconserve-stack)
