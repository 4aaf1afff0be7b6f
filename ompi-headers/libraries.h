/* What we ask UCX, libfabric and UCC about their configuration. None of it changes them. */
#ifndef OCA_LIBRARIES_H
#define OCA_LIBRARIES_H

#include <stddef.h>
#include <stdint.h>

/* UCX. A status is a packed enum of one byte; zero is success. */
#define OCA_UCS_CONFIG_PRINT_VALUES 0x1

typedef int8_t (*oca_ucp_config_read_fn)(const char *prefix, const char *file, void **config);
typedef void (*oca_ucp_config_print_fn)(const void *config, void *stream, const char *title,
                                        unsigned flags);
typedef void (*oca_ucp_config_release_fn)(void *config);

/* An entry of ucs_config_global_list, which describes one struct of settings. */
typedef struct oca_ucs_link {
    struct oca_ucs_link *previous;
    struct oca_ucs_link *next;
} oca_ucs_link;

typedef struct oca_ucs_config_table {
    const char *name;
    const char *prefix;
    void *fields;
    size_t size;
    oca_ucs_link link;
} oca_ucs_config_table;

typedef int8_t (*oca_ucs_config_get_fn)(void *settings, void *fields, const char *name, char *value,
                                        size_t capacity);

/* libfabric. */
typedef struct oca_fi_variable {
    const char *name;
    int type;
    const char *help;
    const char *value;
} oca_fi_variable;

typedef int (*oca_fi_getparams_fn)(oca_fi_variable **variables, int *count);
typedef void (*oca_fi_freeparams_fn)(oca_fi_variable *variables);
/* The major version is in the upper half, the minor one in the lower. */
typedef uint32_t (*oca_fi_version_fn)(void);

/* UCC. Zero means that the memory component for that type is running. */
#define OCA_UCC_MEMORY_HOST 0
#define OCA_UCC_MEMORY_CUDA 1

typedef int (*oca_ucc_mc_available_fn)(unsigned memory_type);

#endif
