# The CMakeLists.txt of the gathered folder. It needs the CUDA toolkit, and not Systole. TESTS names the programs.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "")
project(SystoleGpuTests LANGUAGES C CXX CUDA)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# A fallback runs the original loop, which must round as the build by gcc did.
add_compile_options(-O1 $<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off>)
set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24) # at 3.25, CMake 3.25.1 needs nvToolsExt, which CUDA 13 lacks
find_package(CUDAToolkit REQUIRED)

file(GLOB runtime_sources runtime/src/*/*.cpp)
add_library(runtime STATIC ${runtime_sources})
target_include_directories(runtime PUBLIC runtime/include)
target_link_libraries(runtime PUBLIC CUDA::cudart_static)

foreach(test IN LISTS TESTS)
  file(GLOB generated tests/${test}/*.systole.* tests/${test}/*.kernels.cu)
  add_executable(${test} ${generated})
  target_compile_definitions(${test} PRIVATE SYSTOLE_ENABLED)
  target_include_directories(${test} PRIVATE support)
  target_link_libraries(${test} PRIVATE runtime m)
endforeach()
