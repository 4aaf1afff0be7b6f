/* Uses of device buffers that Open MPI or the fallback treats in a way of their own.
 *
 * Usage: mpirun -n 1 corners NAME. Each prints its result as NAME=VALUE. */
#include "fallback/cuda.h"

#include <mpi.h>
#include <string.h>

enum { TAG = 7 };

static const MPI_Comm world = MPI_COMM_WORLD;
static int payload = 42;

static int *on_device(int value)
{
    char *address;
    CU(cuMemAlloc_v2(&address, sizeof value));
    CU(cuMemcpy(address, &value, sizeof value));
    CU(cuCtxSynchronize());
    return (int *)address;
}

static int value_at(const int *address)
{
    int value;
    CU(cuMemcpy(&value, address, sizeof value));
    return value;
}

static int finish(int how, MPI_Request *request)
{
    MPI_Status status = {0}, *statuses = how % 2 ? &status : MPI_STATUSES_IGNORE;
    int error = MPI_SUCCESS, index;
    for (int done = 0; !done && !error;) {
        switch (how / 2) {
        case 0: return MPI_Waitall(1, request, statuses);
        case 1: return MPI_Waitany(1, request, &index, statuses);
        case 2: return MPI_Waitsome(1, request, &done, &index, statuses);
        case 3: error = MPI_Testall(1, request, &done, statuses); break;
        case 4: error = MPI_Testany(1, request, &index, &done, statuses); break;
        default: error = MPI_Testsome(1, request, &done, &index, statuses);
        }
    }
    return error;
}

/* How many ways of finishing a request hide that its copy has failed. */
static int hidden_errors(void)
{
    enum { WAYS = 12 };
    int hidden = 0;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    for (int how = 0; how < WAYS; how++) {
        MPI_Request receiving, sending;
        int *to = on_device(0);
        MPI_Recv_init(to, 1, MPI_INT, 0, TAG, world, &receiving);
        MPI_Send_init(on_device(0), 1, MPI_INT, 0, TAG, world, &sending);
        cuda.sim_cuda_fail("copy");
        MPI_Start(&receiving);
        MPI_Send(&payload, 1, MPI_INT, 0, TAG, world);
        hidden += finish(how, &receiving) == MPI_SUCCESS;
        hidden += MPI_Startall(1, &sending) == MPI_SUCCESS && finish(how, &sending) == MPI_SUCCESS;
        MPI_Irecv(to, 1, MPI_INT, 0, TAG, world, &receiving);
        MPI_Send(&payload, 1, MPI_INT, 0, TAG, world);
        hidden += finish(how, &receiving) == MPI_SUCCESS;
        cuda.sim_cuda_fail(NULL);
    }
    return hidden;
}

static int fail_in_freed_receive(bool is_freed_early)
{
    MPI_Request request;
    int done = is_freed_early;
    MPI_Irecv(on_device(0), 1, MPI_INT, 0, TAG, world, &request);
    cuda.sim_cuda_fail("copy");
    if (is_freed_early) {
        MPI_Request_free(&request);
    }
    MPI_Ssend(&payload, 1, MPI_INT, 0, TAG, world);
    while (!done) {
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    }
    return is_freed_early ? MPI_SUCCESS : MPI_Request_free(&request);
}

static int freed_early(void) { return fail_in_freed_receive(true); }
static int freed_late(void) { return fail_in_freed_receive(false); }

#if OMPI_MAJOR_VERSION >= 5
static int partitioned(void)
{
    MPI_Request requests[2];
    MPI_Precv_init(on_device(0), 1, 1, MPI_INT, 0, TAG, world, MPI_INFO_NULL, &requests[0]);
    MPI_Psend_init(&payload, 1, 1, MPI_INT, 0, TAG, world, MPI_INFO_NULL, &requests[1]);
    cuda.sim_cuda_fail("copy");
    MPI_Startall(2, requests);
    MPI_Pready(0, requests[1]);
    return MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static int isendrecv(void)
{
    MPI_Request request;
    int *to = on_device(0);
    cuda.sim_cuda_fail("copy");
    MPI_Isendrecv(&payload, 1, MPI_INT, 0, TAG, to, 1, MPI_INT, 0, TAG, world, &request);
    return MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

/* An int in the program's data and then one on the device, counted from `base`. */
static MPI_Datatype host_then_device(const void *base, const int *device)
{
    MPI_Aint offsets[] = {(MPI_Aint)&payload - (MPI_Aint)base, (MPI_Aint)device - (MPI_Aint)base};
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(2, 1, offsets, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static int from_the_host_piece(void)
{
    int to[2];
    MPI_Sendrecv(&payload, 1, host_then_device(&payload, on_device(100)), 0, TAG, to, 2, MPI_INT, 0, TAG, world,
                 MPI_STATUS_IGNORE);
    return to[0] + to[1];
}

/* Each block is an allocation of its own, which only its displacement names. */
static int absolute_displacements(void)
{
    MPI_Comm ring;
    MPI_Cart_create(world, 1, (int[]){1}, (int[]){true}, false, &ring);
    int counts[] = {1, 1}, *to[] = {on_device(0), on_device(0)};
    MPI_Aint sources[] = {(MPI_Aint)on_device(1), (MPI_Aint)on_device(2)};
    MPI_Aint targets[] = {(MPI_Aint)to[0], (MPI_Aint)to[1]};
    MPI_Datatype types[] = {MPI_INT, MPI_INT};
    MPI_Neighbor_alltoallw(MPI_BOTTOM, counts, sources, types, MPI_BOTTOM, counts, targets, types, ring);
    return value_at(to[0]) + value_at(to[1]);
}

/* The driver queries that a face of a 2 GB array in host memory takes. */
static int host_face(void)
{
    enum { SIDE = 640, ROWS = 2 };
    static double face[SIDE * ROWS];
    double *array = calloc((size_t)SIDE * SIDE * SIDE, sizeof *array);
    MPI_Datatype type;
    MPI_Type_create_subarray(3, (int[]){SIDE, SIDE, SIDE}, (int[]){SIDE, ROWS, 1}, (int[]){0, 0, 0}, MPI_ORDER_C,
                             MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    long before = cuda.sim_cuda_calls("query");
    MPI_Sendrecv(array, 1, type, 0, TAG, face, SIDE * ROWS, MPI_DOUBLE, 0, TAG, world, MPI_STATUS_IGNORE);
    return cuda.sim_cuda_calls("query") - before;
}

#define USE(name) {#name, name}

static const struct {
    const char *name;
    int (*run)(void);
} uses[] = {
    USE(hidden_errors), USE(freed_early), USE(freed_late), USE(from_the_host_piece),
    USE(absolute_displacements), USE(host_face),
#if OMPI_MAJOR_VERSION >= 5
    USE(partitioned), USE(isendrecv),
#endif
};

int main(int argc, char **argv)
{
    void *context;
    load_cuda();
    CU(cuInit(0));
    CU(cuDevicePrimaryCtxRetain(&context, 0));
    CU(cuCtxSetCurrent(context));
    MPI_Init(&argc, &argv);
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        if (strcmp(uses[i].name, argv[1]) == 0) {
            printf("%s=%d\n", argv[1], uses[i].run());
        }
    }
    return MPI_Finalize();
}
