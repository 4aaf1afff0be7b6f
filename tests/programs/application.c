/* Stands for a user's program. Between MPI_Init and MPI_Finalize it does what its arguments name.
 * A rank with no GPU uses host memory throughout. */
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "fallback/cuda.h"

enum { BYTES = 1 << 20 };

static int rank;
static bool has_gpu;

static void start_cuda(void)
{
    void *context;
    if (dlopen("libcuda.so.1", RTLD_NOW)) {
        load_cuda();
        has_gpu = cuda.cuInit(0) == 0;
    }
    if (has_gpu) {
        CU(cuDevicePrimaryCtxRetain(&context, 0));
        CU(cuCtxSetCurrent(context));
    }
}

static char *allocate(bool from_pool)
{
    char *buffer;
    if (!has_gpu) {
        buffer = calloc(BYTES, 1);
    } else if (from_pool) {
        CU(cuMemAllocAsync(&buffer, BYTES, NULL));
        CU(cuStreamSynchronize(NULL));
    } else {
        CU(cuMemAlloc_v2(&buffer, BYTES));
    }
    return buffer;
}

static void send_to_rank_1(char *buffer)
{
    if (rank == 0) {
        MPI_Send(buffer, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        MPI_Recv(buffer, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void say(const char *word)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        puts(word);
        fflush(stdout);
    }
}

static void perform(const char *step)
{
    char line[64];
    MPI_Request request;
    if (!strcmp(step, "send")) {
        send_to_rank_1(allocate(false));
    } else if (!strcmp(step, "bcast-pool")) {
        MPI_Bcast(allocate(true), 64, MPI_BYTE, 0, MPI_COMM_WORLD);
    } else if (!strcmp(step, "iallreduce")) {
        MPI_Iallreduce(allocate(false), allocate(false), 64, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (!strcmp(step, "reduce-local")) {
        MPI_Reduce_local(allocate(false), allocate(false), 64, MPI_INT, MPI_SUM);
    } else if (!strcmp(step, "pack-external")) {
        MPI_Aint position = 0;
        MPI_Pack_external("external32", allocate(false), 4, MPI_INT, line, sizeof line, &position);
    } else if (!strcmp(step, "put")) {
        MPI_Win window;
        MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &(void *) {NULL}, &window);
        MPI_Win_fence(0, window);
        MPI_Put(allocate(false), 64, MPI_BYTE, rank, 0, 64, MPI_BYTE, window);
        MPI_Win_fence(0, window);
    } else if (!strcmp(step, "echo")) {
        say(rank == 0 && scanf("%63s", line) == 1 ? line : "");
    } else if (!strcmp(step, "hang")) {
        say("hanging");
        pause();
    } else if (!strcmp(step, "alarm")) {
        alarm(3);
    } else if (!strcmp(step, "linger")) {
        sleep(1);
    } else if (!strcmp(step, "kill")) {
        MPI_Barrier(MPI_COMM_WORLD);
        raise(SIGKILL);
    } else {
        say(step);
    }
}

int main(int argc, char **argv)
{
    start_cuda();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 1; step < argc; step++) {
        perform(argv[step]);
    }
    MPI_Finalize();
    return 0;
}
