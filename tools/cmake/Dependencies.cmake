# What the tools are built on, as the targets systole_clang, systole_llvm, systole_isl and systole_fmt.
option(SYSTOLE_STATIC "Link the tools with no shared library, so that they run on any Linux" OFF)

function(systole_require found what package)
  if(NOT ${found})
    message(FATAL_ERROR "Systole needs ${what}. Debian has that in ${package}, and tools/scripts/build installs all it needs. "
                        "For one that is elsewhere, add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endfunction()

# Clang's own version file accepts only its own major and minor number.
foreach(version 22.1 21.1)
  if(NOT Clang_DIR)
    find_package(Clang ${version} CONFIG QUIET)
  endif()
endforeach()
find_package(Clang CONFIG QUIET)
if(Clang_FOUND AND LLVM_VERSION_MAJOR LESS 21)
  message(STATUS "Clang ${LLVM_PACKAGE_VERSION} in ${Clang_DIR} is too old")
  set(Clang_FOUND FALSE)
  unset(Clang_DIR CACHE)
  unset(LLVM_DIR CACHE)
endif()
systole_require(Clang_FOUND "the headers and libraries of Clang 21 or newer" "libclang-22-dev and libclang-cpp22-dev")
find_package(fmt QUIET)
systole_require(fmt_FOUND fmt libfmt-dev)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG QUIET COMPONENTS context)
systole_require(Boost_FOUND "a static Boost.Context, 1.81 or newer" libboost-context1.81-dev)
find_path(ISL_INCLUDE_DIR isl/cpp.h)
find_library(ISL_LIBRARY isl)
systole_require(ISL_INCLUDE_DIR "isl, with its C++ header" libisl-dev)
systole_require(ISL_LIBRARY isl libisl-dev)

foreach(name clang llvm llvm_headers isl fmt)
  add_library(systole_${name} INTERFACE)
endforeach()
target_include_directories(systole_llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${CLANG_INCLUDE_DIRS})
target_include_directories(systole_isl SYSTEM INTERFACE ${ISL_INCLUDE_DIR})
target_link_libraries(systole_llvm INTERFACE systole_llvm_headers)

# LLVM's strip rejects a static executable that GNU ld has linked.
find_program(SYSTOLE_STRIP strip REQUIRED)
set(CMAKE_STRIP "${SYSTOLE_STRIP}")

# LLVM asks who a user is only to expand ~ in a path, which the tools never have it do. A static glibc warns of those calls.
set(systole_static_options -static LINKER:--gc-sections,--wrap=getpwnam_r,--wrap=getpwuid_r
    LINKER:--undefined=abort,--defsym=__wrap_getpwnam_r=abort,--defsym=__wrap_getpwuid_r=abort)

if(SYSTOLE_STATIC)
  # As files: their targets would bring shared libraries.
  file(GLOB archives "${LLVM_LIBRARY_DIR}/libclang[A-Z]*.a" "${LLVM_LIBRARY_DIR}/libLLVM[A-Z]*.a")
  target_link_libraries(systole_llvm INTERFACE "$<LINK_GROUP:RESCAN,${archives}>" z zstd)
  target_link_options(systole_llvm INTERFACE ${systole_static_options})
  target_link_libraries(systole_isl INTERFACE isl gmp)
  target_link_libraries(systole_fmt INTERFACE fmt::fmt-header-only)
else()
  target_link_libraries(systole_llvm INTERFACE LLVM)
  target_link_libraries(systole_clang INTERFACE clang-cpp)
  # libLLVM exports Polly's own isl, which replaces any that comes after it. Options come before all libraries.
  cmake_path(GET ISL_LIBRARY PARENT_PATH isl_folder)
  target_link_options(systole_isl INTERFACE "LINKER:--push-state,--no-as-needed,--whole-archive,${ISL_LIBRARY},--pop-state")
  target_link_directories(systole_isl INTERFACE "${isl_folder}")
  if(ISL_LIBRARY MATCHES "[.]a$")
    target_link_libraries(systole_isl INTERFACE gmp)
  endif()
  target_link_libraries(systole_fmt INTERFACE fmt::fmt)
endif()
