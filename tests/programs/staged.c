/* Makes one kind of call on device memory, and prints the fallback's performance variables.
 *
 * Usage: mpirun -n 2 staged sendrecv|wildcard|iallreduce|pack|empty|host [managed|pool] */
#include "fallback/cuda.h"

#include <mpi.h>
#include <string.h>

enum { COUNT = 1000, SIZE = COUNT * sizeof(int) };

static const char *const names[] = {"mpi_cuda_fallback_staged_calls", "mpi_cuda_fallback_staged_bytes"};
static MPI_T_pvar_session session;
static MPI_T_pvar_handle handles[2];

/* A counter counts from when its handle is made. */
static void open_counters(void)
{
    MPI_T_pvar_session_create(&session);
    for (int i = 0, index, count; i < 2; i++) {
        MPI_T_pvar_get_index(names[i], MPI_T_PVAR_CLASS_COUNTER, &index);
        MPI_T_pvar_handle_alloc(session, index, NULL, &handles[i], &count);
    }
}

static void print_counters(void)
{
    for (int i = 0; i < 2; i++) {
        unsigned long long value;
        if (MPI_T_pvar_read(session, handles[i], &value) == MPI_SUCCESS) {
            printf("%s=%llu\n", names[i], value);
        }
    }
}

static char *allocate(const char *kind)
{
    char *buffer;
    if (strcmp(kind, "managed") == 0) {
        CU(cuMemAllocManaged(&buffer, 2 * SIZE, 1));
    } else if (strcmp(kind, "pool") == 0) {
        CU(cuMemAllocAsync(&buffer, 2 * SIZE, NULL));
    } else {
        CU(cuMemAlloc_v2(&buffer, 2 * SIZE));
    }
    return buffer;
}

int main(int argc, char **argv)
{
    static char host[2 * SIZE];
    void *context;
    int rank, level, position = 0;
    load_cuda();
    CU(cuInit(0));
    CU(cuDevicePrimaryCtxRetain(&context, 0));
    CU(cuCtxSetCurrent(context));
    MPI_T_init_thread(MPI_THREAD_SINGLE, &level);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    open_counters();

    const char *call = argv[1];
    char *from = strcmp(call, "host") == 0 ? host : allocate(argc > 2 ? argv[2] : ""), *to = from + SIZE;
    if (strcmp(call, "iallreduce") == 0) {
        MPI_Request request;
        MPI_Iallreduce(from, to, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (strcmp(call, "wildcard") == 0) {
        memset(host, 7, SIZE);
        MPI_Sendrecv(host, COUNT, MPI_INT, rank, 0, to, COUNT, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        CU(cuMemcpy(host + SIZE, to, SIZE));
        if (memcmp(host, host + SIZE, SIZE) != 0) {
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
    } else if (strcmp(call, "pack") == 0) {
        MPI_Pack(from, COUNT, MPI_INT, host, SIZE, &position, MPI_COMM_WORLD);
    } else {
        int count = strcmp(call, "empty") == 0 ? 0 : COUNT;
        MPI_Sendrecv(from, count, MPI_INT, 1 - rank, 0, to, count, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    if (rank == 0) {
        puts("returned=yes");
        print_counters();
    }
    MPI_T_pvar_session_free(&session);
    MPI_T_finalize();
    MPI_Finalize();
}
