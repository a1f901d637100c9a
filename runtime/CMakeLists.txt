# The runtime, built once against the emulator and, where the toolkit is installed, once against CUDA.
# With nothing but nvcc: nvcc -std=c++17 -arch=native -Iruntime/include runtime/src/*/*.cpp YOUR_FILES

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# The program and each shared library then call their own copy of the runtime, which starts and ends with their kernels.
add_compile_options(-fvisibility=protected -fvisibility-inlines-hidden)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

find_package(Threads REQUIRED)

file(GLOB runtime_sources CONFIGURE_DEPENDS src/*/*.cpp)
file(GLOB emulator_sources CONFIGURE_DEPENDS emulator/src/*.cpp)

add_library(systole_emulator STATIC ${runtime_sources} ${emulator_sources})
target_include_directories(systole_emulator PUBLIC include emulator/include)
target_link_libraries(systole_emulator PRIVATE Boost::context Threads::Threads)

if(CUDAToolkit_FOUND)
  add_library(systole_runtime STATIC ${runtime_sources})
  # A program then links only the parts that it uses.
  set_target_properties(systole_runtime PROPERTIES UNITY_BUILD OFF)
  target_include_directories(systole_runtime PUBLIC include)
  target_link_libraries(systole_runtime PUBLIC CUDA::cudart_static)
  # A package has such a folder for each major version of CUDA.
  set(folder "${PROJECT_BINARY_DIR}/lib/cuda${CUDAToolkit_VERSION_MAJOR}")
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK ../libsystole_runtime.a "${folder}/libsystole_runtime.a" SYMBOLIC)
endif()

# systole-cc and systole-tune look for all of these beside their own bin/.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include/systole" "${PROJECT_BINARY_DIR}/include/systole" SYMBOLIC)
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/emulator/include" "${PROJECT_BINARY_DIR}/include/systole-emulator" SYMBOLIC)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/systole")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/src" "${PROJECT_BINARY_DIR}/lib/systole/runtime" SYMBOLIC)
get_target_property(boost_context_archive Boost::context LOCATION)
configure_file("${boost_context_archive}" "${PROJECT_BINARY_DIR}/lib/libsystole_boost_context.a" COPYONLY)
