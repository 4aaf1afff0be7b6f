/* What Open MPI knows about this process and its job. */
#ifndef OCA_RUNTIME_H
#define OCA_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

#include "pmix.h"

/* The longest string that any front of the library may write as its version. */
#define OCA_MAX_LIBRARY_VERSION 8192
/* The longest info value; a longer one aborts the job. */
#define OCA_MAX_INFO_VALUE 255

/* Also the payload of the list item that describes a process. */
typedef struct oca_process_name {
    uint32_t job;
    uint32_t rank;
} oca_process_name;

/* head */
typedef struct oca_process_info_4 {
    const char *node;
    const char *session_dirs[2];
    int32_t local_peers;
    int32_t local_rank;
} oca_process_info_4;

/* head; 5 and later. */
typedef struct oca_process_info_5 {
    oca_process_name name;
    oca_pmix_proc proc;
    bool native_launch;
    const char *node;
    const char *session_dirs[3];
    uint32_t local_peers;
    uint16_t local_rank;
} oca_process_info_5;

typedef int (*oca_library_version_fn)(char *text, int *length);
typedef const void *(*oca_local_proc_fn)(void);
typedef int (*oca_world_size_fn)(void);
typedef int (*oca_info_set_fn)(void *info, const char *key, const char *value);
typedef int (*oca_abort_fn)(void *communicator, int status);

/* 4.x reaches PMIx through a table of functions, with values of its own that are list items. */

typedef int (*oca_opal_put_fn)(int scope, void *value);
typedef int (*oca_opal_get_fn)(const oca_process_name *process, const char *key, void *options,
                               void **value);

/* head */
typedef struct oca_opal_pmix {
    void *before_put[8];
    oca_opal_put_fn put;
    oca_opal_get_fn get;
} oca_opal_pmix;

#define OCA_OPAL_BOOL 2
#define OCA_OPAL_STRING 3
#define OCA_OPAL_INT 6

/* head of the payload; `data` is the first word of a union. */
typedef struct oca_opal_value {
    const char *key;
    uint8_t kind;
    uintptr_t data;
} oca_opal_value;

#endif
