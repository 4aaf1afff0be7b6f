/* Chooses a direct or a staged transfer through the header.
 * mpicc header.c -l:libcuda.so.1 && mpirun -n 2 ./a.out */
#include <ompi-cuda-aware.h>

#include "device.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    broadcast(MPIX_Query_cuda_runtime_support());
    return MPI_Finalize();
}
