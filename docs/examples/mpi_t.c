/* Chooses a direct or a staged transfer through MPI_T.
 * mpicc mpi_t.c -l:libcuda.so.1 && mpirun -n 2 ./a.out */
#include "device.h"

/* Open and close MPI_T between MPI_Init and MPI_Finalize: other orders crash Open MPI. */
static int device_buffers_work(void)
{
    int level, index, count, support = 0;
    MPI_T_cvar_handle handle;
    /* Open MPI takes the level given to MPI_T as the process's own, so repeat that. */
    MPI_Query_thread(&level);
    MPI_T_init_thread(level, &level);
    if (MPI_T_cvar_get_index("mpi_runtime_cuda_support", &index) == MPI_SUCCESS &&
        MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) == MPI_SUCCESS) {
        MPI_T_cvar_read(handle, &support);
        MPI_T_cvar_handle_free(&handle);
    }
    MPI_T_finalize();
    return support;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int direct = device_buffers_work();
    /* It is not enough that the ranks with a no stage their own side. */
    MPI_Allreduce(MPI_IN_PLACE, &direct, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    broadcast(direct);
    return MPI_Finalize();
}
