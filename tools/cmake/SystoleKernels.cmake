# The rule that compiles a generated .cu file.
#
# The file is no source of the target, whose macros, warnings and fast-math flags would break it or change its
# results. So the project need not enable the CUDA language either.

function(_systole_architecture_flags result target nvcc)
  get_property(architectures TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
  if(architectures STREQUAL "" OR NOT DEFINED architectures)
    set(architectures "${CMAKE_CUDA_ARCHITECTURES}")
  endif()
  if(architectures STREQUAL "")
    set(architectures "$ENV{CUDAARCHS}")
  endif()
  # Hopper's own instructions exist only under the name 90a, which nvcc's native does not choose.
  if(architectures STREQUAL "native")
    file(REAL_PATH "${nvcc}" nvcc)
    cmake_path(REPLACE_FILENAME nvcc __nvcc_device_query OUTPUT_VARIABLE probe)
    execute_process(COMMAND "${probe}" OUTPUT_VARIABLE present OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(present STREQUAL "90")
      set(architectures 90a-real)
    endif()
  endif()
  set(flags "")
  foreach(architecture IN LISTS architectures)
    if(architecture MATCHES "^(native|all|all-major)$")
      list(APPEND flags -arch=${architecture})
    elseif(architecture MATCHES "^([0-9]+[a-z]?)(-real|-virtual)?$")
      set(number ${CMAKE_MATCH_1})
      if(NOT CMAKE_MATCH_2 STREQUAL "-virtual")
        list(APPEND flags --generate-code=arch=compute_${number},code=sm_${number})
      endif()
      if(NOT CMAKE_MATCH_2 STREQUAL "-real")
        list(APPEND flags --generate-code=arch=compute_${number},code=compute_${number})
      endif()
    elseif(architecture)
      message(FATAL_ERROR "systole_translate: '${architecture}' in the CUDA_ARCHITECTURES of ${target} is not an "
                          "architecture. Write it like 90, 90-real, 90-virtual, native, all or all-major.")
    endif()
  endforeach()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

function(_systole_compile_kernels target kernels object emulate nvcc_flags name)
  get_target_property(prefix Systole::systole SYSTOLE_PREFIX)
  file(GLOB_RECURSE headers FOLLOW_SYMLINKS "${prefix}/include/systole/*" "${prefix}/include/systole-emulator/*")
  if(emulate)
    set(compiler "${CMAKE_CXX_COMPILER}")
    if(NOT CMAKE_CXX_COMPILER_LOADED)
      set(compiler "${CMAKE_C_COMPILER}")
    endif()
    cmake_path(REPLACE_FILENAME kernels emulator.flags OUTPUT_VARIABLE inherited)
    include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/SystoleEmulatedFlags.cmake")
    set(command "${compiler}" -x c++ "@${inherited}" -fPIC ${_systole_emulated_flags}
                "-I${prefix}/include/systole-emulator")
  else()
    get_target_property(nvcc Systole::runtime SYSTOLE_NVCC)
    _systole_architecture_flags(architectures ${target} "${nvcc}")
    set(command "${nvcc}" -O3 -Xcompiler=-fPIC ${architectures} ${nvcc_flags})
    if(CMAKE_CUDA_HOST_COMPILER)
      list(APPEND command -ccbin "${CMAKE_CUDA_HOST_COMPILER}")
    endif()
  endif()
  add_custom_command(
    OUTPUT "${object}"
    COMMAND ${command} -std=c++17 "-I${prefix}/include" -c "${kernels}" -o "${object}"
    DEPENDS "${kernels}" ${headers}
    COMMENT "Building the kernels of ${name}"
    VERBATIM COMMAND_EXPAND_LISTS)
endfunction()
