# A project of its own: configure it with -DCMAKE_PREFIX_PATH=PREFIX, and -DSYSTOLE_EMULATE=ON if there is no GPU.
cmake_minimum_required(VERSION 3.25)
project(MpiHeat LANGUAGES CXX)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)
find_package(Systole REQUIRED)

add_executable(mpi_heat)
systole_translate(mpi_heat SOURCES mpi_heat.cpp)
target_compile_features(mpi_heat PRIVATE cxx_std_17)
target_link_libraries(mpi_heat PRIVATE MPI::MPI_CXX)
