/* When the driver or an allocation fails, a call gives an MPI error or the right data, and the next
 * call works. These cases need the simulated driver, and a job in which every call is staged. Each
 * rank talks to itself, so that no peer waits for a message that was never sent. */
#include "cases.h"

#include <sys/resource.h>

enum { TAG = 7 };

static MPI_Comm alone;

/* Each moves the variant's elements from one buffer to another, and returns the first error. */
typedef int mover(char *from, char *to);

/* 5.0 raises the error of MPI_Start on MPI_COMM_WORLD (5.0.10 start.c). */
static int start(MPI_Request *request)
{
    MPI_Errhandler earlier;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &earlier);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int error = MPI_Start(request);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, earlier);
    MPI_Errhandler_free(&earlier);
    return error;
}

static int finish(int error, MPI_Request *request)
{
    if (error != MPI_SUCCESS || variant.form == BLOCKING) {
        return error;
    }
    error = variant.form == PERSISTENT ? start(request) : MPI_SUCCESS;
    error = error == MPI_SUCCESS ? MPI_Wait(request, MPI_STATUS_IGNORE) : error;
    if (*request != MPI_REQUEST_NULL) {
        MPI_Request_free(request);
    }
    return error;
}

/* Open MPI raises the error of a collective's request on MPI_COMM_WORLD (4.1.6 errhandler_invoke.c). */
static int finish_collective(int error, MPI_Request *request)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    error = finish(error, request);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    return error;
}

/* As COLLECTIVE, but gives the error. */
#define TRY_COLLECTIVE(name, nonblocking_name, ...)                                                    \
    finish_collective(variant.form == BLOCKING      ? MPI_##name(__VA_ARGS__)                          \
                      : variant.form == NONBLOCKING ? MPI_##nonblocking_name(__VA_ARGS__, &request)    \
                                                    : PERSISTENT_NAME(name)(__VA_ARGS__, MPI_INFO_NULL, \
                                                                            &request),                 \
                      &request)

static int send(char *from)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (variant.form == BLOCKING) {
        return MPI_Send(from, variant.count, variant.type, 0, TAG, alone);
    }
    return finish((variant.form == PERSISTENT ? MPI_Send_init : MPI_Isend)(from, variant.count, variant.type, 0, TAG,
                                                                          alone, &request),
                  &request);
}

static int by_send(char *from, char *to)
{
    MPI_Request receiving;
    MPI_Status status;
    MPI_Irecv(to, variant.count, variant.type, 0, TAG, alone, &receiving);
    int error = send(from);
    if (error == MPI_SUCCESS) {
        return MPI_Wait(&receiving, &status);
    }
    /* A receiver cannot know of the sender's error, so the message must not have left. */
    int cancelled;
    MPI_Cancel(&receiving);
    MPI_Wait(&receiving, &status);
    MPI_Test_cancelled(&status, &cancelled);
    EXPECT(cancelled);
    return error;
}

static int receive(char *to)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (variant.form == BLOCKING) {
        return MPI_Recv(to, variant.count, variant.type, 0, TAG, alone, MPI_STATUS_IGNORE);
    }
    return finish((variant.form == PERSISTENT ? MPI_Recv_init : MPI_Irecv)(to, variant.count, variant.type, 0, TAG,
                                                                          alone, &request),
                  &request);
}

static int by_receive(char *from, char *to)
{
    MPI_Request sending;
    MPI_Isend(from, variant.count, variant.type, 0, TAG, alone, &sending);
    int error = receive(to), is_left;
    MPI_Iprobe(0, TAG, alone, &is_left, MPI_STATUS_IGNORE);
    if (is_left) {
        MPI_Recv(elements(ALWAYS_HOST, variant.count), variant.count, variant.type, 0, TAG, alone, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    return error;
}

static int by_allgather(char *from, char *to)
{
    MPI_Request request = MPI_REQUEST_NULL;
    return TRY_COLLECTIVE(Allgather, Iallgather, from, variant.count, variant.type, to, variant.count, variant.type, alone);
}

static int by_allreduce(char *from, char *to)
{
    MPI_Request request = MPI_REQUEST_NULL;
    return TRY_COLLECTIVE(Allreduce, Iallreduce, from, to, variant.count, variant.type, MPI_SUM, alone);
}

static int by_packing(char *from, char *to)
{
    int size = variant.count * variant.shape->length * sizeof(unsigned), packed_to = 0, unpacked_to = 0;
    char *packed = new_buffer(ALWAYS_HOST, size, MPI_BYTE);
    int error = MPI_Pack(from, variant.count, variant.type, packed, size, &packed_to, alone);
    return error ? error : MPI_Unpack(packed, size, &unpacked_to, to, variant.count, variant.type, alone);
}

static bool has_arrived(const char *from, const char *to)
{
    const struct shape *shape = variant.shape;
    size_t size = variant.count * shape->extent;
    char *sent = malloc(size), *received = malloc(size);
    read_buffer(sent, from + shape->lower_bound, size);
    read_buffer(received, to + shape->lower_bound, size);
    bool same = true;
    for (int i = 0; i < variant.count * shape->length; i++) {
        MPI_Aint at = i / shape->length * shape->extent + shape->offsets[i % shape->length] - shape->lower_bound;
        same &= memcmp(sent + at, received + at, sizeof(unsigned)) == 0;
    }
    free(sent);
    free(received);
    return same;
}

static void be_alone(void)
{
    if (!alone) {
        MPI_Comm_split(world, rank, 0, &alone);
        MPI_Comm_set_errhandler(alone, MPI_ERRORS_RETURN);
    }
}

static void with_a_failing_driver(mover *move, enum role from_role, enum role to_role)
{
    const char *const failures[] = {"copy:1", "copy:2", "copy:3", "wait:1", "wait:2", "pin", "cuStreamCreate", NULL};
    be_alone();
    char *from = elements(from_role, variant.count), *to = elements(to_role, variant.count);
    for (int i = 0; i < LENGTH(failures); i++) {
        refill();
        cuda.sim_cuda_fail(failures[i]);
        int error = move(from, to);
        cuda.sim_cuda_fail(NULL);
        if (error == MPI_SUCCESS && !has_arrived(from, to)) {
            fail("wrong data and no error, with failures of %s", failures[i] ? failures[i] : "nothing");
        }
        EXPECT(error == MPI_SUCCESS || failures[i]);
    }
}

#define FAILURE (NO_CONTROL | ON_REQUEST)

CASE(failure, send, FAILURE | SHAPES | FORMS) { with_a_failing_driver(by_send, INPUT, ALWAYS_HOST); }
CASE(failure, receive, FAILURE | SHAPES | FORMS) { with_a_failing_driver(by_receive, ALWAYS_HOST, OUTPUT); }
CASE(failure, allgather, FAILURE | SHAPES | FORMS) { with_a_failing_driver(by_allgather, INPUT, OUTPUT); }
CASE(failure, allreduce, FAILURE | FORMS) { with_a_failing_driver(by_allreduce, INPUT, OUTPUT); }
CASE(failure, pack, FAILURE | SHAPES) { with_a_failing_driver(by_packing, INPUT, OUTPUT); }

/* With too little address space for a staging buffer, the call can only fail. */
CASE(failure, out_of_memory, FAILURE | FORMS)
{
    enum { SIZE = 1 << 29, ROOM = 1 << 25 };
    be_alone();
    char *from = new_sparse_buffer(INPUT, SIZE), *to = new_sparse_buffer(OUTPUT, SIZE);
    char *host = new_sparse_buffer(ALWAYS_HOST, SIZE);
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){memory_in_use().mapped + ROOM, usual.rlim_max});
    variant.count = SIZE / sizeof(unsigned);
    EXPECT(by_send(from, host) != MPI_SUCCESS);
    EXPECT(receive(to) != MPI_SUCCESS);
    EXPECT(by_allreduce(from, to) != MPI_SUCCESS);
    setrlimit(RLIMIT_AS, &usual);

    variant.count = 5;
    from = elements(INPUT, variant.count);
    to = elements(OUTPUT, variant.count);
    EXPECT(by_send(from, to) == MPI_SUCCESS && has_arrived(from, to));
}
