/* Valid in every C and C++ standard. It leaves one function unused, as programs will. */
#include <ompi-cuda-aware.h>

int main(void)
{
    return MPIX_Query_cuda_runtime_support() || MPIX_Query_cuda_runtime_class(MPIX_CUDA_RUNTIME_RMA) ||
           MPIX_Query_cuda_runtime_function("MPI_Put", MPIX_CUDA_RUNTIME_ANY_USE) ||
           MPIX_Query_cuda_runtime_memory(MPIX_CUDA_RUNTIME_POOL) || *MPIX_Query_cuda_runtime_reason();
}
