# A parent whose flags Systole's own sources would not survive.
cmake_minimum_required(VERSION 3.25)
project(Parent C)
enable_testing()
add_compile_options(-fno-exceptions -Werror=conversion)

include(FetchContent)
FetchContent_Declare(Systole SOURCE_DIR "${SYSTOLE_CHECKOUT}")
FetchContent_MakeAvailable(Systole)

add_executable(program)
systole_translate(program SOURCES ../c_only/main.c ../c_only/loops.c)
