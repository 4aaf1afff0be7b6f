/* A case is MPI calls on buffers from `new_buffer`. It runs on host memory and then on device
 * memory, and both runs must leave the same bytes in every buffer, gaps and margins included. */
#ifndef CASES_H
#define CASES_H

#include "cuda.h"

#include <mpi.h>
#include <stdint.h>
#include <string.h>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_SESSIONS 1
#define PERSISTENT_NAME(name) MPI_##name##_init
#else
#include <mpi-ext.h>
#define PERSISTENT_NAME(name) MPIX_##name##_init
#endif

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

/* main.c */

enum trait {
    /* What varies from one variant of a case to the next. */
    SHAPES = 1 << 0,
    COUNTS = 1 << 1,
    FORMS = 1 << 2,
    IN_PLACE = 1 << 3,
    INTER = 1 << 4,
    SEEDS = 1 << 5,
    /* Runs only when named, as it needs a particular launch. */
    ON_REQUEST = 1 << 6,
    /* Checks its own results, on device memory only. */
    NO_CONTROL = 1 << 7,
};

struct test_case {
    const char *name;
    enum trait traits;
    void (*run)(void);
};

void add_case(struct test_case test_case);

#define CASE(group, name, traits)                                              \
    static void group##_##name(void);                                          \
    __attribute__((constructor)) static void add_##group##_##name(void)        \
    {                                                                          \
        add_case((struct test_case){#group "/" #name, traits, group##_##name}); \
    }                                                                          \
    static void group##_##name(void)

/* The variant that is running. */
extern struct variant {
    const struct shape *shape;
    MPI_Datatype type;
    int count, seed;
    enum form { BLOCKING, NONBLOCKING, PERSISTENT } form;
    bool in_place, inter;
} variant;

/* All ranks; the even ranks facing the odd ones; and this rank's place in the ring of all. */
extern MPI_Comm world, halves;
extern int rank, ranks, left, right;

/* How often the cases that measure repeat their calls. */
extern long repeats;

/* Reports a failure of the running variant, and goes on. */
void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define EXPECT(condition) ((condition) ? (void)0 : fail("%s:%d: expected %s", __FILE__, __LINE__, #condition))

/* memory.c */

enum memory { HOST, PINNED, PLAIN, POOL, VMM, MANAGED };

struct allocation {
    enum memory memory;
    char *start;
    size_t size;
    int gpu;
};

/* Makes a context on each of that many GPUs, and the first one current if `current`. */
void start_gpus(int count, bool primary, bool current);
void *current_context(void);

/* Does what cudaDeviceReset does, on each GPU. That ends all streams and pinned memory too. */
void reset_gpus(void);

/* Device allocations take the GPUs in turn. */
struct allocation allocate(enum memory memory, size_t size);
void release(struct allocation allocation);

/* Copies to or from an allocation through a stream that waits for no other, so that a copy which
 * MPI has left unfinished stays so. */
void transfer(const struct allocation *allocation, void *to, const void *from, size_t size);

/* Of this process, in bytes. */
struct memory_use {
    size_t mapped, resident;
} memory_in_use(void);

/* buffers.c */

/* A run puts the buffers of some roles on the device. ALWAYS_HOST never goes there. */
enum role { ALWAYS_HOST = 0, INPUT = 1, OUTPUT = 2, IN_OUT = INPUT | OUTPUT };

/* Room for `count` of `type` and a margin at each end, filled with a pattern of its own. */
char *new_buffer(enum role role, size_t count, MPI_Datatype type);

/* Room of which only the parts given to `watch` are filled and compared. */
char *new_sparse_buffer(enum role role, size_t size);
void watch(char *start, size_t size);

/* Takes a part of the newest buffer out of the comparison. */
void leave_uncompared(const char *start, size_t size);

void read_buffer(void *to, const char *from, size_t size);
void write_buffer(char *to, const void *from, size_t size);

/* Gives every buffer a new pattern. */
void refill(void);

/* Each adds to what the two runs must agree on. All buffers are recorded at the end anyway. */
void record_buffer(const char *buffer);
void record_buffers(void);
void record_number(const char *what, long number);
void record_status(const MPI_Status *status, MPI_Datatype type);

/* A COMPARED run must record what the last CONTROL run did. */
enum purpose { CONTROL, COMPARED, ALONE };

void begin_run(enum purpose purpose, enum role on_device, enum memory memory);
void end_run(void);

/* A hash of all that the control runs have recorded. */
extern uint64_t control_digest;

/* shapes.c */

/* A datatype made of unsigned ints. */
struct shape {
    const char *name;
    int length;
    MPI_Aint offsets[6], lower_bound, extent;
    MPI_Datatype type;
};

extern struct shape shapes[5];
void commit_shapes(void);
void free_shapes(void);

static inline MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

/* A buffer for that many of the variant's type. */
static inline char *elements(enum role role, size_t count) { return new_buffer(role, count, variant.type); }

static inline char *input_unless_in_place(size_t count)
{
    return variant.in_place ? MPI_IN_PLACE : elements(INPUT, count);
}

/* Waits for a non-blocking call, or runs a persistent one twice on fresh data and frees it. */
void complete(MPI_Request *request);

/* Makes a collective call in the variant's form: COLLECTIVE(Bcast, Ibcast, arguments). */
#define COLLECTIVE(name, nonblocking_name, ...)                           \
    do {                                                                  \
        MPI_Request request_ = MPI_REQUEST_NULL;                          \
        if (variant.form == BLOCKING) {                                   \
            MPI_##name(__VA_ARGS__);                                      \
        } else if (variant.form == NONBLOCKING) {                         \
            MPI_##nonblocking_name(__VA_ARGS__, &request_);               \
        } else {                                                          \
            PERSISTENT_NAME(name)(__VA_ARGS__, MPI_INFO_NULL, &request_); \
        }                                                                 \
        complete(&request_);                                              \
    } while (0)

/* neighbor.c */

void free_topologies(void);

/* team.c */

enum { MAX_RANKS = 16 };

/* This rank's part in a collective on the variant's communicator. */
struct team {
    MPI_Comm comm;
    int rank, size;
    int peers; /* The size of the remote group, or `size`. */
    int root;  /* The argument: a rank, MPI_ROOT or MPI_PROC_NULL. */
    bool is_root;
    bool is_leaf; /* Whether it sends to the root, or receives from it. */
};

struct team my_team(void);

/* Blocks of unequal lengths, some empty, in reverse order and with room between them. */
struct layout {
    int counts[MAX_RANKS], displacements[MAX_RANKS], total;
};

/* Block `i` has `uneven_count(first + i)` elements. */
int uneven_count(int index);
struct layout uneven_layout(int first, int blocks);

#endif
