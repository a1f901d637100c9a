file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(systole-tune ${sources})
target_compile_definitions(systole-tune PRIVATE SYSTOLE_VERSION="${PROJECT_VERSION}")
target_include_directories(systole-tune PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_precompile_headers(systole-tune PRIVATE <systole/Tuning/Json.h> <llvm/Support/FileSystem.h> <chrono>)

# It travels to machines that have only CUDA. The LLVMSupport target would bring shared libraries that it never calls.
target_link_libraries(systole-tune PRIVATE SystoleTuning SystoleCc $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)
target_link_options(systole-tune PRIVATE ${systole_static_options})
add_dependencies(systole-tune systole_emulator)
