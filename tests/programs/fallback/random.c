/* A property test: any datatype gives the same bytes on the device. The seed decides all, and is the
 * same on every rank. */
#include "cases.h"

static uint64_t state;

static int below(int limit)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

static MPI_Datatype random_element(void)
{
    const MPI_Datatype choices[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_DOUBLE_INT};
    MPI_Datatype type;
    MPI_Type_dup(choices[below(LENGTH(choices))], &type);
    return type;
}

/* Gives the type bounds that hold all its data, perhaps with room to spare. */
static MPI_Datatype bounded(MPI_Datatype type)
{
    MPI_Aint first, length, before = below(3) ? 0 : below(9), after = below(2) ? 0 : below(17);
    MPI_Type_get_true_extent(type, &first, &length);
    MPI_Datatype resized;
    MPI_Type_create_resized(type, first - before, before + length + after, &resized);
    MPI_Type_free(&type);
    return resized;
}

static MPI_Datatype random_type(int depth, MPI_Datatype element);

/* Members that do not overlap, in any order. */
static MPI_Datatype random_struct(int depth, MPI_Datatype element)
{
    enum { LIMIT = 4 };
    int members = 1 + below(LIMIT), turn = below(members), lengths[LIMIT];
    MPI_Aint places[LIMIT], end = below(64) - 32;
    MPI_Datatype types[LIMIT], type;
    for (int i = 0; i < members; i++) {
        int slot = (i + turn) % members;
        MPI_Aint lower_bound, extent;
        types[slot] = random_type(depth - 1, element);
        lengths[slot] = 1 + below(3);
        MPI_Type_get_extent(types[slot], &lower_bound, &extent);
        places[slot] = end - lower_bound;
        end += lengths[slot] * extent + below(2) * below(12);
    }
    MPI_Type_create_struct(members, lengths, places, types, &type);
    for (int i = 0; i < members; i++) {
        MPI_Type_free(&types[i]);
    }
    return bounded(type);
}

/* Blocks of any length, some empty, in shuffled slots. */
static void random_indexed(MPI_Datatype inner, MPI_Datatype *type)
{
    enum { LIMIT = 9, SLOT = 4 };
    int blocks = 1 + below(LIMIT), lengths[LIMIT], places[LIMIT] = {0};
    for (int i = 0; i < blocks; i++) {
        int other = below(i + 1);
        places[i] = places[other];
        places[other] = (i - 2) * SLOT;
        lengths[i] = i ? below(SLOT + 1) : 1;
    }
    MPI_Type_indexed(blocks, lengths, places, inner, type);
}

static void random_subarray(MPI_Datatype inner, MPI_Datatype *type)
{
    int dimensions = 1 + below(4), sizes[4], lengths[4], starts[4];
    for (int i = 0; i < dimensions; i++) {
        sizes[i] = 1 + below(5);
        lengths[i] = 1 + below(sizes[i]);
        starts[i] = below(sizes[i] - lengths[i] + 1);
    }
    MPI_Type_create_subarray(dimensions, sizes, lengths, starts, below(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, inner,
                             type);
}

static void random_darray(MPI_Datatype inner, MPI_Datatype *type)
{
    int sizes[2] = {4 + below(4), 4}, blocks[2] = {1 + below(2), MPI_DISTRIBUTE_DFLT_DARG};
    MPI_Type_create_darray(4, below(4), 2, sizes, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK}, blocks,
                           (int[]){2, 2}, MPI_ORDER_C, inner, type);
}

/* No byte occurs twice, so the type can receive. Its leaves are `element`, or anything if that is null. */
static MPI_Datatype random_type(int depth, MPI_Datatype element)
{
    MPI_Datatype type;
    if (depth == 0 && element == MPI_DATATYPE_NULL) {
        return random_element();
    }
    if (depth == 0) {
        MPI_Type_dup(element, &type);
        return type;
    }
    int constructor = below(7);
    if (constructor == 0) {
        return random_struct(depth, element);
    }
    MPI_Datatype inner = random_type(depth - 1, element);
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(inner, &lower_bound, &extent);
    int blocks = 1 + below(depth == 1 ? 40 : 5), length = 1 + below(4), sign = below(4) ? 1 : -1, gap = below(4);
    switch (constructor) {
    case 1: MPI_Type_contiguous(length, inner, &type); break;
    case 2: MPI_Type_vector(blocks, length, sign * (length + gap), inner, &type); break;
    case 3: MPI_Type_create_hvector(blocks, length, sign * (length * extent + 1 + gap), inner, &type); break;
    case 4: random_indexed(inner, &type); break;
    case 5: random_subarray(inner, &type); break;
    default: random_darray(inner, &type);
    }
    MPI_Type_free(&inner);
    return bounded(type);
}

static int size_of(MPI_Datatype type)
{
    int size;
    MPI_Type_size(type, &size);
    return size;
}

/* Open MPI itself unpacks some types wrongly when a message comes in fragments (seen on 5.0.10), so
 * this first checks it on host buffers against MPI_Pack. */
static bool works_on_the_host(int count, MPI_Datatype sent, int room, MPI_Datatype received)
{
    int size = room * size_of(received), positions[3] = {0};
    char *from = new_buffer(ALWAYS_HOST, count, sent), *to = new_buffer(ALWAYS_HOST, room, received);
    char *expected = malloc(size), *found = malloc(size);
    MPI_Pack(to, room, received, expected, size, &positions[0], world);
    MPI_Pack(from, count, sent, found, size, &positions[1], world);
    MPI_Sendrecv(found, positions[1], MPI_BYTE, right, 0, expected, size, MPI_BYTE, left, 0, world,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv(from, count, sent, right, 0, to, room, received, left, 0, world, MPI_STATUS_IGNORE);
    MPI_Pack(to, room, received, found, size, &positions[2], world);
    int works = memcmp(expected, found, size) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &works, 1, MPI_INT, MPI_LAND, world);
    free(expected);
    free(found);
    return works;
}

/* The receiver's type differs from the sender's, so the message may end anywhere within it. */
CASE(random, send, SEEDS)
{
    state = variant.seed;
    const MPI_Datatype choices[] = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE};
    MPI_Datatype element = choices[below(LENGTH(choices))];
    MPI_Datatype sent = committed(random_type(below(4), element));
    MPI_Datatype received = committed(random_type(below(4), element));
    int count = 1 + below(3), room = count * size_of(sent) / size_of(received) + 1;
    if (works_on_the_host(count, sent, room, received)) {
        char *from = new_buffer(INPUT, count, sent), *to = new_buffer(OUTPUT, room, received);
        MPI_Status status;
        MPI_Sendrecv(from, count, sent, right, 0, to, room, received, left, 0, world, &status);
        record_status(&status, element);
    }
    MPI_Type_free(&sent);
    MPI_Type_free(&received);
}

static void run_collective(int which, char *from, char *to, int count, MPI_Datatype type)
{
    switch (which) {
    case 0: COLLECTIVE(Bcast, Ibcast, to, count, type, 0, world); break;
    case 1: COLLECTIVE(Allgather, Iallgather, from, count, type, to, count, type, world); break;
    default: COLLECTIVE(Alltoall, Ialltoall, from, count, type, to, count, type, world);
    }
}

/* The same check for a collective: on packed bytes it must give the same. */
static bool collective_works_on_the_host(int which, int count, MPI_Datatype type)
{
    MPI_Aint lower_bound, extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    int all = count * ranks, size = all * size_of(type), positions[3] = {0};
    char *from = new_buffer(ALWAYS_HOST, all, type), *packed_from = malloc(size), *packed_to = malloc(size);
    char *found = calloc(all, extent), *expected = calloc(all, extent);
    /* A broadcast sends what is in the second buffer. */
    MPI_Pack(from, all, type, packed_from, size, &positions[0], world);
    MPI_Unpack(packed_from, size, &positions[1], found - lower_bound, all, type, world);
    memcpy(packed_to, packed_from, size);
    enum form form = variant.form;
    variant.form = form == PERSISTENT ? NONBLOCKING : form;
    run_collective(which, from, found - lower_bound, count, type);
    run_collective(which, packed_from, packed_to, count * size_of(type), MPI_BYTE);
    variant.form = form;
    MPI_Unpack(packed_to, size, &positions[2], expected - lower_bound, all, type, world);
    int works = memcmp(expected, found, all * extent) == 0;
    MPI_Allreduce(MPI_IN_PLACE, &works, 1, MPI_INT, MPI_LAND, world);
    free(packed_from);
    free(packed_to);
    free(found);
    free(expected);
    return works;
}

CASE(random, collective_and_pack, SEEDS)
{
    state = ~(uint64_t)variant.seed;
    MPI_Datatype type = committed(random_type(1 + below(3), MPI_DATATYPE_NULL));
    int count = 1 + below(3), size = count * size_of(type), position = 0;
    char *from = new_buffer(INPUT, count * ranks, type), *to = new_buffer(OUTPUT, count * ranks, type);
    variant.form = below(3);
    int which = below(3);
    if (collective_works_on_the_host(which, count, type)) {
        run_collective(which, from, to, count, type);
        record_buffers();
    }
    char *packed = new_buffer(below(2) ? INPUT : OUTPUT, size, MPI_BYTE);
    MPI_Pack(from, count, type, packed, size, &position, world);
    position = 0;
    MPI_Unpack(packed, size, &position, to, count, type, world);
    MPI_Type_free(&type);
}
