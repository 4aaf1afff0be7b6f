/* Plain, pool, managed and page-locked memory. */
#include "allocation.h"
#include "queue.h"

#include <sys/mman.h>

/* Only the default pool of each device exists. Its handle is its address here. */
static char pools[MAX_DEVICES];

static int allocate_on_device(char **address, struct allocation allocation)
{
    allocation.fd = new_memory_file(allocation.size);
    return allocation.fd < 0 ? OUT_OF_MEMORY : add_device_memory(address, allocation);
}

static struct allocation in_current_context(enum kind kind, size_t size)
{
    struct context *context = current_context();
    return (struct allocation){kind, .size = size, .device = context->device, .context = context};
}

API cuMemAlloc_v2(char **address, size_t size)
{
    ENTER(OTHER);
    REQUIRE(need_context());
    return size ? allocate_on_device(address, in_current_context(PLAIN, size)) : INVALID_VALUE;
}

API cuMemFree_v2(const char *address)
{
    ENTER(OTHER);
    return address ? free_allocation(address, PLAIN | POOL | MANAGED) : need_init();
}

static int default_pool(char **pool, int device)
{
    REQUIRE(need_device(device));
    *pool = &pools[device];
    return SUCCESS;
}

API cuDeviceGetDefaultMemPool(char **pool, int device)
{
    ENTER(OTHER);
    return default_pool(pool, device);
}

API cuDeviceGetMemPool(char **pool, int device)
{
    ENTER(OTHER);
    return default_pool(pool, device);
}

static bool is_pool(const char *pool) { return (uintptr_t)pool - (uintptr_t)pools < MAX_DEVICES; }

static int allocate_from_pool(char **address, size_t size, char *pool)
{
    *address = NULL;
    struct allocation allocation = {POOL, .size = size, .device = pool - pools, .owner = pool};
    return size ? allocate_on_device(address, allocation) : SUCCESS;
}

API cuMemAllocAsync(char **address, size_t size, struct stream *stream)
{
    ENTER(OTHER);
    REQUIRE(resolve_stream(&stream));
    return allocate_from_pool(address, size, &pools[stream->context->device]);
}

API cuMemAllocFromPoolAsync(char **address, size_t size, char *pool, struct stream *stream)
{
    ENTER(OTHER);
    REQUIRE(resolve_stream(&stream));
    return is_pool(pool) ? allocate_from_pool(address, size, pool) : INVALID_VALUE;
}

API cuMemFreeAsync(const char *address, struct stream *stream)
{
    ENTER(OTHER);
    REQUIRE(resolve_stream(&stream));
    return address ? free_allocation(address, PLAIN | POOL) : SUCCESS;
}

API cuMemPoolGetAccess(int *flags, const char *pool, const struct location *location)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    if (!is_pool(pool) || need_location(location) != SUCCESS) {
        return INVALID_VALUE;
    }
    *flags = location->id == pool - pools ? ACCESS_READ_WRITE : ACCESS_NONE;
    return SUCCESS;
}

/* Memory that the host may touch. */
static int allocate_on_host(char **address, size_t size, enum kind kind)
{
    REQUIRE(need_context());
    *address = NULL;
    if (size == 0) {
        return kind == PINNED ? SUCCESS : INVALID_VALUE;
    }
    struct allocation allocation = in_current_context(kind, size);
    allocation.address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    allocation.backing = allocation.address;
    allocation.sync_memops = kind == MANAGED;
    REQUIRE(add_allocation(allocation));
    *address = allocation.address;
    return SUCCESS;
}

API cuMemAllocManaged(char **address, size_t size, unsigned flags)
{
    enum { ATTACH_GLOBAL = 1, ATTACH_HOST = 2 };
    ENTER(OTHER);
    REQUIRE(need_context());
    bool valid = flags == ATTACH_GLOBAL || flags == ATTACH_HOST;
    return valid ? allocate_on_host(address, size, MANAGED) : INVALID_VALUE;
}

API cuMemHostAlloc(char **address, size_t size, unsigned flags)
{
    ENTER(PIN);
    return allocate_on_host(address, size, PINNED);
}

API cuMemAllocHost_v2(char **address, size_t size)
{
    ENTER(PIN);
    return allocate_on_host(address, size, PINNED);
}

API cuMemFreeHost(const char *address)
{
    ENTER(OTHER);
    return address ? free_allocation(address, PINNED) : need_init();
}

API cuMemHostRegister_v2(char *pointer, size_t size, unsigned flags)
{
    ENTER(PIN);
    REQUIRE(need_context());
    if (!pointer || size == 0 || overlaps_allocation(pointer, size, ANY_MEMORY & ~REGISTERED)) {
        return INVALID_VALUE;
    }
    if (overlaps_allocation(pointer, size, REGISTERED)) {
        return HOST_MEMORY_ALREADY_REGISTERED;
    }
    struct allocation allocation = in_current_context(REGISTERED, size);
    allocation.address = allocation.backing = pointer;
    return add_allocation(allocation);
}

API cuMemHostUnregister(const char *pointer)
{
    ENTER(OTHER);
    int result = free_allocation(pointer, REGISTERED);
    return result == INVALID_VALUE ? HOST_MEMORY_NOT_REGISTERED : result;
}

API cuMemHostGetDevicePointer_v2(char **address, char *pointer, unsigned flags)
{
    ENTER(OTHER);
    REQUIRE(need_context());
    if (!find_allocation(pointer, PAGE_LOCKED).kind) {
        return INVALID_VALUE;
    }
    *address = pointer;
    return SUCCESS;
}
