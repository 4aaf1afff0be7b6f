/* Virtual memory management. A reservation has a twin of the same size through which the driver
 * copies, so handles that are mapped side by side lie side by side there too. */
#include "allocation.h"

#include <sys/mman.h>
#include <unistd.h>

enum { GRANULARITY = 2 << 20 };

/* CUmemAllocationProp */
struct properties {
    int type, requested_handle_types;
    struct location location;
    void *windows_metadata;
    unsigned char flags[8];
};

/* CUmemAccessDesc */
struct access {
    struct location location;
    int flags;
};

struct handle {
    int fd;
    size_t size;
    struct properties properties;
    _Atomic int references;
};

static bool is_granular(size_t size) { return size % GRANULARITY == 0; }

static int need_properties(const struct properties *properties)
{
    enum { TYPE_PINNED = 1 };
    REQUIRE(need_init());
    return properties->type == TYPE_PINNED ? need_location(&properties->location) : INVALID_VALUE;
}

API cuMemGetAllocationGranularity(size_t *granularity, const struct properties *properties, int option)
{
    ENTER(OTHER);
    REQUIRE(need_properties(properties));
    *granularity = GRANULARITY;
    return SUCCESS;
}

static char *reserve(char *at, size_t size)
{
    return mmap(at, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0);
}

API cuMemAddressReserve(char **address, size_t size, size_t alignment, char *hint, uint64_t flags)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    if (size == 0 || !is_granular(size) || alignment & (alignment - 1) || flags) {
        return INVALID_VALUE;
    }
    alignment = alignment > GRANULARITY ? alignment : GRANULARITY;
    char *room = reserve(NULL, size + alignment);
    if (room == MAP_FAILED) {
        return OUT_OF_MEMORY;
    }
    size_t before = alignment - (uintptr_t)room % alignment;
    munmap(room, before);
    munmap(room + before + size, alignment - before);
    REQUIRE(add_allocation((struct allocation){RESERVED, room + before, reserve(NULL, size), .size = size}));
    *address = room + before;
    return SUCCESS;
}

API cuMemAddressFree(const char *address, size_t size)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    if (find_allocation(address, RESERVED).size != size || overlaps_allocation(address, size, MAPPED)) {
        return INVALID_VALUE;
    }
    return free_allocation(address, RESERVED);
}

API cuMemCreate(struct handle **handle, size_t size, const struct properties *properties, uint64_t flags)
{
    ENTER(OTHER);
    REQUIRE(need_properties(properties));
    if (size == 0 || !is_granular(size) || flags) {
        return INVALID_VALUE;
    }
    int fd = new_memory_file(size);
    *handle = fd < 0 ? NULL : malloc(sizeof **handle);
    if (!*handle) {
        close(fd);
        return OUT_OF_MEMORY;
    }
    **handle = (struct handle){fd, size, *properties, .references = 1};
    return SUCCESS;
}

static void release(struct handle *handle)
{
    if (--handle->references == 0) {
        close(handle->fd);
        free(handle);
    }
}

API cuMemRelease(struct handle *handle)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    if (!handle) {
        return INVALID_VALUE;
    }
    release(handle);
    return SUCCESS;
}

API cuMemMap(char *address, size_t size, size_t offset, struct handle *handle, uint64_t flags)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    struct allocation room = find_allocation(address, RESERVED);
    size_t position = (uintptr_t)address - (uintptr_t)room.address;
    if (!room.kind || !handle || flags || !is_granular(position) || size > room.size - position ||
        overlaps_allocation(address, size, MAPPED)) {
        return INVALID_VALUE;
    }
    if (offset != 0 || size != handle->size) {
        return NOT_SUPPORTED;
    }
    char *backing = mmap(room.backing + position, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, handle->fd, 0);
    REQUIRE(add_allocation((struct allocation){MAPPED, address, backing, size, .owner = handle,
                                               .device = handle->properties.location.id}));
    handle->references++;
    return SUCCESS;
}

/* Whether the range is made of whole mappings. */
static int need_mappings(const char *address, size_t size)
{
    REQUIRE(need_init());
    for (size_t done = 0; done < size;) {
        struct allocation mapping = find_allocation(address + done, MAPPED);
        if (!mapping.kind || mapping.address != address + done || mapping.size > size - done) {
            return INVALID_VALUE;
        }
        done += mapping.size;
    }
    return size ? SUCCESS : INVALID_VALUE;
}

static int unmap(const char *address, size_t size)
{
    REQUIRE(need_mappings(address, size));
    for (size_t done = 0; done < size;) {
        struct allocation mapping = find_allocation(address + done, MAPPED);
        REQUIRE(free_allocation(mapping.address, MAPPED));
        reserve(mapping.backing, mapping.size);
        release(mapping.owner);
        done += mapping.size;
    }
    return SUCCESS;
}

/* Kept small: UCX cannot patch a function whose stack frame is exactly 128 bytes. */
API cuMemUnmap(const char *address, size_t size)
{
    ENTER(OTHER);
    return unmap(address, size);
}

API cuMemSetAccess(const char *address, size_t size, const struct access *accesses, size_t count)
{
    ENTER(OTHER);
    REQUIRE(need_mappings(address, size));
    for (size_t done = 0; done < size;) {
        struct allocation mapping = find_allocation(address + done, MAPPED);
        for (size_t i = 0; i < count; i++) {
            REQUIRE(need_location(&accesses[i].location));
            unsigned bit = 1u << accesses[i].location.id;
            mapping.devices_with_access = (mapping.devices_with_access & ~bit) | (accesses[i].flags ? bit : 0);
        }
        update_allocation(&mapping);
        done += mapping.size;
    }
    return SUCCESS;
}

API cuMemGetAccess(unsigned long long *flags, const struct location *location, const char *pointer)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    REQUIRE(need_location(location));
    struct allocation mapping = find_allocation(pointer, MAPPED);
    *flags = mapping.devices_with_access >> location->id & 1 ? ACCESS_READ_WRITE : ACCESS_NONE;
    return mapping.kind ? SUCCESS : INVALID_VALUE;
}

/* Callers tell other memory from VMM by this call's failure. */
API cuMemRetainAllocationHandle(struct handle **handle, const char *pointer)
{
    ENTER(QUERY);
    REQUIRE(need_init());
    struct allocation mapping = find_allocation(pointer, MAPPED);
    if (!mapping.kind) {
        return INVALID_VALUE;
    }
    *handle = mapping.owner;
    (*handle)->references++;
    return SUCCESS;
}

API cuMemGetAllocationPropertiesFromHandle(struct properties *properties, const struct handle *handle)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    if (!handle) {
        return INVALID_VALUE;
    }
    *properties = handle->properties;
    return SUCCESS;
}
