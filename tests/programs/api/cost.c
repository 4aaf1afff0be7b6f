/* Times the header's query beside one MPI_Info_get. docs/programs.md has the command. */
#include <ompi-cuda-aware.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum { CALLS = 2000000 };

static int info_get(void)
{
    char value[16];
    int found;
    MPI_Info_get(MPI_INFO_ENV, "mpi_runtime_cuda_support", sizeof value - 1, value, &found);
    return found;
}

/* This thread's CPU time, so that a busy machine does not count. */
static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static void measure(const char *name, int (*volatile function)(void))
{
    double start = nanoseconds();
    for (int call = 0; call < CALLS; call++) {
        function();
    }
    printf("%6.1f ns  %s\n", (nanoseconds() - start) / CALLS, name);
}

static void *on_another_thread(void *unused)
{
    measure("query, from a second thread before the main one has asked", MPIX_Query_cuda_runtime_support);
    return unused;
}

int main(void)
{
    int level;
    pthread_t thread;
    measure("query, before MPI_Init", MPIX_Query_cuda_runtime_support);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    pthread_create(&thread, NULL, on_another_thread, NULL);
    pthread_join(thread, NULL);
    measure("query", MPIX_Query_cuda_runtime_support);
    measure("MPI_Info_get", info_get);
    return MPI_Finalize();
}
