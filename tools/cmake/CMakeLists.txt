# The installation, its CMake package and its archives. The build tree gets the same layout, and so is usable as it is.
include(CMakePackageConfigHelpers)

set(package lib/cmake/Systole)
configure_file(SystoleConfig.cmake.in "${PROJECT_BINARY_DIR}/${package}/SystoleConfig.cmake" @ONLY)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/${package}/SystoleConfigVersion.cmake"
                                 COMPATIBILITY SameMajorVersion)
foreach(module EmulatedFlags Kernels RunTranslator Settings Translate)
  configure_file(Systole${module}.cmake "${PROJECT_BINARY_DIR}/${package}/" COPYONLY)
endforeach()
install(DIRECTORY "${PROJECT_BINARY_DIR}/${package}/" DESTINATION ${package})

set(builtin_headers "${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib/systole/clang")
file(CREATE_LINK "${builtin_headers}" "${PROJECT_BINARY_DIR}/lib/systole/clang/include" SYMBOLIC)
install(DIRECTORY "${builtin_headers}/" DESTINATION lib/systole/clang/include)

# The tools look in lib/ on every distribution, hence no GNUInstallDirs.
if(NOT SYSTOLE_STATIC)
  set_target_properties(systole systole-cc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS systole systole-cc systole-tune DESTINATION bin)
install(TARGETS systole_emulator DESTINATION lib)
if(TARGET systole_runtime)
  install(TARGETS systole_runtime DESTINATION lib)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/cuda${CUDAToolkit_VERSION_MAJOR}" DESTINATION lib)
endif()
install(FILES "${PROJECT_BINARY_DIR}/lib/libsystole_boost_context.a" DESTINATION lib)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/runtime/include/" DESTINATION include)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/runtime/emulator/include/" DESTINATION include/systole-emulator)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/runtime/src/" DESTINATION lib/systole/runtime)
install(FILES "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/systole)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/docs" "${PROJECT_SOURCE_DIR}/examples" DESTINATION share/doc/systole
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

# tools/scripts/package makes the tarball and the wheel.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME systole)
set(CPACK_PACKAGE_VENDOR "The Systole project")
set(CPACK_PACKAGE_CONTACT "The Systole project" CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiler from annotated C and C++ loops to CUDA")
set(CPACK_PACKAGE_DESCRIPTION "Systole turns filters, stencils and time loops that are marked with a pragma into
CUDA kernels. Its emulator runs the same kernels on a CPU.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS g++)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/" "/build[^/]*/")
include(CPack)
