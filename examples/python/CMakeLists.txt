cmake_minimum_required(VERSION 3.25)
project(plate LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_package(Systole REQUIRED)

nanobind_add_module(_plate module.cpp)
systole_translate(_plate SOURCES diffuse.cpp)
install(TARGETS _plate LIBRARY DESTINATION plate)
