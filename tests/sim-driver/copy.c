/* Copies. Each returns as early as the "API synchronization behavior" page of CUDA's driver
 * manual allows. */
#include "allocation.h"
#include "queue.h"

/* CUmemorytype */
enum side { HOST = 1, DEVICE = 2, EITHER = 4 };

/* One side of a copy as the caller gave it. */
struct end {
    enum side side;
    struct block block;
};

struct copy {
    struct end to, from;
    struct shape shape;
};

static bool is_mapped_with_access(const char *start, size_t size)
{
    const char *reservation = find_allocation(start, RESERVED).address;
    for (const char *at = start; at < start + size;) {
        struct allocation mapping = find_allocation(at, MAPPED);
        if (!mapping.devices_with_access || find_allocation(at, RESERVED).address != reservation) {
            return false;
        }
        at = mapping.address + mapping.size;
    }
    return true;
}

/* Moves the block to where the driver reaches it. From its first byte to its last it must lie in
 * one allocation, or in adjacent VMM mappings. */
static int reach(struct end *end, struct shape shape, struct allocation *found)
{
    struct block *block = &end->block;
    size_t span = (shape.depth - 1) * block->slice_pitch + (shape.height - 1) * block->row_pitch + shape.width;
    *found = find_allocation(block->start, ANY_MEMORY);
    if (!found->kind) {
        bool is_host = block->start && !find_allocation(block->start, RESERVED).kind;
        return is_host && end->side != DEVICE ? SUCCESS : INVALID_VALUE;
    }
    size_t offset = block->start - found->address;
    bool fits = found->kind == MAPPED ? is_mapped_with_access(block->start, span) : span <= found->size - offset;
    if (!fits || (end->side == HOST && found->kind & DEVICE_ONLY)) {
        return INVALID_VALUE;
    }
    block->start = found->backing + offset;
    return SUCCESS;
}

static bool is_empty(struct shape shape) { return !shape.width || !shape.height || !shape.depth; }

/* Whether a call without a stream may return before it has written there. */
static bool may_land_later(const struct allocation *to)
{
    return to->kind & DEVICE_ONLY && !to->sync_memops && !current_context()->sync_memops;
}

static int take_snapshot(struct work *work)
{
    struct shape shape = work->shape;
    work->snapshot = malloc(shape.width * shape.height * shape.depth);
    if (!work->snapshot) {
        return OUT_OF_MEMORY;
    }
    struct block dense = {work->snapshot, shape.width, shape.width * shape.height};
    copy_block(dense, work->from, shape);
    work->from = dense;
    return SUCCESS;
}

static int run(struct copy copy, struct stream *stream, bool asynchronous)
{
    REQUIRE(need_context());
    REQUIRE(resolve_stream(&stream));
    if (is_empty(copy.shape)) {
        return SUCCESS;
    }
    struct allocation to, from;
    REQUIRE(reach(&copy.to, copy.shape, &to));
    REQUIRE(reach(&copy.from, copy.shape, &from));
    struct work work = {.to = copy.to.block, .from = copy.from.block, .shape = copy.shape};
    bool later = asynchronous ? (to.kind | from.kind) & (DEVICE_ONLY | MANAGED)
                              : may_land_later(&to) && !from.sync_memops && !(from.kind & PAGE_LOCKED);
    if (later && !asynchronous && from.kind == PAGEABLE) {
        wait_for(end_of(stream));
        REQUIRE(take_snapshot(&work));
    }
    struct mark done = submit(stream, work);
    if (!later) {
        wait_for(done);
    }
    return SUCCESS;
}

static struct copy linear(enum side to_side, char *to, enum side from_side, char *from, size_t size)
{
    return (struct copy){{to_side, {.start = to}}, {from_side, {.start = from}}, {size, 1, 1}};
}

#define LINEAR_COPY(name, async_name, to_side, from_side)                      \
    API name(char *to, char *from, size_t size)                                \
    {                                                                          \
        ENTER(COPY);                                                           \
        return run(linear(to_side, to, from_side, from, size), NULL, false);   \
    }                                                                          \
    API async_name(char *to, char *from, size_t size, struct stream *stream)   \
    {                                                                          \
        ENTER(COPY);                                                           \
        return run(linear(to_side, to, from_side, from, size), stream, true);  \
    }

LINEAR_COPY(cuMemcpy, cuMemcpyAsync, EITHER, EITHER)
LINEAR_COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, DEVICE, HOST)
LINEAR_COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, HOST, DEVICE)
LINEAR_COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, DEVICE, DEVICE)

/* CUDA_MEMCPY2D */
struct copy_2d {
    struct end_2d {
        size_t x, y;
        enum side side;
        char *host, *device;
        void *array;
        size_t pitch;
    } from, to;
    size_t width, height;
};

/* CUDA_MEMCPY3D */
struct copy_3d {
    struct end_3d {
        size_t x, y, z, level_of_detail;
        enum side side;
        char *host, *device;
        void *array, *reserved;
        size_t pitch, height;
    } from, to;
    struct shape shape;
};

static int locate(struct end *end, struct end_3d given, struct shape shape)
{
    bool known_side = given.side == HOST || given.side == DEVICE || given.side == EITHER;
    bool rows_fit = given.pitch <= MAX_PITCH && given.x + shape.width <= given.pitch;
    bool slices_fit = given.y + shape.height <= given.height;
    if (!known_side || given.level_of_detail || given.reserved || !rows_fit || !slices_fit) {
        return INVALID_VALUE;
    }
    char *base = given.side == HOST ? given.host : given.device;
    size_t slice_pitch = given.pitch * given.height;
    char *start = base + given.z * slice_pitch + given.y * given.pitch + given.x;
    *end = (struct end){given.side, {start, given.pitch, slice_pitch}};
    return SUCCESS;
}

static int run_3d(const struct copy_3d *given, struct stream *stream, bool asynchronous)
{
    REQUIRE(need_context());
    struct copy copy = {.shape = given->shape};
    if (!is_empty(copy.shape)) {
        REQUIRE(locate(&copy.to, given->to, copy.shape));
        REQUIRE(locate(&copy.from, given->from, copy.shape));
    }
    return run(copy, stream, asynchronous);
}

static struct end_3d one_slice(struct end_2d end, size_t rows)
{
    return (struct end_3d){end.x, end.y, .side = end.side, .host = end.host, .device = end.device,
                           .pitch = end.pitch, .height = end.y + rows};
}

static int run_2d(const struct copy_2d *given, struct stream *stream, bool asynchronous)
{
    struct copy_3d copy = {one_slice(given->from, given->height), one_slice(given->to, given->height),
                           {given->width, given->height, 1}};
    return run_3d(&copy, stream, asynchronous);
}

/* Within the device, this one may refuse a pitch that cuMemAllocPitch would not give. */
API cuMemcpy2D_v2(const struct copy_2d *copy)
{
    enum { PITCH_ALIGNMENT = 512 };
    ENTER(COPY);
    REQUIRE(need_context());
    bool within_device = copy->from.side == DEVICE && copy->to.side == DEVICE;
    bool aligned = (copy->from.pitch | copy->to.pitch) % PITCH_ALIGNMENT == 0;
    return within_device && !aligned ? INVALID_VALUE : run_2d(copy, NULL, false);
}

API cuMemcpy2DUnaligned_v2(const struct copy_2d *copy)
{
    ENTER(COPY);
    return run_2d(copy, NULL, false);
}

API cuMemcpy2DAsync_v2(const struct copy_2d *copy, struct stream *stream)
{
    ENTER(COPY);
    return run_2d(copy, stream, true);
}

API cuMemcpy3D_v2(const struct copy_3d *copy)
{
    ENTER(COPY);
    return run_3d(copy, NULL, false);
}

API cuMemcpy3DAsync_v2(const struct copy_3d *copy, struct stream *stream)
{
    ENTER(COPY);
    return run_3d(copy, stream, true);
}

API cuMemsetD8_v2(char *pointer, unsigned char value, size_t size)
{
    ENTER(OTHER);
    struct stream *stream = NULL;
    REQUIRE(resolve_stream(&stream));
    if (size == 0) {
        return SUCCESS;
    }
    struct end to = {DEVICE, {.start = pointer}};
    struct shape shape = {size, 1, 1};
    struct allocation found;
    REQUIRE(reach(&to, shape, &found));
    struct mark done = submit(stream, (struct work){.to = to.block, .shape = shape, .fill = value});
    if (!may_land_later(&found)) {
        wait_for(done);
    }
    return SUCCESS;
}
