cmake_minimum_required(VERSION 3.25)
project(Systole VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# The build tree has the layout of an installation: the tools find the runtime relative to bin/.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

option(SYSTOLE_WERROR "Treat warnings as errors" OFF)
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Wall> $<$<COMPILE_LANGUAGE:C,CXX>:-Wextra>)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SYSTOLE_WERROR})

find_package(Clang 22.1 CONFIG REQUIRED)
find_package(fmt REQUIRED)
enable_testing()

add_subdirectory(lib)
add_subdirectory(runtime)
add_subdirectory(tools/systole)
add_subdirectory(tools/systole-cc)
add_subdirectory(test)
