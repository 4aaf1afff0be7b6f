/* The ranges of addresses that the driver knows. */
#ifndef SIM_ALLOCATION_H
#define SIM_ALLOCATION_H

#include "driver.h"

/* Bits, so that a function can name the kinds that it takes. */
enum kind {
    PAGEABLE = 0,
    PLAIN = 1 << 0,
    IMPORTED = 1 << 1, /* Another process's plain memory, opened by IPC. */
    POOL = 1 << 2,
    MAPPED = 1 << 3,   /* A VMM handle, mapped into a reservation. */
    MANAGED = 1 << 4,
    PINNED = 1 << 5,
    REGISTERED = 1 << 6,
    RESERVED = 1 << 7, /* Addresses for VMM. The only kind that may overlap another. */
    PAGE_LOCKED = PINNED | REGISTERED,
    DEVICE_ONLY = PLAIN | IMPORTED | POOL | MAPPED,
    ANY_MEMORY = DEVICE_ONLY | MANAGED | PAGE_LOCKED,
};

struct allocation {
    enum kind kind;
    char *address;
    char *backing; /* Where the driver reaches the bytes. */
    size_t size;
    int fd, device;
    unsigned long long id;
    struct context *context; /* NULL for pool and VMM memory. */
    void *owner;             /* The pool, or the VMM handle. */
    unsigned devices_with_access; /* One bit each; for VMM. */
    bool sync_memops;
    struct allocation *next;
};

/* CUmemLocation, and CUmemAccess_flags. */
struct location {
    int type, id;
};

enum { ACCESS_NONE = 0, ACCESS_READ_WRITE = 3 };

static inline int need_location(const struct location *location)
{
    enum { TYPE_DEVICE = 1 };
    return location->type == TYPE_DEVICE ? need_device(location->id) : INVALID_VALUE;
}

/* A copy of the allocation of those kinds that holds the pointer; all zeros if there is none. */
struct allocation find_allocation(const void *pointer, enum kind kinds);
bool overlaps_allocation(const char *start, size_t size, enum kind kinds);

int add_allocation(struct allocation allocation);

/* Stores the access rights and flags of a changed copy. */
void update_allocation(const struct allocation *changed);

/* Maps a descriptor as device memory that the host cannot touch, and takes ownership of it. */
int add_device_memory(char **address, struct allocation allocation);

/* A descriptor for that many bytes, or -1. */
int new_memory_file(size_t size);

/* Waits for all work, as the real driver may, and frees the allocation that starts there. */
int free_allocation(const void *address, enum kind kinds);
void free_allocations_of(const struct context *context);

#endif
