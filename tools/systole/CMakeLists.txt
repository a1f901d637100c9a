add_executable(systole Files.cpp main.cpp)
target_compile_definitions(systole PRIVATE SYSTOLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(systole PRIVATE SystoleDriver SystoleAnalysis systole_llvm)
