# Fails if a file of LIBRARY, under ROOT, includes a header of a library that it does not link.
# Its headers in include/ may use the folders in PUBLIC. Its files in lib/ may use those in PRIVATE too.
cmake_minimum_required(VERSION 3.25)

function(check_includes folder allowed)
  file(GLOB_RECURSE files "${folder}/*.h" "${folder}/*.cpp")
  foreach(file IN LISTS files)
    file(STRINGS "${file}" lines REGEX "^ *# *include")
    foreach(line IN LISTS lines)
      if(line MATCHES "[<\"](systole/[A-Z][A-Za-z]*|clang|llvm|isl|\\.\\.)/" AND NOT CMAKE_MATCH_1 IN_LIST allowed)
        message(SEND_ERROR " ${file}: ${line}\n ${LIBRARY} does not link that${ARGN}. See lib/CMakeLists.txt.")
      endif()
    endforeach()
  endforeach()
endfunction()

check_includes("${ROOT}/include/systole/${LIBRARY}" "${PUBLIC}" " as PUBLIC")
check_includes("${ROOT}/lib/${LIBRARY}" "${PUBLIC};${PRIVATE}")
