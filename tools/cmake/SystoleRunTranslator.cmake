# The build step that translates one source: cmake -DSETTINGS=FILE -P SystoleRunTranslator.cmake
# SystoleSettings.cmake writes that file.
cmake_minimum_required(VERSION 3.25)
include("${SETTINGS}")
cmake_path(GET host PARENT_PATH folder)

# CMake takes the newest of the target's standard and those that its features ask for.
function(standard_flag result)
  set(ages 89 90 98 99 03 11 14 17 20 23 26)
  string(TOLOWER ${language} family)
  foreach(feature IN LISTS features)
    if(feature MATCHES "^(${family})_std_(.*)" OR (family STREQUAL "cuda" AND feature MATCHES "^(cxx)_std_(.*)"))
      list(FIND ages ${CMAKE_MATCH_2} asked)
      list(FIND ages ${standard} current)
      if(asked GREATER current)
        set(standard ${CMAKE_MATCH_2})
      endif()
    endif()
  endforeach()
  set(dialect c)
  if(extensions)
    set(dialect gnu)
  endif()
  if(NOT language STREQUAL "C")
    string(APPEND dialect ++)
  endif()
  set(${result} -std=${dialect}${standard} PARENT_SCOPE)
endfunction()

# The compiler searches SYSTEM folders last. No property says which those are, so the generated rules are asked.
function(put_system_folders_last list)
  file(READ "${build_rules}" rules)
  string(REGEX REPLACE "[.+]" "[\\0]" name "${target}.dir")
  set(pattern "\n${language}_INCLUDES = ([^\n]*)")
  if(build_rules MATCHES "[.]ninja$") # which holds every target's
    set(pattern "\n  INCLUDES = ([^\n]*)\n(  [^\n]*\n)*  OBJECT_DIR = [^\n]*/${name}[/\n]")
  endif()
  if(rules MATCHES "${pattern}")
    separate_arguments(words UNIX_COMMAND "${CMAKE_MATCH_1}")
    string(REGEX MATCHALL "-isystem[;=][^;]+" system "${words}")
    string(REGEX REPLACE "-isystem[;=]" "" system "${system}")
    list(REMOVE_ITEM ${list} ${system} "")
    set(${list} ${${list}} ${system} PARENT_SCOPE)
  endif()
endfunction()

standard_flag(flags)
put_system_folders_last(includes)
list(REMOVE_ITEM definitions "")
list(REMOVE_ITEM includes "")
list(TRANSFORM definitions PREPEND -D)
list(TRANSFORM includes PREPEND -I)
list(TRANSFORM precompiled_headers REPLACE "^[<\"]?([^>\"]+)[>\"]?$" "-include\\1")
list(APPEND flags ${definitions} ${includes} ${precompiled_headers})
foreach(option IN LISTS compile_options)
  if(option MATCHES "^SHELL:(.*)")
    separate_arguments(option UNIX_COMMAND "${CMAKE_MATCH_1}")
  endif()
  list(APPEND flags ${option})
endforeach()

if(language STREQUAL "CUDA")
  list(FILTER flags INCLUDE REGEX "^-(std=|[DUI].)") # the others are in nvcc's dialect
  list(APPEND flags "--cuda-path=${cuda_root}")
elseif(language STREQUAL "CXX")
  list(APPEND flags -x c++)
else()
  list(APPEND flags -x c)
endif()

file(REMOVE "${host}")
execute_process(
  COMMAND "${translator}" "${source}" -o "${folder}" --allow-no-region "--depfile=${folder}/translation.d"
          "--host-compiler=${host_compiler}" ${translator_options} -- ${flags}
  RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "Systole could not translate ${source}")
endif()
if(NOT EXISTS "${host}") # The source has no pragma.
  file(WRITE "${kernels}" "")
  file(WRITE "${host}" "#include \"${source}\"\n")
endif()
# For Make, CMake only ever adds to this cache of depfiles, so a deleted header would translate the file in every build.
file(REMOVE "${make_dependencies}")

# Emulated kernels are optimised and instrumented as the host file is, but get no flag that could change a result.
list(FILTER flags INCLUDE REGEX "^-(O|g|f(no-)?sanitize|fno-omit-frame-pointer)")
list(TRANSFORM flags REPLACE "^-Ofast$" "-O3")
list(TRANSFORM flags REPLACE "([\\\"' ])" "\\\\\\1")
list(JOIN flags "\n" text)
file(WRITE "${folder}/emulator.flags" "${text}\n")
