# The kernel tree's passes and verifier, and the rules that generated files keep.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(kernel_passes passes.cpp)
target_link_libraries(kernel_passes PRIVATE SystoleDriver)
target_include_directories(kernel_passes PRIVATE "${PROJECT_SOURCE_DIR}/lib/Driver")
add_test(NAME kernel.passes COMMAND kernel_passes)

add_executable(kernel_planted_faults planted_faults.cpp)
target_link_libraries(kernel_planted_faults PRIVATE SystoleDriver)
target_compile_definitions(kernel_planted_faults PRIVATE
  FAMILIES="${CMAKE_CURRENT_SOURCE_DIR}/families.c" RUNTIME_HEADERS="${PROJECT_BINARY_DIR}/include")
add_test(NAME kernel.planted_faults COMMAND kernel_planted_faults)
# Clang's headers are found from the program's place, as for the translator.
set_target_properties(kernel_planted_faults PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

add_test(NAME kernel.readable COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/readable.py"
  "${PROJECT_BINARY_DIR}/test/differential" $<$<BOOL:${CUDAToolkit_FOUND}>:--nvcc=${CUDAToolkit_NVCC_EXECUTABLE}>
  COMMAND_EXPAND_LISTS)
set_tests_properties(kernel.readable PROPERTIES FIXTURES_REQUIRED generated_files)
