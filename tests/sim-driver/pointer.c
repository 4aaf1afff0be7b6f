/* What the driver says about a pointer. */
#include "allocation.h"

enum {
    CONTEXT = 1, MEMORY_TYPE = 2, DEVICE_POINTER = 3, HOST_POINTER = 4, SYNC_MEMOPS = 6,
    BUFFER_ID = 7, IS_MANAGED = 8, DEVICE_ORDINAL = 9, IS_LEGACY_CUDA_IPC_CAPABLE = 10,
    RANGE_START_ADDR = 11, RANGE_SIZE = 12, ALLOWED_HANDLE_TYPES = 14, MEMPOOL_HANDLE = 17,
};

/* The range of VMM memory is its whole reservation, mapped or not. */
static struct allocation range_of(const struct allocation *allocation)
{
    return allocation->kind == MAPPED ? find_allocation(allocation->address, RESERVED) : *allocation;
}

static int describe(void *value, int attribute, const struct allocation *of, char *pointer)
{
    enum { TYPE_HOST = 1, TYPE_DEVICE = 2, DEVICE_INVALID = -2 };
    switch (attribute) {
    case CONTEXT: *(struct context **)value = of->context; break;
    case MEMORY_TYPE: *(unsigned *)value = of->kind & PAGE_LOCKED ? TYPE_HOST : of->kind ? TYPE_DEVICE : 0; break;
    case DEVICE_POINTER: *(char **)value = of->kind ? pointer : NULL; break;
    case HOST_POINTER: *(char **)value = of->kind & DEVICE_ONLY ? NULL : pointer; break;
    case SYNC_MEMOPS: *(unsigned *)value = of->sync_memops; break;
    case BUFFER_ID: *(unsigned long long *)value = of->id; break;
    case IS_MANAGED: *(unsigned *)value = of->kind == MANAGED; break;
    case DEVICE_ORDINAL: *(int *)value = of->kind ? of->device : DEVICE_INVALID; break;
    case IS_LEGACY_CUDA_IPC_CAPABLE: *(unsigned *)value = (of->kind & (PLAIN | IMPORTED)) != 0; break;
    case RANGE_START_ADDR: *(char **)value = range_of(of).address; break;
    case RANGE_SIZE: *(size_t *)value = range_of(of).size; break;
    case ALLOWED_HANDLE_TYPES: *(uint64_t *)value = 0; break;
    case MEMPOOL_HANDLE: *(void **)value = of->kind == POOL ? of->owner : NULL; break;
    default: return INVALID_VALUE;
    }
    return SUCCESS;
}

/* On pageable memory the singular form fails, while the plural one succeeds with empty values. */
API cuPointerGetAttribute(void *value, int attribute, char *pointer)
{
    ENTER(QUERY);
    REQUIRE(need_init());
    struct allocation found = find_allocation(pointer, ANY_MEMORY);
    return found.kind ? describe(value, attribute, &found, pointer) : INVALID_VALUE;
}

API cuPointerGetAttributes(unsigned count, const int *attributes, void **values, char *pointer)
{
    ENTER(QUERY);
    REQUIRE(need_init());
    struct allocation found = find_allocation(pointer, ANY_MEMORY);
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(describe(values[i], attributes[i], &found, pointer));
    }
    return SUCCESS;
}

API cuPointerSetAttribute(const unsigned *value, int attribute, const char *pointer)
{
    ENTER(OTHER);
    REQUIRE(need_init());
    struct allocation found = find_allocation(pointer, ANY_MEMORY);
    if (!found.kind || attribute != SYNC_MEMOPS) {
        return INVALID_VALUE;
    }
    if (found.kind == MAPPED) {
        return NOT_SUPPORTED;
    }
    found.sync_memops = *value;
    update_allocation(&found);
    return SUCCESS;
}

/* For VMM memory this gives the one mapping. */
API cuMemGetAddressRange_v2(char **base, size_t *size, const char *pointer)
{
    ENTER(QUERY);
    REQUIRE(need_context());
    struct allocation found = find_allocation(pointer, ANY_MEMORY);
    if (!found.kind) {
        return NOT_FOUND;
    }
    if (base) {
        *base = found.address;
    }
    if (size) {
        *size = found.size;
    }
    return SUCCESS;
}
