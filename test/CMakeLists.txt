add_subdirectory(runtime)

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(fuzzers EXCLUDE_FROM_ALL)
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
add_subdirectory(kernel)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Each folder is one CTest test, within which lit uses every core.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(FILTER suites EXCLUDE REGEX "[.]|^(fuzzers|gpu|kernel|runtime|support|__pycache__)$")
foreach(suite ${suites})
  add_test(NAME ${suite} COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --verbose ${CMAKE_CURRENT_BINARY_DIR}/${suite})
endforeach()
# The longest start first. The tuner's jobs have time budgets, so they get the machine to themselves.
set_tests_properties(differential examples PROPERTIES COST 1000)
set_tests_properties(differential PROPERTIES FIXTURES_SETUP generated_files)
set_tests_properties(tuning PROPERTIES RUN_SERIAL ON)

if(CUDAToolkit_FOUND)
  set(translator ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/systole)
  set(gather ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/support/gather_for_gpu.py
    --systole ${translator} --cuda ${CUDAToolkit_BIN_DIR}/..)
  add_custom_target(gpu-tests
    COMMAND ${gather} ${PROJECT_BINARY_DIR}/gpu-tests
    DEPENDS ${translator}
    COMMENT "Gathering the differential tests; on a machine with a GPU, run gpu-tests/run"
    USES_TERMINAL VERBATIM)

  set(SYSTOLE_GPU_SEEDS 0-519 CACHE STRING "The random programs that the target random-gpu-tests gathers")
  set(programs ${CMAKE_CURRENT_BINARY_DIR}/random_programs)
  add_custom_target(random-gpu-tests
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${programs}
    COMMAND ${CMAKE_COMMAND} -E env --modify PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
      ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/random/run.py ${SYSTOLE_GPU_SEEDS} --write ${programs}
    COMMAND ${gather} --sources ${programs} ${PROJECT_BINARY_DIR}/random-gpu-tests
    DEPENDS ${translator}
    COMMENT "Gathering random programs; on a machine with a GPU, run random-gpu-tests/run"
    USES_TERMINAL VERBATIM)
endif()
