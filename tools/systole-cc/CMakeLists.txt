# systole-tune builds programs too.
add_library(SystoleCc STATIC Build.cpp CommandLine.cpp Flags.cpp Process.cpp Toolchain.cpp)
target_include_directories(SystoleCc INTERFACE ..)
target_link_libraries(SystoleCc PUBLIC systole_llvm_headers)
include(../cmake/SystoleEmulatedFlags.cmake)
list(JOIN _systole_emulated_flags "\", \"" emulated_flags)
target_compile_definitions(SystoleCc PRIVATE SYSTOLE_EMULATED_FLAGS="${emulated_flags}")

add_executable(systole-cc main.cpp)
target_compile_definitions(systole-cc PRIVATE SYSTOLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(systole-cc PRIVATE SystoleCc systole_llvm)

# What it links into programs.
add_dependencies(systole-cc systole_emulator)
if(TARGET systole_runtime)
  add_dependencies(systole-cc systole_runtime)
endif()
