/* The buffers of a run, and the record by which two runs are compared. */
#include "cases.h"

enum { MARGIN = 64, MAX_BUFFERS = 256 };

static struct allocation allocations[MAX_BUFFERS];
static int allocation_count;

/* The parts of the allocations that are filled and compared. */
static struct region {
    char *start, *origin;
    size_t size, uncompared_offset, uncompared_size;
} regions[MAX_BUFFERS];
static int region_count, fills;

static enum purpose purpose;
static enum role roles_on_device;
static enum memory device_memory;

static struct {
    unsigned char *bytes;
    size_t size, capacity, compared;
} control;
static bool has_differed;
uint64_t control_digest;

static const struct allocation *allocation_of(const char *address)
{
    for (int i = 0; i < allocation_count; i++) {
        if ((uintptr_t)address - (uintptr_t)allocations[i].start < allocations[i].size) {
            return &allocations[i];
        }
    }
    abort();
}

void read_buffer(void *to, const char *from, size_t size) { transfer(allocation_of(from), to, from, size); }
void write_buffer(char *to, const void *from, size_t size) { transfer(allocation_of(to), to, from, size); }

/* Six bits in each byte, so that any eight bytes are a finite double. */
static void fill(const struct region *region)
{
    uint64_t *words = malloc(region->size + sizeof *words);
    uint64_t state = (rank + 1) * 1000003 + fills++;
    for (size_t i = 0; i <= region->size / sizeof *words; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        words[i] = (state ^ state >> 29) & 0x3f3f3f3f3f3f3f3f;
    }
    write_buffer(region->start, words, region->size);
    free(words);
}

void refill(void)
{
    for (int i = 0; i < region_count; i++) {
        fill(&regions[i]);
    }
}

char *new_sparse_buffer(enum role role, size_t size)
{
    if (allocation_count == MAX_BUFFERS) {
        abort();
    }
    allocations[allocation_count] = allocate(role & roles_on_device ? device_memory : HOST, size);
    return allocations[allocation_count++].start;
}

void watch(char *start, size_t size)
{
    if (region_count == MAX_BUFFERS) {
        abort();
    }
    regions[region_count] = (struct region){start, start, .size = size};
    fill(&regions[region_count++]);
}

char *new_buffer(enum role role, size_t count, MPI_Datatype type)
{
    MPI_Aint lower_bound, extent, first, length;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    MPI_Type_get_true_extent(type, &first, &length);
    size_t size = (count ? (count - 1) * extent + length : 0) + 2 * MARGIN;
    char *start = new_sparse_buffer(role, size);
    watch(start, size);
    return regions[region_count - 1].origin = start + MARGIN - first;
}

void leave_uncompared(const char *start, size_t size)
{
    struct region *region = &regions[region_count - 1];
    region->uncompared_offset = start - region->start;
    region->uncompared_size = size;
}

/* Returns the offset of the first byte that differs from the control run's, or `size`. */
static size_t record(const unsigned char *bytes, size_t size)
{
    if (purpose == CONTROL) {
        if (control.size + size > control.capacity) {
            control.capacity = 2 * (control.size + size);
            control.bytes = realloc(control.bytes, control.capacity);
        }
        memcpy(control.bytes + control.size, bytes, size);
        control.size += size;
    }
    if (purpose != COMPARED || has_differed) {
        return size;
    }
    const unsigned char *expected = control.bytes + control.compared;
    control.compared += size;
    if (control.compared > control.size || memcmp(bytes, expected, size) == 0) {
        return size;
    }
    has_differed = true;
    size_t offset = 0;
    while (bytes[offset] == expected[offset]) {
        offset++;
    }
    return offset;
}

static void record_region(int index)
{
    const struct region *region = &regions[index];
    unsigned char *bytes = malloc(region->size);
    read_buffer(bytes, region->start, region->size);
    memset(bytes + region->uncompared_offset, 0, region->uncompared_size);
    size_t offset = record(bytes, region->size);
    if (offset < region->size) {
        fail("buffer %d, of %zu bytes with margins, has %#x at offset %td where the host run has %#x", index,
             region->size, bytes[offset], region->start + offset - region->origin,
             control.bytes[control.compared - region->size + offset]);
    }
    free(bytes);
}

void record_buffer(const char *buffer)
{
    int index = 0;
    while (regions[index].origin != buffer) {
        index++;
    }
    record_region(index);
}

void record_buffers(void)
{
    for (int i = 0; i < region_count; i++) {
        record_region(i);
    }
}

void record_number(const char *what, long number)
{
    if (record((unsigned char *)&number, sizeof number) < sizeof number) {
        long expected;
        memcpy(&expected, control.bytes + control.compared - sizeof number, sizeof number);
        fail("the %s is %ld where the host run has %ld", what, number, expected);
    }
}

void record_status(const MPI_Status *status, MPI_Datatype type)
{
    int count, cancelled;
    MPI_Test_cancelled(status, &cancelled);
    record_number("cancelled flag", cancelled);
    if (!cancelled) {
        MPI_Get_elements(status, type, &count);
        record_number("number of elements", count);
        record_number("source", status->MPI_SOURCE);
        record_number("tag", status->MPI_TAG);
    }
}

void complete(MPI_Request *request)
{
    if (variant.form == NONBLOCKING) {
        MPI_Wait(request, MPI_STATUS_IGNORE);
    } else if (variant.form == PERSISTENT) {
        for (int round = 0; round < 2; round++) {
            refill();
            MPI_Start(request);
            MPI_Wait(request, MPI_STATUS_IGNORE);
            record_buffers();
        }
        MPI_Request_free(request);
    }
}

void begin_run(enum purpose its_purpose, enum role on_device, enum memory memory)
{
    purpose = its_purpose;
    roles_on_device = on_device;
    device_memory = memory;
    has_differed = false;
    control.compared = fills = 0;
    control.size = purpose == CONTROL ? 0 : control.size;
}

void end_run(void)
{
    record_buffers();
    if (purpose == COMPARED && !has_differed && control.compared != control.size) {
        fail("%zu bytes were recorded where the host run has %zu", control.compared, control.size);
    }
    for (size_t i = 0; purpose == CONTROL && i + sizeof(uint64_t) <= control.size; i += sizeof(uint64_t)) {
        control_digest = (control_digest ^ *(uint64_t *)(control.bytes + i)) * 1099511628211u + 1;
    }
    /* No message of this run may meet a wildcard receive of the next. */
    MPI_Barrier(world);
    while (allocation_count > 0) {
        release(allocations[--allocation_count]);
    }
    region_count = 0;
}
