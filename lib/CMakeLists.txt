# A library may include only what it links, or what one of those links as PUBLIC. CheckLayers.cmake fails the build
# otherwise. `folders_of_X` lists the folders of headers that linking X allows.
function(systole_library name)
  cmake_parse_arguments(PARSE_ARGV 1 links "" "" "PUBLIC;PRIVATE")
  set(PUBLIC_folders systole/${name})
  foreach(scope PUBLIC PRIVATE)
    foreach(link ${links_${scope}})
      list(APPEND ${scope}_folders ${folders_of_${link}})
    endforeach()
  endforeach()
  set(folders_of_Systole${name} ${PUBLIC_folders} PARENT_SCOPE)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${name}/*.h" "${PROJECT_SOURCE_DIR}/include/systole/${name}/*.h")
  add_custom_command(OUTPUT ${name}.layers
    COMMAND ${CMAKE_COMMAND} "-DROOT=${PROJECT_SOURCE_DIR}" -DLIBRARY=${name} "-DPUBLIC=${PUBLIC_folders}"
      "-DPRIVATE=${PRIVATE_folders}" -P "${CMAKE_CURRENT_SOURCE_DIR}/CheckLayers.cmake"
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.layers
    DEPENDS ${sources} ${headers} CheckLayers.cmake
    COMMENT "Checking what ${name} includes"
    VERBATIM)
  add_custom_target(layers-${name} DEPENDS ${name}.layers)

  add_library(Systole${name} STATIC ${sources})
  add_dependencies(Systole${name} layers-${name})
  target_include_directories(Systole${name} PUBLIC "${PROJECT_SOURCE_DIR}/include" PRIVATE ${name})
  target_link_libraries(Systole${name} ${ARGN})
endfunction()

set(folders_of_systole_clang clang)
set(folders_of_systole_llvm llvm)
set(folders_of_systole_llvm_headers llvm)
set(folders_of_systole_isl isl)

systole_library(Target)
systole_library(IR PUBLIC SystoleTarget systole_fmt)
systole_library(Symbolic PUBLIC SystoleIR PRIVATE systole_llvm_headers)
systole_library(Frontend PUBLIC SystoleIR PRIVATE SystoleSymbolic systole_clang systole_llvm)
systole_library(Polyhedral PUBLIC SystoleIR systole_isl)
systole_library(Transform PUBLIC SystoleIR PRIVATE SystolePolyhedral)
systole_library(Analysis PUBLIC SystolePolyhedral PRIVATE SystoleTransform)
systole_library(Layout PUBLIC SystoleIR PRIVATE SystoleAnalysis)
systole_library(Schedule PUBLIC SystoleIR PRIVATE SystoleAnalysis)
systole_library(Kernel PUBLIC SystoleIR)
systole_library(Lower PUBLIC SystoleKernel)
systole_library(Report PUBLIC SystoleKernel SystoleSchedule PRIVATE systole_llvm)
# systole-tune links none of the compiler, so Tuning takes only types and constants from it.
add_library(systole_compiler_headers INTERFACE)
set(folders_of_systole_compiler_headers ${folders_of_SystoleSchedule})
systole_library(Tuning PUBLIC systole_compiler_headers systole_llvm_headers)
systole_library(Driver PUBLIC SystoleFrontend SystoleReport SystoleSchedule SystoleTuning
                PRIVATE SystoleTransform SystoleAnalysis SystoleLayout SystoleLower systole_llvm)

target_include_directories(SystoleFrontend PRIVATE "${PROJECT_SOURCE_DIR}/runtime/include")
target_include_directories(SystoleKernel PRIVATE "${PROJECT_SOURCE_DIR}/runtime/include")
# Clang warns about what libstdc++ 12's own stable_sort calls.
foreach(name Polyhedral Transform Analysis Layout)
  target_compile_options(Systole${name} PRIVATE -Wno-deprecated-declarations)
endforeach()

# Parsing these takes longer than compiling most of the sources that include them.
set(common <algorithm> <ranges> <fmt/format.h> <systole/IR/Build.h> <systole/IR/Region.h> <systole/IR/Rewrite.h>)
target_precompile_headers(SystoleIR PRIVATE ${common})
target_precompile_headers(SystoleFrontend PRIVATE Frontend/Clang.h ${common})
target_precompile_headers(SystoleTransform PRIVATE ${common})
target_precompile_headers(SystoleAnalysis PRIVATE ${common} <systole/IR/Plan.h> <systole/Polyhedral/Isl.h>)
target_precompile_headers(SystoleSchedule PRIVATE ${common} <systole/IR/Plan.h>)
target_precompile_headers(SystoleTuning PRIVATE <systole/Tuning/Json.h> <llvm/ADT/StringExtras.h>)
target_precompile_headers(SystoleReport PRIVATE ${common} <systole/IR/Plan.h> <systole/Report/Explanation.h>)
target_precompile_headers(SystoleLower PRIVATE ${common} <systole/IR/Plan.h> <systole/Kernel/Kernel.h>)
