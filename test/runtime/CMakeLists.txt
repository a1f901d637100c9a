# The runtime and the emulator on their own, under AddressSanitizer, with the library built as users get it.

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

foreach(source IN ITEMS c_api.c calls.cpp kernels.cpp plans.cpp random_boxes.cpp reports.cpp residents.cpp streams.cpp)
  cmake_path(GET source STEM name)
  add_executable(runtime_${name} ${source})
  target_link_libraries(runtime_${name} PRIVATE systole_emulator)
  target_compile_options(runtime_${name} PRIVATE -O1 -fsanitize=address)
  target_link_options(runtime_${name} PRIVATE -fsanitize=address)
endforeach()

foreach(name IN ITEMS c_api calls kernels plans random_boxes residents streams)
  add_test(NAME runtime.${name} COMMAND runtime_${name})
endforeach()

function(expect_report name)
  string(CONCAT pattern ${ARGN})
  add_test(NAME runtime.reports.${name} COMMAND runtime_reports ${name})
  set_tests_properties(runtime.reports.${name} PROPERTIES ENVIRONMENT SYSTOLE_TRACE=1 PASS_REGULAR_EXPRESSION "${pattern}")
endfunction()

expect_report(two_shuffles "divergent __shfl_sync .*0, 0, 0. waits at .*cpp:[0-9]+ .*16, 0, 0. waits at .*cpp:[0-9]+")
expect_report(exited_lane "divergent __syncwarp .* but thread .5, 0, 0. has exited")
expect_report(two_barriers "divergent __syncthreads .* but thread .32, 0, 0. waits at")
expect_report(exited_warp "divergent __syncthreads .* but thread .32, 0, 0. has exited")
expect_report(large_block "invalid launch: a block of 32 x 33 x 1 threads")
expect_report(tall_grid "invalid launch: a grid of 1 x 65536 x 1 blocks")
expect_report(static_shared "invalid kernel: 49168 bytes of static shared memory")
expect_report(unasked_shared "invalid launch: 16 bytes of static and 49152 of dynamic shared memory")
expect_report(shared_overrun "AddressSanitizer: heap-buffer-overflow")
expect_report(overrun "AddressSanitizer: heap-buffer-overflow")
expect_report(handler_returns "handled\nbig.c:3: error: systole: cannot allocate device memory for big")
expect_report(fallback
  "^fill.c:9: warning: systole: 'out' is written and overlaps 'in'[^\n]*\n"
  "systole: fallback [^\n]*\n$")
expect_report(trace
  "^systole: alloc in, 32 bytes at fill.c:9\n"
  "systole: copy-in in, 32 bytes at fill.c:9\n"
  "systole: alloc out, 28 bytes at fill.c:9\n"
  "systole: launch parallel, [^\n]*\n"
  "systole: copy-out out, 24 bytes at fill.c:9\n$")
