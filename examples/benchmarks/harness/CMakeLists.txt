# The project of a generated benchmark folder. It needs the CUDA toolkit, and not Systole.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "")
project(SystoleBenchmarks LANGUAGES CXX CUDA)
# Hopper's own instructions exist only under a name that native does not choose.
if(CMAKE_CUDA_ARCHITECTURES STREQUAL "native" AND CMAKE_CUDA_ARCHITECTURES_NATIVE STREQUAL "90-real")
  set(CMAKE_CUDA_ARCHITECTURES 90a-real)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(OPTIMISATION -O2 CACHE STRING "")
add_compile_options(${OPTIMISATION})
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24) # at 3.25, CMake 3.25.1 needs nvToolsExt, which CUDA 13 lacks
find_package(CUDAToolkit REQUIRED)

file(GLOB runtime_sources runtime/src/*/*.cpp)
add_library(runtime STATIC ${runtime_sources})
set_target_properties(runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_STANDARD 17)
target_include_directories(runtime PUBLIC runtime/include)
target_link_libraries(runtime PUBLIC CUDA::cudart_static)

add_executable(benchmarks)
target_include_directories(benchmarks PRIVATE harness)
target_link_libraries(benchmarks PRIVATE runtime)

function(add_original source)
  cmake_parse_arguments(PARSE_ARGV 1 loop "" "" DEFINES)
  target_sources(benchmarks PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS "${loop_DEFINES}" COMPILE_OPTIONS -O3)
endfunction()

# ptxas's figures go to the build's log, where the report reads them.
function(add_translated stem)
  cmake_parse_arguments(PARSE_ARGV 1 loop "" "" "DEFINES;NVCC")
  list(APPEND loop_DEFINES SYSTOLE_ENABLED)
  list(APPEND loop_NVCC --resource-usage)
  target_sources(benchmarks PRIVATE ${stem}.kernels.cu ${stem}.systole.cpp)
  set_source_files_properties(${stem}.systole.cpp PROPERTIES COMPILE_DEFINITIONS "${loop_DEFINES}")
  set_source_files_properties(${stem}.kernels.cu PROPERTIES COMPILE_OPTIONS "${loop_NVCC}")
endfunction()

# Each is a program of its own.
function(add_simulation name stem)
  cmake_parse_arguments(PARSE_ARGV 2 program "" "" NVCC)
  list(APPEND program_NVCC --resource-usage)
  add_executable(${name} ${stem}.kernels.cu ${stem}.systole.cpp)
  target_compile_definitions(${name} PRIVATE FULL_SIZE SYSTOLE_ENABLED)
  target_link_libraries(${name} PRIVATE runtime)
  set_source_files_properties(${stem}.kernels.cu PROPERTIES COMPILE_OPTIONS "${program_NVCC}")
endfunction()

include(generated/simulations.cmake)
include(generated/loops.cmake)
target_sources(benchmarks PRIVATE
  generated/benchmarks.cpp harness/calls.cpp harness/device.cpp harness/kernels.cu harness/main.cpp harness/pipelines.cpp)

target_sources(benchmarks PRIVATE harness/cub.cu harness/krylov.cpp harness/recurrences.cpp)
if(TARGET CUDA::cublas)
  target_sources(benchmarks PRIVATE harness/krylov_cublas.cpp)
  set_property(SOURCE harness/krylov.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAVE_CUBLAS)
  target_link_libraries(benchmarks PRIVATE CUDA::cublas)
endif()

target_sources(benchmarks PRIVATE harness/layer_checks.cu harness/layers.cpp)
if(TARGET CUDA::cublas)
  target_sources(benchmarks PRIVATE harness/layer_cublas.cpp)
  set_property(SOURCE harness/layers.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAVE_CUBLAS)
  target_link_libraries(benchmarks PRIVATE CUDA::cublas)
endif()

find_path(NPP_INCLUDE npp.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(NPP_FILTERS nppif HINTS ${CUDAToolkit_LIBRARY_DIR})
find_library(NPP_CORE nppc HINTS ${CUDAToolkit_LIBRARY_DIR})
if(NPP_INCLUDE AND NPP_FILTERS AND NPP_CORE)
  target_sources(benchmarks PRIVATE harness/npp.cpp)
  set_source_files_properties(harness/npp.cpp PROPERTIES INCLUDE_DIRECTORIES ${NPP_INCLUDE})
  set_property(SOURCE harness/main.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAVE_NPP)
  target_link_libraries(benchmarks PRIVATE ${NPP_FILTERS} ${NPP_CORE})
endif()

# Python's cuDNN package has the library only under its versioned name.
find_path(CUDNN_INCLUDE cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(CUDNN NAMES cudnn libcudnn.so.9 HINTS ${CUDAToolkit_LIBRARY_DIR})
if(CUDNN_INCLUDE AND CUDNN)
  target_sources(benchmarks PRIVATE harness/cudnn.cpp harness/layer_cudnn.cpp)
  set_source_files_properties(harness/cudnn.cpp harness/layer_cudnn.cpp PROPERTIES INCLUDE_DIRECTORIES ${CUDNN_INCLUDE})
  set_property(SOURCE harness/main.cpp harness/layers.cpp APPEND PROPERTY COMPILE_DEFINITIONS HAVE_CUDNN)
  target_link_libraries(benchmarks PRIVATE ${CUDNN})
endif()
