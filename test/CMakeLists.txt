add_subdirectory(runtime)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# Each folder is one CTest test, within which lit uses every core.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(FILTER suites EXCLUDE REGEX "[.]|^(gpu|runtime|support|__pycache__)$")
foreach(suite ${suites})
  add_test(NAME ${suite} COMMAND ${LLVM_TOOLS_BINARY_DIR}/lit --verbose ${CMAKE_CURRENT_BINARY_DIR}/${suite})
  set_tests_properties(${suite} PROPERTIES RUN_SERIAL ON)
endforeach()

if(CUDAToolkit_FOUND)
  set(translator ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/systole)
  add_custom_target(gpu-tests
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/support/gather_for_gpu.py
      --systole ${translator} --cuda ${CUDAToolkit_BIN_DIR}/.. ${PROJECT_BINARY_DIR}/gpu-tests
    DEPENDS ${translator}
    COMMENT "Gathering the differential tests; on a machine with a GPU, run gpu-tests/run"
    USES_TERMINAL VERBATIM)
endif()
