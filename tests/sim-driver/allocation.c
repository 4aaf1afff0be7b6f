/* Device memory is mapped twice: the address handed out has no access rights, and the driver
 * copies through the other. */
#include "allocation.h"
#include "queue.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

/* Never held across mmap or munmap: UCX hooks those, and may call back in. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocation *allocations;
static size_t pinned_bytes, pinned_peak;

/* The link to the first allocation of those kinds in the range, or the list's end. */
static struct allocation **link_to(const char *start, size_t size, enum kind kinds)
{
    struct allocation **link = &allocations;
    for (const struct allocation *entry; (entry = *link); link = &(*link)->next) {
        uintptr_t offset = (uintptr_t)start - (uintptr_t)entry->address;
        if (entry->kind & kinds && (offset < entry->size || -offset < size)) {
            break;
        }
    }
    return link;
}

struct allocation find_allocation(const void *pointer, enum kind kinds)
{
    pthread_mutex_lock(&lock);
    const struct allocation *entry = *link_to(pointer, 1, kinds);
    struct allocation found = entry ? *entry : (struct allocation){0};
    pthread_mutex_unlock(&lock);
    return found;
}

bool overlaps_allocation(const char *start, size_t size, enum kind kinds)
{
    pthread_mutex_lock(&lock);
    bool found = *link_to(start, size, kinds);
    pthread_mutex_unlock(&lock);
    return found;
}

static void release_resources(const struct allocation *allocation)
{
    if (allocation->kind & (MAPPED | REGISTERED)) {
        return;
    }
    munmap(allocation->address, allocation->size);
    if (allocation->backing != allocation->address) {
        munmap(allocation->backing, allocation->size);
    }
    if (allocation->kind & DEVICE_ONLY) {
        close(allocation->fd);
    }
}

int add_allocation(struct allocation allocation)
{
    static unsigned long long last_id;
    struct allocation *entry = malloc(sizeof *entry);
    if (!entry || allocation.address == MAP_FAILED || allocation.backing == MAP_FAILED) {
        release_resources(&allocation);
        free(entry);
        return OUT_OF_MEMORY;
    }
    pthread_mutex_lock(&lock);
    *entry = allocation;
    entry->id = ++last_id;
    entry->next = allocations;
    allocations = entry;
    pinned_bytes += entry->kind & PAGE_LOCKED ? entry->size : 0;
    pinned_peak = pinned_bytes > pinned_peak ? pinned_bytes : pinned_peak;
    pthread_mutex_unlock(&lock);
    return SUCCESS;
}

void update_allocation(const struct allocation *changed)
{
    pthread_mutex_lock(&lock);
    struct allocation *entry = *link_to(changed->address, 1, changed->kind);
    if (entry) {
        entry->devices_with_access = changed->devices_with_access;
        entry->sync_memops = changed->sync_memops;
    }
    pthread_mutex_unlock(&lock);
}

int new_memory_file(size_t size)
{
    int fd = memfd_create("device-memory", MFD_CLOEXEC);
    if (fd >= 0 && ftruncate(fd, size) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

int add_device_memory(char **address, struct allocation allocation)
{
    allocation.address = mmap(NULL, allocation.size, PROT_NONE, MAP_SHARED, allocation.fd, 0);
    allocation.backing = mmap(NULL, allocation.size, PROT_READ | PROT_WRITE, MAP_SHARED, allocation.fd, 0);
    REQUIRE(add_allocation(allocation));
    *address = allocation.address;
    return SUCCESS;
}

int free_allocation(const void *address, enum kind kinds)
{
    REQUIRE(need_init());
    wait_for_context(NULL);
    pthread_mutex_lock(&lock);
    struct allocation **link = link_to(address, 1, kinds);
    struct allocation *entry = *link && (*link)->address == address ? *link : NULL;
    if (entry) {
        *link = entry->next;
        pinned_bytes -= entry->kind & PAGE_LOCKED ? entry->size : 0;
    }
    pthread_mutex_unlock(&lock);
    if (!entry) {
        return INVALID_VALUE;
    }
    release_resources(entry);
    free(entry);
    return SUCCESS;
}

void free_allocations_of(const struct context *context)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        const struct allocation *entry = allocations;
        while (entry && entry->context != context) {
            entry = entry->next;
        }
        struct allocation found = entry ? *entry : (struct allocation){0};
        pthread_mutex_unlock(&lock);
        if (!entry) {
            return;
        }
        free_allocation(found.address, found.kind);
    }
}

/* The most host memory that was page-locked at once since the last call, in bytes. */
EXPORTED size_t sim_cuda_pinned_peak(void)
{
    pthread_mutex_lock(&lock);
    size_t peak = pinned_peak;
    pinned_peak = pinned_bytes;
    pthread_mutex_unlock(&lock);
    return peak;
}
