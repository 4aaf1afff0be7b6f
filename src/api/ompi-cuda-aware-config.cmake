# find_package(ompi-cuda-aware) defines the target ompi-cuda-aware::header, which only adds an
# include folder. Link MPI::MPI_C or MPI::MPI_CXX beside it.
if(NOT TARGET ompi-cuda-aware::header)
    get_filename_component(_ompi_cuda_aware_folder "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
    get_filename_component(_ompi_cuda_aware_folder "${_ompi_cuda_aware_folder}/../../../../include" ABSOLUTE)
    add_library(ompi-cuda-aware::header INTERFACE IMPORTED)
    set_target_properties(ompi-cuda-aware::header PROPERTIES
        INTERFACE_INCLUDE_DIRECTORIES "${_ompi_cuda_aware_folder}")
    unset(_ompi_cuda_aware_folder)
endif()
