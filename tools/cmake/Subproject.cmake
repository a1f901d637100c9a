# Systole inside another project, through FetchContent or add_subdirectory.
#
# It is built as a project of its own, whose build tree then serves as an installation. So the parent's compiler, flags
# and packages do not reach the translator, and none of Systole's settings, tests or install rules reach the parent.
set(SYSTOLE_CMAKE_ARGS "" CACHE STRING "Arguments for the CMake run that configures Systole")
find_program(SYSTOLE_C_COMPILER NAMES clang-22 clang REQUIRED)
find_program(SYSTOLE_CXX_COMPILER NAMES clang++-22 clang++ REQUIRED)

set(tree "${CMAKE_CURRENT_BINARY_DIR}/build")
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
set(toolkit "${CUDAToolkit_ROOT}")
if(CMAKE_CUDA_COMPILER_LOADED)
  set(toolkit "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
endif()
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env --unset=CFLAGS --unset=CXXFLAGS --unset=LDFLAGS
          "${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_SOURCE_DIR}" -B "${tree}" -G "${generator}"
          --log-level=WARNING --no-warn-unused-cli -DSYSTOLE_TESTS=OFF "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}"
          "-DCMAKE_C_COMPILER=${SYSTOLE_C_COMPILER}" "-DCMAKE_CXX_COMPILER=${SYSTOLE_CXX_COMPILER}"
          "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" "-DCUDAToolkit_ROOT=${toolkit}" ${SYSTOLE_CMAKE_ARGS}
  OUTPUT_QUIET
  COMMAND_ERROR_IS_FATAL ANY)
include("${tree}/lib/cmake/Systole/SystoleConfig.cmake")

set(imported "")
set(products "")
foreach(name Systole::systole Systole::emulator Systole::runtime)
  if(TARGET ${name})
    list(APPEND imported ${name})
    get_target_property(product ${name} IMPORTED_LOCATION)
    string(REGEX REPLACE "/cuda[0-9]+/([^/]*)$" "/\\1" linked "${product}") # The runtime's is a link.
    list(APPEND products "${product}" "${linked}")
  endif()
endforeach()

list(REMOVE_DUPLICATES products)
set(build "${CMAKE_COMMAND}" --build .)
if(generator MATCHES "Makefiles")
  set(build "$(MAKE)") # shares the parent's jobs
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS include/* lib/* runtime/* tools/*)
add_custom_command(
  OUTPUT "${tree}/built"
  BYPRODUCTS ${products}
  COMMAND ${build}
  COMMAND "${CMAKE_COMMAND}" -E touch built
  DEPENDS ${sources}
  WORKING_DIRECTORY "${tree}"
  COMMENT "Building Systole"
  USES_TERMINAL VERBATIM)
add_custom_target(systole-tools DEPENDS "${tree}/built")
foreach(name IN LISTS imported)
  add_dependencies(${name} systole-tools)
endforeach()
