/* The read-only questions that we put to a UCX which Open MPI has loaded. */
#ifndef OCA_UCX_H
#define OCA_UCX_H

#include <stddef.h>
#include <stdint.h>

#define OCA_UCP_ATTR_MEMORY_TYPES 0x4
#define OCA_UCS_MEMORY_CUDA 0x2
#define OCA_UCP_LIB_ATTR_THREAD_LEVEL 0x1
#define OCA_UCS_THREAD_MODE_MULTI 2

/* Both structs grow from release to release; UCX writes only the members that `wanted` names. */
typedef struct oca_ucp_context_attr {
    uint64_t wanted;
    size_t request_size;
    int thread_mode;
    uint64_t memory_types;
    char room[256];
} oca_ucp_context_attr;

typedef struct oca_ucp_lib_attr {
    uint64_t wanted;
    int max_thread_level;
    char room[256];
} oca_ucp_lib_attr;

/* A status is a packed enum of one byte; zero is success. */
typedef int8_t (*oca_ucp_context_query_fn)(void *context, oca_ucp_context_attr *attributes);
typedef int8_t (*oca_ucp_lib_query_fn)(oca_ucp_lib_attr *attributes);
typedef int8_t (*oca_ucs_option_fn)(const char *name, char *value, size_t capacity);
typedef void (*oca_ucp_print_fn)(void *context, void *stream);
typedef void (*oca_ucp_version_fn)(unsigned *major, unsigned *minor, unsigned *release);

/* Open MPI's own test of a context: 0 no listed transport, 1 no listed device, 2 both. */
typedef int (*oca_ucx_support_level_fn)(void *context);

#endif
