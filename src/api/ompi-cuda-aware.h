/* Asks whether this process can pass CUDA device buffers to MPI.
 *
 *     #include <ompi-cuda-aware.h>
 *     if (MPIX_Query_cuda_runtime_support())
 *         MPI_Send(device_buffer, ...);
 *
 * The answer comes from the ompi-cuda-aware plugin. It is unknown before MPI starts, without the
 * plugin, and on another MPI. Every query returns 0 for unknown, as it does for no;
 * MPIX_Query_cuda_runtime_known() tells the two apart. The public functions end this file.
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

typedef enum {
    /* Whatever the arguments are. */
    MPIX_CUDA_RUNTIME_ANY_USE,
    /* With every buffer and window in device memory, on an intra-communicator, and with a datatype
     * that has no gaps and starts at the buffer's address. MPI_IN_PLACE is included. */
    MPIX_CUDA_RUNTIME_BASIC_USE
} MPIX_Cuda_runtime_use;

typedef enum {
    MPIX_CUDA_RUNTIME_PLAIN,  /* cudaMalloc */
    MPIX_CUDA_RUNTIME_POOL,   /* cudaMallocAsync */
    MPIX_CUDA_RUNTIME_VMM,    /* cuMemMap */
    MPIX_CUDA_RUNTIME_MANAGED /* cudaMallocManaged */
} MPIX_Cuda_runtime_memory;

/* Names that begin with ompi_cuda_aware or OMPI_CUDA_AWARE are private to this file. */
enum { OMPI_CUDA_AWARE_YES = 1, OMPI_CUDA_AWARE_NO, OMPI_CUDA_AWARE_UNKNOWN };
enum { OMPI_CUDA_AWARE_FORMS = 5, OMPI_CUDA_AWARE_VALUE_SIZE = 256, OMPI_CUDA_AWARE_SLOTS = 512 };

typedef struct {
    char reason[OMPI_CUDA_AWARE_VALUE_SIZE];
    /* A bit for each kind of memory that works. */
    unsigned memory;
    /* A hash table of the MPI functions, each with a bit for each use that works. */
    const char *names[OMPI_CUDA_AWARE_SLOTS];
    unsigned uses[OMPI_CUDA_AWARE_SLOTS];
} ompi_cuda_aware_details;

#ifdef __GNUC__
#define OMPI_CUDA_AWARE_INLINE static __inline__
#else
#define OMPI_CUDA_AWARE_INLINE static
#endif

/* Returns what follows the start of the text, whatever their letter case, or 0 if it starts
 * otherwise. Bit 32 is all that tells an ASCII letter's two cases apart. */
OMPI_CUDA_AWARE_INLINE const char *ompi_cuda_aware_after(const char *start, const char *text)
{
    for (; *start; start++, text++) {
        if (!*text || (*start | 32) != (*text | 32)) {
            return 0;
        }
    }
    return text;
}

/* The slot that holds the name, or else the empty one where it belongs. */
OMPI_CUDA_AWARE_INLINE unsigned ompi_cuda_aware_slot(const ompi_cuda_aware_details *details, const char *name)
{
    const char *rest;
    unsigned slot = 0;
    for (rest = name; *rest; rest++) {
        const unsigned letter = *rest & 31;
        slot = slot * 31 + letter;
    }
    for (;; slot++) {
        slot %= OMPI_CUDA_AWARE_SLOTS;
        if (!details->names[slot]) {
            return slot;
        }
        rest = ompi_cuda_aware_after(details->names[slot], name);
        if (rest && !*rest) {
            return slot;
        }
    }
}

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
 * crashes. Open MPI counts a session as it begins to start, and gives the first one the Fortran
 * handle 1 once it has started (ompi/instance/instance.c, 5.0.10). */
OMPI_CUDA_AWARE_INLINE int ompi_cuda_aware_session_is_open(void)
{
#ifdef OMPI_CUDA_AWARE_INSTANCES
    return OMPI_CUDA_AWARE_INSTANCES && *OMPI_CUDA_AWARE_INSTANCES > 0 && PMPI_Session_f2c(1);
#else
    return 0;
#endif
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* Fetching a value changes its reference count, which is atomic only under MPI_THREAD_MULTIPLE
 * (opal/util/info.c, 5.0.10), so the caller holds ompi_cuda_aware_lock. An absent key gives "". */
OMPI_CUDA_AWARE_INLINE void ompi_cuda_aware_fetch(const char *key, char *value)
{
    int found = 0;
    value[0] = 0;
    PMPI_Info_get(MPI_INFO_ENV, key, OMPI_CUDA_AWARE_VALUE_SIZE - 1, value, &found);
}

/* Returns 0 if the key is absent. The values differ in length, and asking for the length writes
 * nothing, so this needs no lock. */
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

OMPI_CUDA_AWARE_INLINE unsigned ompi_cuda_aware_read_memory(void)
{
    static const char *const kinds[] = {"plain", "pool", "vmm", "managed"};
    char list[OMPI_CUDA_AWARE_VALUE_SIZE];
    unsigned index, kind, working = 0;
    ompi_cuda_aware_fetch("mpi_runtime_cuda_memory", list);
    for (index = 0; list[index]; index++) {
        for (kind = 0; kind <= MPIX_CUDA_RUNTIME_MANAGED; kind++) {
            const char *rest = ompi_cuda_aware_after(kinds[kind], list + index);
            if ((index == 0 || list[index - 1] == ',') && rest && (!*rest || *rest == ',')) {
                working |= 1u << kind;
            }
        }
    }
    return working;
}

/* The value has two characters for each row of this table, one for each MPIX_Cuda_runtime_use.
 * Each is '0' plus a bit for each column whose function works. Later plugins only add rows. */
OMPI_CUDA_AWARE_INLINE void ompi_cuda_aware_read_functions(ompi_cuda_aware_details *details)
{
    static const char *const functions[][OMPI_CUDA_AWARE_FORMS] = {
        {"Send", "Isend", "Send_init"},
        {"Ssend", "Issend", "Ssend_init"},
        {"Rsend", "Irsend", "Rsend_init"},
        {"Bsend", "Ibsend", "Bsend_init"},
        {"Recv", "Irecv", "Recv_init"},
        {"Mrecv", "Imrecv"},
        {"Sendrecv", "Isendrecv"},
        {"Sendrecv_replace", "Isendrecv_replace"},
        {0, 0, "Psend_init"},
        {0, 0, "Precv_init"},
        {"Buffer_attach"},
        {"Pack"},
        {"Unpack"},
        {"Pack_external"},
        {"Unpack_external"},
        {"Bcast", "Ibcast", "Bcast_init"},
        {"Gather", "Igather", "Gather_init"},
        {"Gatherv", "Igatherv", "Gatherv_init"},
        {"Scatter", "Iscatter", "Scatter_init"},
        {"Scatterv", "Iscatterv", "Scatterv_init"},
        {"Allgather", "Iallgather", "Allgather_init"},
        {"Allgatherv", "Iallgatherv", "Allgatherv_init"},
        {"Alltoall", "Ialltoall", "Alltoall_init"},
        {"Alltoallv", "Ialltoallv", "Alltoallv_init"},
        {"Alltoallw", "Ialltoallw", "Alltoallw_init"},
        {"Neighbor_allgather", "Ineighbor_allgather", "Neighbor_allgather_init"},
        {"Neighbor_allgatherv", "Ineighbor_allgatherv", "Neighbor_allgatherv_init"},
        {"Neighbor_alltoall", "Ineighbor_alltoall", "Neighbor_alltoall_init"},
        {"Neighbor_alltoallv", "Ineighbor_alltoallv", "Neighbor_alltoallv_init"},
        {"Neighbor_alltoallw", "Ineighbor_alltoallw", "Neighbor_alltoallw_init"},
        {"Allreduce", "Iallreduce", "Allreduce_init"},
        {"Reduce", "Ireduce", "Reduce_init"},
        {"Reduce_scatter_block", "Ireduce_scatter_block", "Reduce_scatter_block_init"},
        {"Reduce_scatter", "Ireduce_scatter", "Reduce_scatter_init"},
        {"Scan", "Iscan", "Scan_init"},
        {"Exscan", "Iexscan", "Exscan_init"},
        {"Reduce_local"},
        {"Win_create"},
        {"Win_attach"},
        {"Put", "Rput"},
        {"Get", "Rget"},
        {"Accumulate", "Raccumulate"},
        {"Get_accumulate", "Rget_accumulate"},
        {"Fetch_and_op"},
        {"Compare_and_swap"},
        {"File_write", "File_iwrite"},
        {"File_read", "File_iread"},
        {"File_write_at", "File_iwrite_at"},
        {"File_read_at", "File_iread_at"},
        {"File_write_shared", "File_iwrite_shared"},
        {"File_read_shared", "File_iread_shared"},
        {"File_write_all", "File_iwrite_all", 0, "File_write_all_begin", "File_write_all_end"},
        {"File_read_all", "File_iread_all", 0, "File_read_all_begin", "File_read_all_end"},
        {"File_write_at_all", "File_iwrite_at_all", 0, "File_write_at_all_begin", "File_write_at_all_end"},
        {"File_read_at_all", "File_iread_at_all", 0, "File_read_at_all_begin", "File_read_at_all_end"},
        {"File_write_ordered", 0, 0, "File_write_ordered_begin", "File_write_ordered_end"},
        {"File_read_ordered", 0, 0, "File_read_ordered_begin", "File_read_ordered_end"}
    };
    char value[OMPI_CUDA_AWARE_VALUE_SIZE];
    const char *pair = value;
    unsigned row, form, use;
    ompi_cuda_aware_fetch("mpi_runtime_cuda_functions", value);
    for (row = 0; row < sizeof functions / sizeof *functions && pair[0] && pair[1]; row++, pair += 2) {
        for (form = 0; form < OMPI_CUDA_AWARE_FORMS; form++) {
            if (functions[row][form]) {
                const unsigned slot = ompi_cuda_aware_slot(details, functions[row][form]);
                details->names[slot] = functions[row][form];
                for (use = 0; use <= MPIX_CUDA_RUNTIME_BASIC_USE; use++) {
                    if ((pair[use] - '0') >> form & 1) {
                        details->uses[slot] |= 1u << use;
                    }
                }
            }
        }
    }
}

#ifdef __cplusplus
extern "C" {
#endif
/* Weak, so that all the files and libraries that include this header share one. */
extern int ompi_cuda_aware_lock __attribute__((__weak__, __visibility__("default")));
int ompi_cuda_aware_lock;
#ifdef __cplusplus
}
#endif

/* Returns 0 if there are none yet. The plugin publishes the support key last. */
OMPI_CUDA_AWARE_INLINE const ompi_cuda_aware_details *ompi_cuda_aware_get_details(void)
{
    static ompi_cuda_aware_details details;
    static int is_filled;
    if (__atomic_load_n(&is_filled, __ATOMIC_ACQUIRE)) {
        return &details;
    }
    if (!ompi_cuda_aware_ask(MPIX_CUDA_RUNTIME_SUPPORT)) {
        return 0;
    }
    while (__atomic_exchange_n(&ompi_cuda_aware_lock, 1, __ATOMIC_ACQUIRE)) {
    }
    if (!is_filled) {
        ompi_cuda_aware_fetch("mpi_runtime_cuda_reason", details.reason);
        details.memory = ompi_cuda_aware_read_memory();
        ompi_cuda_aware_read_functions(&details);
        __atomic_store_n(&is_filled, 1, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&ompi_cuda_aware_lock, 0, __ATOMIC_RELEASE);
    return &details;
}

#else

OMPI_CUDA_AWARE_INLINE const ompi_cuda_aware_details *ompi_cuda_aware_get_details(void)
{
    return 0;
}

OMPI_CUDA_AWARE_INLINE int ompi_cuda_aware_answer(MPIX_Cuda_runtime_class operations)
{
    (void) operations;
    return OMPI_CUDA_AWARE_UNKNOWN;
}

#endif

/* 1 if that class of operations works on device buffers; 0 if it does not, or that is unknown. A few
 * calls fail although their class works: MPIX_Query_cuda_runtime_function() knows them. */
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

/* 1 if that MPI function, such as "MPI_Iallreduce", works on device buffers in that use; else 0.
 * Letter case does not matter, and the prefix may be MPI_, PMPI_, MPIX_ or none. */
OMPI_CUDA_AWARE_INLINE int MPIX_Query_cuda_runtime_function(const char *name, MPIX_Cuda_runtime_use use)
{
    static const char *const prefixes[] = {"MPI_", "PMPI_", "MPIX_", ""};
    const ompi_cuda_aware_details *details = ompi_cuda_aware_get_details();
    const unsigned bit = use;
    const char *bare = 0;
    unsigned index;
    if (!details || !name || bit > MPIX_CUDA_RUNTIME_BASIC_USE) {
        return 0;
    }
    for (index = 0; !bare; index++) {
        bare = ompi_cuda_aware_after(prefixes[index], name);
    }
    return (details->uses[ompi_cuda_aware_slot(details, bare)] >> bit & 1) != 0;
}

/* 1 if sends, datatypes, collectives and blocking reductions all work on that kind of memory; else 0. */
OMPI_CUDA_AWARE_INLINE int MPIX_Query_cuda_runtime_memory(MPIX_Cuda_runtime_memory kind)
{
    const ompi_cuda_aware_details *details = ompi_cuda_aware_get_details();
    const unsigned bit = kind;
    return details && bit <= MPIX_CUDA_RUNTIME_MANAGED && details->memory >> bit & 1;
}

/* For logs: the finding codes, joined by commas, which `ompi-cuda-info explain` takes; "none" if
 * there are none; or "unknown" if the plugin has not answered. The string lasts and never changes. */
OMPI_CUDA_AWARE_INLINE const char *MPIX_Query_cuda_runtime_reason(void)
{
    const ompi_cuda_aware_details *details = ompi_cuda_aware_get_details();
    return details && details->reason[0] ? details->reason : "unknown";
}

#endif
