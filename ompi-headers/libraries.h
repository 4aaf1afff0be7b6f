/* What we ask UCX, libfabric and UCC about their configuration. None of it changes them. */
#ifndef OCA_LIBRARIES_H
#define OCA_LIBRARIES_H

#include <stdint.h>

/* UCX. A status is a packed enum of one byte; zero is success. */
#define OCA_UCS_CONFIG_PRINT_VALUES 0x1
#define OCA_UCM_HOOK_RELOC 1
#define OCA_UCM_HOOK_BISTRO 2

typedef int8_t (*oca_ucp_config_read_fn)(const char *prefix, const char *file, void **config);
typedef void (*oca_ucp_config_print_fn)(const void *config, void *stream, const char *title,
                                        unsigned flags);
typedef void (*oca_ucp_config_release_fn)(void *config);

/* The start of ucm_global_opts, from UCX 1.11 on. */
typedef struct oca_ucm_options {
    int log_level;
    int events;
    int mmap_hook_mode;
    int malloc_hooks;
    int malloc_reloc;
    /* One bit for each hook mode. */
    unsigned cuda_hook_modes;
} oca_ucm_options;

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
