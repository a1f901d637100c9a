cmake_minimum_required(VERSION 3.25)
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(tools/cmake/Subproject.cmake)
  return()
endif()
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

option(SYSTOLE_TESTS "Build the tests" ON)
option(CMAKE_UNITY_BUILD "Compile the sources of a library in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)
option(SYSTOLE_WERROR "Treat warnings as errors" OFF)
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Wall> $<$<COMPILE_LANGUAGE:C,CXX>:-Wextra>)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${SYSTOLE_WERROR})

include(tools/cmake/Dependencies.cmake)
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24) # at 3.25, CMake 3.25.1 needs nvToolsExt, which CUDA 13 lacks
find_package(CUDAToolkit)

add_subdirectory(lib)
add_subdirectory(runtime)
add_subdirectory(tools/systole)
add_subdirectory(tools/systole-cc)
add_subdirectory(tools/systole-tune)
add_subdirectory(tools/cmake)
if(SYSTOLE_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
