/* Device memory. An allocation is a memfd mapped twice: the address handed out has no access
 * rights, and the driver copies through the other. IPC reopens the memfd through procfs. */
#include "driver.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct allocation {
    char *address, *backing;
    size_t size;
    int fd, device;
    unsigned long long id;
    struct context *context;
    struct allocation *next;
};

/* Never held across mmap or munmap: UCX hooks those, and may call back in. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocation *allocations;

static bool holds(const struct allocation *allocation, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)allocation->address < allocation->size;
}

/* A copy of the allocation that holds the pointer; all zeros for host memory. */
static struct allocation find(const void *pointer)
{
    pthread_mutex_lock(&lock);
    const struct allocation *entry = allocations;
    while (entry && !holds(entry, pointer)) {
        entry = entry->next;
    }
    struct allocation found = entry ? *entry : (struct allocation){0};
    pthread_mutex_unlock(&lock);
    return found;
}

/* Takes ownership of the descriptor. */
static int map(char **address, int fd, size_t size)
{
    static unsigned long long last_id;
    struct allocation *entry = malloc(sizeof *entry);
    char *hidden = mmap(NULL, size, PROT_NONE, MAP_SHARED, fd, 0);
    char *backing = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (!entry || hidden == MAP_FAILED || backing == MAP_FAILED) {
        munmap(hidden, size);
        munmap(backing, size);
        close(fd);
        free(entry);
        return OUT_OF_MEMORY;
    }
    struct context *context = current_context();
    pthread_mutex_lock(&lock);
    *entry = (struct allocation){hidden, backing, size, fd, context->device, ++last_id, context, allocations};
    allocations = entry;
    pthread_mutex_unlock(&lock);
    *address = hidden;
    return SUCCESS;
}

static int unmap(const char *address)
{
    REQUIRE(need_init());
    pthread_mutex_lock(&lock);
    struct allocation **link = &allocations;
    while (*link && (*link)->address != address) {
        link = &(*link)->next;
    }
    struct allocation *entry = *link;
    if (entry) {
        *link = entry->next;
    }
    pthread_mutex_unlock(&lock);
    if (!entry) {
        return INVALID_VALUE;
    }
    munmap(entry->address, entry->size);
    munmap(entry->backing, entry->size);
    close(entry->fd);
    free(entry);
    return SUCCESS;
}

API cuMemAlloc_v2(char **address, size_t size)
{
    REQUIRE(need_context());
    if (size == 0) {
        return INVALID_VALUE;
    }
    int fd = memfd_create("device-memory", MFD_CLOEXEC);
    if (ftruncate(fd, size) != 0) {
        close(fd);
        return OUT_OF_MEMORY;
    }
    return map(address, fd, size);
}

API cuMemFree_v2(const char *address) { return address ? unmap(address) : need_init(); }

API cuMemGetAddressRange_v2(char **base, size_t *size, const char *pointer)
{
    REQUIRE(need_context());
    struct allocation found = find(pointer);
    if (!found.address) {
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

API cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags) { return need_context(); }
API cuMemHostUnregister(void *pointer) { return need_init(); }

enum side { HOST, DEVICE, EITHER };

/* Where the driver reaches these bytes; NULL if they overrun or are not on that side. */
static char *reach(char *pointer, size_t size, enum side side)
{
    struct allocation found = find(pointer);
    if (!found.address) {
        return side == DEVICE ? NULL : pointer;
    }
    size_t offset = pointer - found.address;
    return side != HOST && size <= found.size - offset ? found.backing + offset : NULL;
}

static int copy(char *to, enum side to_side, char *from, enum side from_side, size_t size)
{
    REQUIRE(need_context());
    if (size == 0) {
        return SUCCESS;
    }
    to = reach(to, size, to_side);
    from = reach(from, size, from_side);
    if (!to || !from) {
        return INVALID_VALUE;
    }
    memmove(to, from, size);
    return SUCCESS;
}

#define COPY(name, async_name, to_side, from_side)                                              \
    API name(char *to, char *from, size_t size) { return copy(to, to_side, from, from_side, size); } \
    API async_name(char *to, char *from, size_t size, void *stream) { return name(to, from, size); }

COPY(cuMemcpy, cuMemcpyAsync, EITHER, EITHER)
COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, DEVICE, HOST)
COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, HOST, DEVICE)
COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, DEVICE, DEVICE)

API cuMemsetD8_v2(char *pointer, unsigned char value, size_t size)
{
    REQUIRE(need_context());
    char *bytes = reach(pointer, size, DEVICE);
    if (!bytes) {
        return INVALID_VALUE;
    }
    memset(bytes, value, size);
    return SUCCESS;
}

static int describe(void *value, int attribute, const struct allocation *of, char *pointer)
{
    enum {
        CONTEXT = 1, MEMORY_TYPE = 2, DEVICE_POINTER = 3, SYNC_MEMOPS = 6, BUFFER_ID = 7,
        IS_MANAGED = 8, DEVICE_ORDINAL = 9, IS_LEGACY_CUDA_IPC_CAPABLE = 10, RANGE_START_ADDR = 11,
        RANGE_SIZE = 12, ALLOWED_HANDLE_TYPES = 14, MEMPOOL_HANDLE = 17,
    };
    enum { MEMORY_TYPE_DEVICE = 2, DEVICE_INVALID = -2 };
    bool on_device = of->address;
    switch (attribute) {
    case CONTEXT: *(struct context **)value = of->context; break;
    case MEMORY_TYPE: *(unsigned *)value = on_device ? MEMORY_TYPE_DEVICE : 0; break;
    case DEVICE_POINTER: *(char **)value = on_device ? pointer : NULL; break;
    case BUFFER_ID: *(unsigned long long *)value = of->id; break;
    case IS_MANAGED: *(unsigned *)value = 0; break;
    case DEVICE_ORDINAL: *(int *)value = on_device ? of->device : DEVICE_INVALID; break;
    case SYNC_MEMOPS:
    case IS_LEGACY_CUDA_IPC_CAPABLE: *(unsigned *)value = on_device; break;
    case RANGE_START_ADDR: *(char **)value = of->address; break;
    case RANGE_SIZE: *(size_t *)value = of->size; break;
    case ALLOWED_HANDLE_TYPES: *(uint64_t *)value = 0; break;
    case MEMPOOL_HANDLE: *(void **)value = NULL; break;
    default: return INVALID_VALUE;
    }
    return SUCCESS;
}

/* On host memory the singular form fails, while the plural one succeeds with empty values. */
API cuPointerGetAttribute(void *value, int attribute, char *pointer)
{
    REQUIRE(need_init());
    struct allocation found = find(pointer);
    return found.address ? describe(value, attribute, &found, pointer) : INVALID_VALUE;
}

API cuPointerGetAttributes(unsigned count, const int *attributes, void **values, char *pointer)
{
    REQUIRE(need_init());
    struct allocation found = find(pointer);
    for (unsigned i = 0; i < count; i++) {
        REQUIRE(describe(values[i], attributes[i], &found, pointer));
    }
    return SUCCESS;
}

API cuPointerSetAttribute(const void *value, int attribute, const char *pointer)
{
    REQUIRE(need_init());
    return find(pointer).address ? SUCCESS : INVALID_VALUE;
}

static uint64_t inode_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_ino : 0;
}

API cuIpcGetMemHandle(struct ipc_handle *handle, const char *pointer)
{
    REQUIRE(need_context());
    struct allocation found = find(pointer);
    if (!found.address) {
        return INVALID_VALUE;
    }
    *handle = (struct ipc_handle){.pid = getpid(), .fd = found.fd, .size = found.size, .inode = inode_of(found.fd)};
    return SUCCESS;
}

API cuIpcOpenMemHandle_v2(char **address, struct ipc_handle handle, unsigned flags)
{
    REQUIRE(need_context());
    if ((pid_t)handle.pid == getpid()) {
        return INVALID_CONTEXT;
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)handle.pid, (int)handle.fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    /* The exporter may have freed the memory and reused the descriptor. */
    if (fd < 0 || inode_of(fd) != handle.inode) {
        close(fd);
        return INVALID_HANDLE;
    }
    return map(address, fd, handle.size);
}

API cuIpcOpenMemHandle(char **address, struct ipc_handle handle, unsigned flags)
{
    return cuIpcOpenMemHandle_v2(address, handle, flags);
}

API cuIpcCloseMemHandle(const char *address) { return unmap(address); }
