# The sources under test are compiled again with coverage, and take the place of their copies in the library.
function(systole_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MAIN" "SOURCES;LIBRARIES")
  list(TRANSFORM arg_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/lib/")
  add_executable(${name} ${arg_MAIN} ${arg_SOURCES})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/lib/Frontend")
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} systole_llvm)
  target_compile_definitions(${name} PRIVATE _GLIBCXX_ASSERTIONS RUNTIME_HEADERS="${PROJECT_BINARY_DIR}/include")
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE ${sanitizers})
  target_link_options(${name} PRIVATE ${sanitizers} LINKER:--allow-multiple-definition)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
endfunction()

systole_fuzzer(fuzz-pragmas MAIN pragmas.cpp LIBRARIES SystoleFrontend systole_clang
  SOURCES Frontend/Pragmas/Pragmas.cpp Frontend/Pragmas/DataPragmaParser.cpp Frontend/Pragmas/DataPragmas.cpp)
systole_fuzzer(fuzz-tuning-files MAIN tuning_files.cpp SOURCES Tuning/Json.cpp Tuning/Setting.cpp Tuning/TuningFile.cpp)
