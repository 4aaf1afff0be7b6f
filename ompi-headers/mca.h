/* Components, frameworks and modules of Open MPI 4.0 to 6. */
#ifndef OCA_MCA_H
#define OCA_MCA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From register or open: leave without a message. */
#define OCA_ERR_NOT_AVAILABLE (-16)

/* sizeof the PML module in 4.x and in 5 and later; pml/ucx keeps its context right behind it. */
#define OCA_PML_MODULE_SIZE_4 184
#define OCA_PML_MODULE_SIZE_5 192

#define OCA_BTL_FLAG_SEND 0x1
#define OCA_BTL_FLAGS_RDMA 0x6
/* A BTL that can put to or get from device memory. */
#define OCA_BTL_FLAGS_DEVICE_RDMA 0x0c00
/* An MTL that gets contiguous pointers unclassified, expecting its library to cope. */
#define OCA_MTL_FLAG_UNCLASSIFIED 0x2

typedef int (*oca_lifecycle_fn)(void);

typedef struct oca_component {
    int mca_version[3];
    char project[16];
    int project_version[3];
    char framework[32];
    int framework_version[3];
    char name[64];
    int version[3];
    oca_lifecycle_fn open;
    oca_lifecycle_fn close;
    void *query;
    oca_lifecycle_fn register_params;
    int32_t flags;
    char reserved[28];
} oca_component;

/* What every framework's component begins with. */
typedef struct oca_component_base {
    oca_component id;
    uint32_t metadata;
    char metadata_reserved[32];
} oca_component_base;

typedef void (*oca_init_hook_fn)(int argc, char **argv, int requested, int *provided);

typedef struct oca_hook_component {
    oca_component_base base;
    void *before_init[8];
    oca_init_hook_fn init_bottom;
    oca_init_hook_fn init_error;
    void *finalize[2];
} oca_hook_component;

typedef void *(*oca_pml_init_fn)(int *priority, bool progress_threads, bool mpi_threads);

/* head */
typedef struct oca_pml_component {
    oca_component_base base;
    oca_pml_init_fn init;
} oca_pml_component;

typedef int (*oca_coll_init_fn)(bool progress_threads, bool mpi_threads);

/* head */
typedef struct oca_coll_component {
    oca_component_base base;
    oca_coll_init_fn init_query;
} oca_coll_component;

/* 5 and later. */
typedef struct oca_mtl_component {
    oca_component_base base;
    void *init;
    bool accelerator_support;
} oca_mtl_component;

/* head */
typedef struct oca_mtl_module {
    int limits[2];
    size_t request_size;
    uint32_t flags;
} oca_mtl_module;

/* head */
typedef struct oca_btl_module {
    const oca_component *component;
    size_t limits[6];
    uint32_t exclusivity;
    uint32_t latency;
    uint32_t bandwidth;
    uint32_t flags;
} oca_btl_module;

/* The payload of an item on the list of started BTLs. */
typedef struct oca_started_btl {
    const oca_component *component;
    const oca_btl_module *module;
} oca_started_btl;

typedef int (*oca_framework_open_fn)(int flags);

/* head; the list of components follows it. */
typedef struct oca_framework {
    const char *project;
    const char *name;
    const char *description;
    void *register_params;
    oca_framework_open_fn open;
    void *close;
    int flags;
    int references;
    void *static_components;
    char *selection;
    int verbose;
    int output;
} oca_framework;

/* Objects grow in debug builds, so list offsets come from these sizes at run time. */
typedef struct oca_class {
    const char *name;
    void *parent;
    void *constructor;
    void *destructor;
    int initialized;
    int depth;
    void *constructors;
    void *destructors;
    size_t size;
} oca_class;

typedef int (*oca_register_hook_fn)(const oca_hook_component *component);

#endif
