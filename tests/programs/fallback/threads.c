/* Threads that have no CUDA context. These cases need `--start multiple`. */
#include "cases.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 20 };

struct worker {
    pthread_t thread;
    MPI_Comm comm;
    char *from, *passed_on, *sum;
};

/* Each round passes on what the last one received, so one stale copy spoils the result. */
static void *pass_around(void *argument)
{
    struct worker *worker = argument;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request requests[2];
        MPI_Irecv(worker->passed_on, variant.count, MPI_UNSIGNED, left, 0, worker->comm, &requests[0]);
        MPI_Isend(worker->from, variant.count, MPI_UNSIGNED, right, 0, worker->comm, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Iscan(worker->passed_on, worker->sum, variant.count, MPI_UNSIGNED, MPI_SUM, worker->comm, &requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Allreduce(worker->sum, worker->from, variant.count, MPI_UNSIGNED, MPI_BXOR, worker->comm);
        MPI_Reduce_local(worker->passed_on, worker->from, variant.count, MPI_UNSIGNED, MPI_SUM);
    }
    return NULL;
}

CASE(threads, side_by_side, COUNTS | ON_REQUEST)
{
    struct worker workers[THREADS];
    for (struct worker *worker = workers; worker < workers + THREADS; worker++) {
        MPI_Comm_dup(world, &worker->comm);
        worker->from = elements(INPUT, variant.count);
        worker->passed_on = elements(OUTPUT, variant.count);
        worker->sum = elements(OUTPUT, variant.count);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_create(&workers[i].thread, NULL, pass_around, &workers[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_free(&workers[i].comm);
    }
}

static void *wait_for_three(void *requests)
{
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    return NULL;
}

/* One thread starts the calls, and another makes all the progress. */
CASE(threads, finished_by_another, SHAPES | COUNTS | ON_REQUEST)
{
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    char *all = elements(OUTPUT, variant.count * ranks);
    MPI_Request requests[3];
    pthread_t thread;
    MPI_Irecv(to, variant.count, variant.type, left, 0, world, &requests[0]);
    MPI_Isend(from, variant.count, variant.type, right, 0, world, &requests[1]);
    MPI_Iallgather(from, variant.count, variant.type, all, variant.count, variant.type, world, &requests[2]);
    pthread_create(&thread, NULL, wait_for_three, requests);
    pthread_join(thread, NULL);
}
