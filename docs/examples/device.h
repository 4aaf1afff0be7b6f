/* What the C examples need from CUDA, taken from the driver (link with -l:libcuda.so.1) so that
 * they build without the toolkit. A real program would use cudaMalloc and cudaMemcpy. */
#include <mpi.h>
#include <stdio.h>

int cuInit(unsigned flags);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuMemAlloc_v2(void **memory, size_t bytes);
int cuMemcpy(void *to, const void *from, size_t bytes);

/* Passes rank 0's number to all ranks' device memory, and prints how and what arrived. */
static int broadcast(int direct)
{
    void *context, *device;
    int rank, number;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    number = rank == 0 ? 42 : 0;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc_v2(&device, sizeof number) || cuMemcpy(device, &number, sizeof number)) {
        fputs("no usable GPU\n", stderr);
        return MPI_Abort(MPI_COMM_WORLD, 1);
    }

    if (direct) {
        MPI_Bcast(device, 1, MPI_INT, 0, MPI_COMM_WORLD);
    } else {
        int staged;
        cuMemcpy(&staged, device, sizeof staged);
        MPI_Bcast(&staged, 1, MPI_INT, 0, MPI_COMM_WORLD);
        cuMemcpy(device, &staged, sizeof staged);
    }

    cuMemcpy(&number, device, sizeof number);
    printf("rank %d: %s, got %d\n", rank, direct ? "direct" : "staged", number);
    return 0;
}
