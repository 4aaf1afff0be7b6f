/* Chooses a direct or a staged transfer through the header, and logs why it stages.
 * mpicc $(pkg-config --cflags ompi-cuda-aware) header.c -l:libcuda.so.1 && mpirun -n 2 ./a.out */
#include <ompi-cuda-aware.h>

#include "device.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int direct = MPIX_Query_cuda_runtime_function("MPI_Bcast", MPIX_CUDA_RUNTIME_BASIC_USE) &&
                 MPIX_Query_cuda_runtime_memory(MPIX_CUDA_RUNTIME_PLAIN);
    /* It is not enough that the ranks with a no stage their own side. */
    MPI_Allreduce(MPI_IN_PLACE, &direct, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (!direct) {
        fprintf(stderr, "staging through the host: %s\n", MPIX_Query_cuda_runtime_reason());
    }
    broadcast(direct);
    return MPI_Finalize();
}
