/* Packing, and datatypes whose addresses are out of the ordinary. */
#include "cases.h"

enum { TAG = 7 };

/* Two pieces go in one after the other, so that the second starts at a position. */
static void pack_and_unpack(enum role typed_role, enum role packed_role)
{
    int size, packed_to = 0, unpacked_to = 0;
    MPI_Pack_size(variant.count, variant.type, world, &size);
    size = 2 * size + 8;
    char *packed = new_buffer(packed_role, size, MPI_BYTE);
    for (int i = 0; i < 2; i++) {
        MPI_Pack(elements(typed_role, variant.count), variant.count, variant.type, packed, size, &packed_to, world);
        record_buffer(packed);
        record_number("position", packed_to);
    }
    for (int i = 0; i < 2; i++) {
        char *to = elements(typed_role, variant.count);
        MPI_Unpack(packed, size, &unpacked_to, to, variant.count, variant.type, world);
        record_buffer(to);
        record_number("position", unpacked_to);
    }
}

CASE(pack, typed_side, SHAPES | COUNTS) { pack_and_unpack(IN_OUT, ALWAYS_HOST); }
CASE(pack, packed_side, SHAPES | COUNTS) { pack_and_unpack(ALWAYS_HOST, IN_OUT); }
CASE(pack, both_sides, SHAPES | COUNTS) { pack_and_unpack(INPUT, OUTPUT); }

CASE(pack, sent_as_packed, SHAPES | COUNTS)
{
    int size, position = 0;
    MPI_Pack_size(variant.count, variant.type, world, &size);
    char *from = elements(INPUT, variant.count), *to = elements(OUTPUT, variant.count);
    char *packed = new_buffer(OUTPUT, size, MPI_BYTE);
    MPI_Sendrecv(from, variant.count, variant.type, right, TAG, packed, size, MPI_PACKED, left, TAG, world,
                 MPI_STATUS_IGNORE);
    MPI_Unpack(packed, size, &position, to, variant.count, variant.type, world);
}

/* One new buffer for each role, joined in a type whose addresses count from `base`. */
static MPI_Datatype joined(const char *base, int pieces, const enum role *roles)
{
    MPI_Aint addresses[3];
    for (int i = 0; i < pieces; i++) {
        addresses[i] = (MPI_Aint)elements(roles[i], variant.count + 1) - (MPI_Aint)base;
    }
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(pieces, variant.count + 1, addresses, variant.type, &type);
    return committed(type);
}

/* Uses one of each type in calls that allocate nothing by a type's span, and frees the types. */
static void move_around(char *from, MPI_Datatype from_type, char *to, MPI_Datatype to_type)
{
    int size, position = 0;
    MPI_Type_size(from_type, &size);
    char *dense = new_buffer(ALWAYS_HOST, (size_t)size * ranks, MPI_BYTE);
    COLLECTIVE(Bcast, Ibcast, to, 1, to_type, ranks - 1, world);
    record_buffers();
    COLLECTIVE(Allgather, Iallgather, from, 1, from_type, dense, size / sizeof(unsigned), MPI_UNSIGNED, world);
    record_buffers();
    MPI_Sendrecv(from, 1, from_type, right, TAG, to, 1, to_type, left, TAG, world, MPI_STATUS_IGNORE);
    record_buffers();
    MPI_Sendrecv_replace(to, 1, to_type, right, TAG, left, TAG, world, MPI_STATUS_IGNORE);
    record_buffers();
    MPI_Pack(from, 1, from_type, dense, size, &position, world);
    position = 0;
    MPI_Unpack(dense, size, &position, to, 1, to_type, world);
    MPI_Type_free(&from_type);
    MPI_Type_free(&to_type);
}

static void move_pieces(char *base, int pieces, const enum role *inputs, const enum role *outputs)
{
    MPI_Datatype from_type = joined(base, pieces, inputs), to_type = joined(base, pieces, outputs);
    move_around(base, from_type, base, to_type);
}

CASE(bottom, one_piece, SHAPES | COUNTS | FORMS)
{
    move_pieces(MPI_BOTTOM, 1, (enum role[]){INPUT}, (enum role[]){OUTPUT});
}

CASE(bottom, several_allocations, SHAPES | COUNTS | FORMS)
{
    move_pieces(MPI_BOTTOM, 3, (enum role[]){INPUT, INPUT, INPUT}, (enum role[]){OUTPUT, OUTPUT, OUTPUT});
}

/* The first and the last piece are on one side, and only the middle one on the other. */
CASE(bottom, host_and_device_pieces, SHAPES | COUNTS | FORMS)
{
    move_pieces(MPI_BOTTOM, 3, (enum role[]){ALWAYS_HOST, INPUT, ALWAYS_HOST},
                (enum role[]){OUTPUT, ALWAYS_HOST, OUTPUT});
}

/* The pointer that MPI is given is a host address, and the type leads from there to the device. */
CASE(span, from_a_host_address, SHAPES | FORMS)
{
    move_pieces(elements(ALWAYS_HOST, 1), 1, (enum role[]){INPUT}, (enum role[]){OUTPUT});
}

/* Two blocks that are further apart than the greatest pitch of a 2D copy. */
CASE(span, huge, FORMS)
{
    enum { BLOCK = 40, WATCHED = 256 };
    const size_t stride = ((size_t)1 << 31) + 4096;
    char *buffers[2];
    MPI_Datatype types[2];
    for (int i = 0; i < 2; i++) {
        buffers[i] = new_sparse_buffer(i ? OUTPUT : INPUT, stride + WATCHED);
        watch(buffers[i], WATCHED);
        watch(buffers[i] + stride, WATCHED);
        MPI_Type_create_hvector(2, BLOCK, stride, MPI_UNSIGNED, &types[i]);
        MPI_Type_commit(&types[i]);
    }
    move_around(buffers[0], types[0], buffers[1], types[1]);
}

/* The columns of a matrix: each element begins before the one before it has ended. */
CASE(span, transpose, FORMS)
{
    enum { ROWS = 37, COLUMNS = 11 };
    MPI_Datatype column, narrow, all_columns, all_rows;
    MPI_Type_vector(ROWS, 1, COLUMNS, MPI_UNSIGNED, &column);
    MPI_Type_create_resized(column, 0, sizeof(unsigned), &narrow);
    MPI_Type_commit(&narrow);
    char *from = elements(INPUT, ROWS * COLUMNS), *to = elements(OUTPUT, ROWS * COLUMNS);
    COLLECTIVE(Bcast, Ibcast, to, COLUMNS - 1, narrow, 0, world);
    record_buffers();
    MPI_Type_contiguous(ROWS * COLUMNS, MPI_UNSIGNED, &all_rows);
    MPI_Type_contiguous(COLUMNS, narrow, &all_columns);
    move_around(from, committed(all_rows), to, committed(all_columns));
    MPI_Type_free(&column);
    MPI_Type_free(&narrow);
}

/* A send may read the same bytes many times. */
CASE(span, repeated_bytes, FORMS)
{
    enum { TIMES = 50, BLOCK = 6 };
    MPI_Datatype overlapping, dense;
    MPI_Type_vector(TIMES, BLOCK, 2, MPI_UNSIGNED, &overlapping);
    MPI_Type_contiguous(TIMES * BLOCK, MPI_UNSIGNED, &dense);
    char *from = new_buffer(INPUT, 1, overlapping), *to = new_buffer(OUTPUT, 1, dense);
    move_around(from, committed(overlapping), to, committed(dense));
}

/* Each face of a box goes to the opposite one, as in a halo exchange. */
CASE(span, halo_faces, FORMS)
{
    const int sizes[3] = {12, 10, 14};
    for (int axis = 0; axis < 3; axis++) {
        MPI_Datatype faces[2];
        for (int i = 0; i < 2; i++) {
            int lengths[3] = {sizes[0] - 4, sizes[1] - 4, sizes[2] - 4}, starts[3] = {2, 2, 2};
            lengths[axis] = 2;
            starts[axis] = i ? sizes[axis] - 2 : 2;
            MPI_Type_create_subarray(3, sizes, lengths, starts, MPI_ORDER_C, MPI_UNSIGNED, &faces[i]);
        }
        char *box = elements(IN_OUT, sizes[0] * sizes[1] * sizes[2]);
        move_around(box, committed(faces[0]), box, committed(faces[1]));
    }
}

/* More bytes than an int can count, which takes about 6 GiB of memory on one rank. */
CASE(staged, over_2_gib, NO_CONTROL | ON_REQUEST)
{
    enum { COUNT = (1 << 28) + 1024, END = 256 };
    const size_t size = COUNT * sizeof(double);
    char *both = new_sparse_buffer(IN_OUT, size), *host = new_sparse_buffer(ALWAYS_HOST, size), end[END];
    watch(both + size - END, END);
    read_buffer(end, both + size - END, END);
    MPI_Sendrecv(both, COUNT, MPI_DOUBLE, rank, TAG, host, COUNT, MPI_DOUBLE, rank, TAG, world, MPI_STATUS_IGNORE);
    EXPECT(memcmp(end, host + size - END, END) == 0);

    refill();
    MPI_Allgather(host, COUNT, MPI_DOUBLE, both, COUNT, MPI_DOUBLE, MPI_COMM_SELF);
    read_buffer(end, both + size - END, END);
    EXPECT(memcmp(end, host + size - END, END) == 0);
}
