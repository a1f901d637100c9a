file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(systole ${sources})
target_compile_definitions(systole PRIVATE SYSTOLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(systole PRIVATE SystoleDriver SystoleAnalysis systole_llvm)
