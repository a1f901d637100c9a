add_executable(systole-cc
  Build.cpp
  CommandLine.cpp
  Flags.cpp
  Process.cpp
  Toolchain.cpp
  main.cpp)
target_include_directories(systole-cc SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(systole-cc PRIVATE SYSTOLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(systole-cc PRIVATE LLVM)

# What it links into programs.
add_dependencies(systole-cc systole_emulator)
if(TARGET systole_runtime)
  add_dependencies(systole-cc systole_runtime)
endif()
