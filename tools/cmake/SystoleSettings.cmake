# Records how the target compiles a host file, in settings.cmake beside it, for SystoleRunTranslator.cmake.
#
# Only file(GENERATE) evaluates $<COMPILE_LANGUAGE> outside a compilation. It also leaves an unchanged file alone, so
# that configuring again translates nothing.
function(_systole_write_settings target source host kernels language config translator_options)
  foreach(property COMPILE_DEFINITIONS COMPILE_FLAGS COMPILE_OPTIONS INCLUDE_DIRECTORIES SKIP_PRECOMPILE_HEADERS)
    get_property(own_${property} SOURCE "${host}" PROPERTY ${property})
  endforeach()
  foreach(property TYPE DEFINE_SYMBOL COMPILE_FLAGS ${language}_STANDARD ${language}_EXTENSIONS
                   DISABLE_PRECOMPILE_HEADERS)
    get_property(target_${property} TARGET ${target} PROPERTY ${property})
  endforeach()
  string(TOUPPER "${config}" upper_config)

  set(translator "$<TARGET_FILE:Systole::systole>")
  set(definitions "$<TARGET_PROPERTY:COMPILE_DEFINITIONS>" ${own_COMPILE_DEFINITIONS})
  if(target_DEFINE_SYMBOL)
    list(APPEND definitions ${target_DEFINE_SYMBOL})
  elseif(target_TYPE MATCHES "SHARED|MODULE")
    string(MAKE_C_IDENTIFIER "${target}_EXPORTS" symbol)
    list(APPEND definitions ${symbol})
  endif()

  set(includes ${own_INCLUDE_DIRECTORIES})
  if(CMAKE_INCLUDE_CURRENT_DIR)
    list(APPEND includes "${CMAKE_CURRENT_BINARY_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  list(APPEND includes "$<TARGET_PROPERTY:INCLUDE_DIRECTORIES>" ${CMAKE_${language}_STANDARD_INCLUDE_DIRECTORIES})

  set(precompiled_headers "")
  if(NOT own_SKIP_PRECOMPILE_HEADERS AND NOT target_DISABLE_PRECOMPILE_HEADERS AND NOT language STREQUAL "CUDA")
    set(precompiled_headers "$<TARGET_PROPERTY:PRECOMPILE_HEADERS>")
  endif()

  # In the order of CMake's own command line.
  set(compile_options
    "SHELL:${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${upper_config}} ${target_COMPILE_FLAGS}"
    "$<TARGET_PROPERTY:COMPILE_OPTIONS>" "SHELL:${own_COMPILE_FLAGS}" ${own_COMPILE_OPTIONS})
  if(CMAKE_SYSROOT)
    list(PREPEND compile_options "--sysroot=${CMAKE_SYSROOT}")
  endif()

  set(standard "${target_${language}_STANDARD}")
  if(NOT standard)
    set(standard "${CMAKE_${language}_STANDARD_DEFAULT}")
  endif()
  set(extensions "${target_${language}_EXTENSIONS}")
  if(extensions STREQUAL "")
    set(extensions "${CMAKE_${language}_EXTENSIONS_DEFAULT}")
  endif()
  set(features "$<TARGET_PROPERTY:COMPILE_FEATURES>")
  set(host_compiler "${CMAKE_${language}_COMPILER}")
  if(language STREQUAL "CUDA")
    set(host_compiler "${CMAKE_CUDA_HOST_COMPILER}")
  endif()
  set(cuda_root "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
  set(make_dependencies "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/compiler_depend.internal")

  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(NOT CMAKE_GENERATOR MATCHES "Ninja")
    set(build_rules "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/flags.make")
  elseif(multi_config)
    set(build_rules "${CMAKE_BINARY_DIR}/CMakeFiles/impl-${config}.ninja")
  else()
    set(build_rules "${CMAKE_BINARY_DIR}/build.ninja")
  endif()

  set(content "")
  foreach(name translator translator_options source host kernels language standard extensions features definitions
               includes precompiled_headers compile_options host_compiler cuda_root make_dependencies target build_rules)
    string(APPEND content "set(${name} [===[${${name}}]===])\n")
  endforeach()
  set(condition "$<COMPILE_LANGUAGE:${language}>")
  if(multi_config)
    set(condition "$<AND:${condition},$<CONFIG:${config}>>")
  endif()
  cmake_path(REPLACE_FILENAME host settings.cmake OUTPUT_VARIABLE file)
  file(GENERATE OUTPUT "${file}" CONTENT "${content}" CONDITION "${condition}" TARGET ${target})
endfunction()
