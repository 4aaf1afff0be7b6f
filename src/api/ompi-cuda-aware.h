/* Asks whether this process can pass CUDA device buffers to MPI.
 *
 *     #include <ompi-cuda-aware.h>
 *     if (MPIX_Query_cuda_runtime_support())
 *         MPI_Send(device_buffer, ...);
 *
 * The answer comes from the ompi-cuda-aware plugin. It is unknown before MPI starts, without the
 * plugin, and on another MPI. Every function returns 0 for unknown, as it does for no;
 * MPIX_Query_cuda_runtime_known() tells the two apart.
 *
 * C89 or C++98, with nothing to link: copy this file into your project. Call it from any thread,
 * at any time, except that while another thread is starting MPI you need MPI_THREAD_MULTIPLE.
 *
 * SPDX-License-Identifier: BSD-3-Clause */
#ifndef OMPI_CUDA_AWARE_H
#define OMPI_CUDA_AWARE_H

#include <mpi.h>

typedef enum {
    MPIX_CUDA_RUNTIME_SUPPORT,    /* the next four together */
    MPIX_CUDA_RUNTIME_P2P,        /* contiguous send and receive */
    MPIX_CUDA_RUNTIME_DATATYPE,   /* non-contiguous datatypes */
    MPIX_CUDA_RUNTIME_COLL,       /* collectives that only move data */
    MPIX_CUDA_RUNTIME_REDUCE,     /* blocking reductions */
    MPIX_CUDA_RUNTIME_IREDUCE,    /* non-blocking and persistent reductions */
    MPIX_CUDA_RUNTIME_RMA,        /* Put and Get on a device window */
    MPIX_CUDA_RUNTIME_ACCUMULATE, /* Accumulate on a device window */
    MPIX_CUDA_RUNTIME_IO          /* MPI-IO */
} MPIX_Cuda_runtime_class;

/* Names that begin with ompi_cuda_aware or OMPI_CUDA_AWARE are private to this file. */
enum { OMPI_CUDA_AWARE_YES = 1, OMPI_CUDA_AWARE_NO, OMPI_CUDA_AWARE_UNKNOWN };

#ifdef __GNUC__
#define OMPI_CUDA_AWARE_INLINE static __inline__
#else
#define OMPI_CUDA_AWARE_INLINE static
#endif

#if defined(OPEN_MPI) && defined(__GNUC__)

#if OMPI_MAJOR_VERSION >= 5 && !defined(OMPI_CUDA_AWARE_INSTANCES)
#ifdef __cplusplus
extern "C" {
#endif
/* Weak, so that a libmpi without it still links and loads. */
extern volatile int ompi_instance_count __attribute__((__weak__, __visibility__("default")));
#ifdef __cplusplus
}
#endif
#define OMPI_CUDA_AWARE_INSTANCES (&ompi_instance_count)
#endif

/* MPI has no call that says whether a session is open, and reading MPI_INFO_ENV without one
 * crashes. Open MPI counts a session as it begins to start, and numbers the first 1 once it has. */
OMPI_CUDA_AWARE_INLINE int ompi_cuda_aware_session_is_open(void)
{
#ifdef OMPI_CUDA_AWARE_INSTANCES
    return OMPI_CUDA_AWARE_INSTANCES && *OMPI_CUDA_AWARE_INSTANCES > 0 && PMPI_Session_f2c(1);
#else
    return 0;
#endif
}

/* Returns 0 if the key is absent. The values differ in length, and asking for the length writes
 * nothing, so threads may do it together at any thread level. Fetching a value would race on its
 * reference count. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
OMPI_CUDA_AWARE_INLINE int ompi_cuda_aware_read(MPIX_Cuda_runtime_class operations)
{
    static const char *const keys[] = {
        "mpi_runtime_cuda_support", "mpi_runtime_cuda_p2p",        "mpi_runtime_cuda_datatype",
        "mpi_runtime_cuda_coll",    "mpi_runtime_cuda_reduce",     "mpi_runtime_cuda_ireduce",
        "mpi_runtime_cuda_rma",     "mpi_runtime_cuda_accumulate", "mpi_runtime_cuda_io"};
    const int yes = operations == MPIX_CUDA_RUNTIME_SUPPORT ? sizeof "true" - 1 : sizeof "yes" - 1;
    const int no = operations == MPIX_CUDA_RUNTIME_SUPPORT ? sizeof "false" - 1 : sizeof "no" - 1;
    int length = 0, found = 0;
    PMPI_Info_get_valuelen(MPI_INFO_ENV, keys[operations], &length, &found);
    if (!found) {
        return 0;
    }
    return length == yes ? OMPI_CUDA_AWARE_YES
         : length == no  ? OMPI_CUDA_AWARE_NO
                         : OMPI_CUDA_AWARE_UNKNOWN;
}
#pragma GCC diagnostic pop

/* Returns 0 if there is no answer yet. */
OMPI_CUDA_AWARE_INLINE int ompi_cuda_aware_ask(MPIX_Cuda_runtime_class operations)
{
    int started = 0, finished = 0, is_main = 0, answer;
    PMPI_Initialized(&started);
    if (started) {
        PMPI_Finalized(&finished);
    }
    if (!started || finished) {
        return ompi_cuda_aware_session_is_open() ? ompi_cuda_aware_read(operations) : 0;
    }
    answer = ompi_cuda_aware_read(operations);
    if (answer) {
        return answer;
    }
    /* The plugin publishes just after MPI_Initialized turns true. Only the thread that called
     * MPI_Init can be sure that this is over, and so that there is no plugin. */
    PMPI_Is_thread_main(&is_main);
    return is_main ? OMPI_CUDA_AWARE_UNKNOWN : 0;
}

OMPI_CUDA_AWARE_INLINE int ompi_cuda_aware_answer(MPIX_Cuda_runtime_class operations)
{
    static int answers[MPIX_CUDA_RUNTIME_IO + 1];
    const unsigned index = operations;
    int answer;
    if (index > MPIX_CUDA_RUNTIME_IO) {
        return OMPI_CUDA_AWARE_UNKNOWN;
    }
    answer = __atomic_load_n(&answers[index], __ATOMIC_RELAXED);
    if (!answer) {
        answer = ompi_cuda_aware_ask(operations);
        if (!answer) {
            return OMPI_CUDA_AWARE_UNKNOWN;
        }
        __atomic_store_n(&answers[index], answer, __ATOMIC_RELAXED);
    }
    return answer;
}

#else

OMPI_CUDA_AWARE_INLINE int ompi_cuda_aware_answer(MPIX_Cuda_runtime_class operations)
{
    (void) operations;
    return OMPI_CUDA_AWARE_UNKNOWN;
}

#endif

/* 1 if that class of operations works on device buffers; 0 if it does not, or nobody knows. */
OMPI_CUDA_AWARE_INLINE int MPIX_Query_cuda_runtime_class(MPIX_Cuda_runtime_class operations)
{
    return ompi_cuda_aware_answer(operations) == OMPI_CUDA_AWARE_YES;
}

/* 1 if sends, datatypes, collectives and blocking reductions all work on device buffers; else 0. */
OMPI_CUDA_AWARE_INLINE int MPIX_Query_cuda_runtime_support(void)
{
    return MPIX_Query_cuda_runtime_class(MPIX_CUDA_RUNTIME_SUPPORT);
}

/* 1 if the answer for that class is a definite yes or a definite no; 0 if it is unknown. */
OMPI_CUDA_AWARE_INLINE int MPIX_Query_cuda_runtime_known(MPIX_Cuda_runtime_class operations)
{
    return ompi_cuda_aware_answer(operations) != OMPI_CUDA_AWARE_UNKNOWN;
}

#endif
