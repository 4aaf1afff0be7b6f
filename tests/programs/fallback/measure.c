/* Cases that measure. Rank 0 prints each figure as CASE.FIGURE=NUMBER, for a test or the benchmark
 * to judge. Driver calls are counted on the simulated driver only. */
#include "cases.h"

#include <malloc.h>

#define MEASURES (NO_CONTROL | ON_REQUEST)

static void report(const char *name, const char *figure, double value)
{
    if (rank == 0) {
        printf("%s.%s=%.10g\n", name, figure, value);
    }
}

static struct {
    char *from, *to;
    int count;
    MPI_Datatype type;
} message;

static void prepare(enum role role, int count, MPI_Datatype type)
{
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    message.from = new_buffer(role, count * extent, MPI_BYTE);
    message.to = new_buffer(role, count * extent, MPI_BYTE);
    message.count = count;
    message.type = type;
}

/* Each rank sends one message and receives one. */
static void exchange(void)
{
    MPI_Request request;
    MPI_Irecv(message.to, message.count, message.type, left, 0, world, &request);
    MPI_Send(message.from, message.count, message.type, right, 0, world);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The benchmark has callgrind count within this function. */
__attribute__((noinline)) void measured_rounds(void (*round)(void))
{
    for (long i = 0; i < repeats; i++) {
        round();
    }
}

/* Reports what one warm round takes. */
static void measure(const char *name, void (*round)(void))
{
    const char *const groups[] = {"all", "query", "copy", "pin"};
    long before[LENGTH(groups)] = {0};
    round();
    round();
    for (int i = 0; cuda.sim_cuda_calls && i < LENGTH(groups); i++) {
        before[i] = cuda.sim_cuda_calls(groups[i]);
    }
    double start = MPI_Wtime();
    measured_rounds(round);
    report(name, "seconds", (MPI_Wtime() - start) / repeats);
    for (int i = 0; cuda.sim_cuda_calls && i < LENGTH(groups); i++) {
        report(name, groups[i], (double)(cuda.sim_cuda_calls(groups[i]) - before[i]) / repeats);
    }
}

CASE(measure, host_message, MEASURES)
{
    prepare(ALWAYS_HOST, 2, MPI_UNSIGNED);
    measure("host_message", exchange);
}

CASE(measure, contiguous, MEASURES)
{
    prepare(IN_OUT, 1 << 14, MPI_UNSIGNED);
    measure("contiguous", exchange);
}

static void measure_type(const char *name, MPI_Datatype type)
{
    MPI_Type_commit(&type);
    prepare(IN_OUT, 1, type);
    measure(name, exchange);
    MPI_Type_free(&type);
}

/* This type and the next have 16,384 blocks. */
CASE(measure, vector, MEASURES)
{
    MPI_Datatype type;
    MPI_Type_vector(1 << 14, 1, 2, MPI_DOUBLE, &type);
    measure_type("vector", type);
}

/* The inner face of a box with a halo: neither its rows nor its planes are adjacent. */
CASE(measure, halo_face, MEASURES)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(3, (int[]){130, 130, 34}, (int[]){128, 128, 1}, (int[]){1, 1, 1}, MPI_ORDER_C,
                             MPI_DOUBLE, &type);
    measure_type("halo_face", type);
}

enum { LARGE = 4 << 20 };

CASE(measure, large, MEASURES)
{
    prepare(IN_OUT, LARGE, MPI_BYTE);
    measure("large", exchange);
}

/* What a program does for itself: plain copies through memory from malloc. */
static char *device_from, *device_to;

static void exchange_by_hand(void)
{
    CU(cuMemcpy(message.from, device_from, LARGE));
    exchange();
    CU(cuMemcpy(device_to, message.to, LARGE));
    CU(cuCtxSynchronize());
}

CASE(measure, large_by_hand, MEASURES)
{
    device_from = new_buffer(INPUT, LARGE, MPI_BYTE);
    device_to = new_buffer(OUTPUT, LARGE, MPI_BYTE);
    prepare(ALWAYS_HOST, LARGE, MPI_BYTE);
    measure("large_by_hand", exchange_by_hand);
}

/* Ten calls on device buffers, of every form that keeps state. */
static void mixed_calls(void)
{
    MPI_Request requests[3];
    MPI_Datatype strided;
    MPI_Type_vector(message.count / 2, 1, 2, MPI_UNSIGNED, &strided);
    MPI_Type_commit(&strided);
    exchange();
    MPI_Recv_init(message.to, 1, strided, left, 0, world, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Isend(message.from, 1, strided, right, 0, world, &requests[1]);
    MPI_Request_free(&requests[1]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Sendrecv_replace(message.to, 1, strided, right, 0, left, 0, world, MPI_STATUS_IGNORE);
    MPI_Bcast(message.to, 1, strided, 0, world);
    MPI_Allreduce(message.from, message.to, message.count, MPI_UNSIGNED, MPI_SUM, world);
    MPI_Reduce_local(message.from, message.to, message.count, MPI_UNSIGNED, MPI_SUM);
    MPI_Iallreduce(message.from, message.to, message.count, MPI_UNSIGNED, MPI_SUM, world, &requests[2]);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Ibcast(message.to, 1, strided, 0, world, &requests[2]);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Type_free(&strided);
}

/* Makes ten calls for each repeat, after a warm-up. */
CASE(measure, growth, MEASURES)
{
    prepare(IN_OUT, 8, MPI_UNSIGNED);
    for (int i = 0; i < 1000; i++) {
        mixed_calls();
    }
    struct memory_use before = memory_in_use();
    size_t heap_before = mallinfo2().uordblks;
    measured_rounds(mixed_calls);
    report("growth", "heap_bytes", (double)mallinfo2().uordblks - heap_before);
    report("growth", "mapped_bytes", (double)memory_in_use().mapped - before.mapped);
    report("growth", "resident_bytes", (double)memory_in_use().resident - before.resident);
}

/* Has 16 MiB of messages under way at once, and reports the most memory that was pinned meanwhile. */
CASE(measure, pinned, ON_REQUEST)
{
    enum { MESSAGES = 32, SIZE = 256 << 10 };
    MPI_Request requests[2 * MESSAGES];
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Irecv(new_buffer(OUTPUT, SIZE, MPI_BYTE), SIZE, MPI_BYTE, left, i, world, &requests[i]);
    }
    for (int i = 0; i < MESSAGES; i++) {
        MPI_Isend(new_buffer(INPUT, SIZE, MPI_BYTE), SIZE, MPI_BYTE, right, i, world, &requests[MESSAGES + i]);
    }
    MPI_Waitall(2 * MESSAGES, requests, MPI_STATUSES_IGNORE);
    static size_t peak;
    size_t now = cuda.sim_cuda_pinned_peak();
    peak = now > peak ? now : peak;
    report("pinned", "peak_bytes", peak);
}
