/* What the benchmarks run. Rank 0 prints NAME=NUMBER lines.
 * Usage: cost init | self | pingpong | ask | ask-thread */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <mpi-ext.h>

#include "../../src/api/ompi-cuda-aware.h"

static int rank;

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static void report(const char *name, double value)
{
    if (rank == 0) {
        printf("%s=%f\n", name, value);
    }
}

/* Reports the nanoseconds that one execution of the statement takes. */
#define TIME(name, times, ...)                                   \
    do {                                                         \
        double start = now(CLOCK_MONOTONIC);                     \
        for (int i = 0; i < (times); i++) {                      \
            __VA_ARGS__;                                         \
        }                                                        \
        report(name, (now(CLOCK_MONOTONIC) - start) / (times));  \
    } while (0)

static double resident_kb(void)
{
    long size, resident = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (file) {
        resident = fscanf(file, "%ld %ld", &size, &resident) == 2 ? resident : 0;
        fclose(file);
    }
    return resident * 4.0;
}

/* A rank that talks to itself never polls, so its instruction count is exact. */
static void to_self(int times)
{
    char out[64] = {0}, in[64];
    for (int i = 0; i < times; i++) {
        MPI_Sendrecv(out, 64, MPI_CHAR, rank, 0, in, 64, MPI_CHAR, rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

__attribute__((noinline)) void counted_messages(void)
{
    to_self(1000);
}

static void round_trip(int bytes)
{
    static char buffer[1 << 20];
    for (int turn = 0; turn < 2; turn++) {
        if (turn == rank) {
            MPI_Send(buffer, bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(buffer, bytes, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

static void *ask_the_header(void *name)
{
    volatile int sink = 0;
    TIME(name, 1000000, sink += MPIX_Query_cuda_runtime_support());
    return NULL;
}

static void ask(void)
{
    char value[16];
    int found, level, index, count;
    volatile int sink = 0;
    MPI_T_cvar_handle handle;
    TIME("mpix", 1000000, sink += MPIX_Query_cuda_support());
    ask_the_header("header");
    const char *volatile function = "MPI_Neighbor_alltoallw_init";
    TIME("header_function", 1000000,
         sink += MPIX_Query_cuda_runtime_function(function, MPIX_CUDA_RUNTIME_BASIC_USE));
    TIME("info", 1000000, MPI_Info_get(MPI_INFO_ENV, "mpi_runtime_cuda_support", 15, value, &found));
    MPI_Query_thread(&level);
    TIME("mpi_t_open", 1, MPI_T_init_thread(level, &level));
    MPI_T_cvar_get_index("mpi_runtime_cuda_support", &index);
    MPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
    TIME("mpi_t", 1000000, MPI_T_cvar_read(handle, &found));
    MPI_T_cvar_handle_free(&handle);
    MPI_T_finalize();
}

/* The header's slow cases: before MPI starts, and on another thread than the main one. */
static int ask_on_a_thread(void)
{
    int level;
    pthread_t thread;
    ask_the_header("header_early");
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    pthread_create(&thread, NULL, ask_the_header, "header_thread");
    pthread_join(thread, NULL);
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "init";
    if (strcmp(mode, "ask-thread") == 0) {
        return ask_on_a_thread();
    }
    double wall = now(CLOCK_MONOTONIC), busy = now(CLOCK_THREAD_CPUTIME_ID);
    MPI_Init(&argc, &argv);
    wall = now(CLOCK_MONOTONIC) - wall;
    busy = now(CLOCK_THREAD_CPUTIME_ID) - busy;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    report("init_wall", wall);
    report("init_busy", busy);
    report("resident_kb", resident_kb());
    if (strcmp(mode, "self") == 0) {
        to_self(100);
        counted_messages();
    } else if (strcmp(mode, "pingpong") == 0) {
        TIME("warm_up", 1000, round_trip(8));
        TIME("small", 50000, round_trip(8));
        TIME("large", 300, round_trip(1 << 20));
    } else if (strcmp(mode, "ask") == 0) {
        ask();
    }
    MPI_Finalize();
    return 0;
}
