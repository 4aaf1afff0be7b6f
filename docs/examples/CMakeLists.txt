# Builds header.c. With the folder of `ompi-cuda-info unpack` or of a package as DIR:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=DIR && cmake --build build
cmake_minimum_required(VERSION 3.10)
project(example C)

find_package(MPI REQUIRED)
find_package(ompi-cuda-aware 0.1 REQUIRED)

add_executable(header header.c)
target_link_libraries(header PRIVATE MPI::MPI_C ompi-cuda-aware::header -l:libcuda.so.1)
