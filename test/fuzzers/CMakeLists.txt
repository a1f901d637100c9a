# The sources under test are compiled again with coverage, and take the place of their copies in the library.
set(frontend "${PROJECT_SOURCE_DIR}/lib/Frontend")
add_executable(fuzz-pragmas pragmas.cpp ${frontend}/Pragmas.cpp ${frontend}/DataPragmas.cpp)
target_link_libraries(fuzz-pragmas PRIVATE SystoleFrontend clang-cpp systole_llvm)
target_compile_definitions(fuzz-pragmas PRIVATE _GLIBCXX_ASSERTIONS RUNTIME_HEADERS="${PROJECT_BINARY_DIR}/include")
target_compile_options(fuzz-pragmas PRIVATE -fsanitize=fuzzer,address)
target_link_options(fuzz-pragmas PRIVATE -fsanitize=fuzzer,address)
