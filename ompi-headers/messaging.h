/* What the fallback uses of requests, datatypes, the PML and the collectives, in Open MPI 4.0 to 5.0.
 *
 * An object's header is longer in a debug build. So a struct marked "body" is what follows the
 * header, and one marked "tail" is how an object ends. */
#ifndef OCA_MESSAGING_H
#define OCA_MESSAGING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mca.h"

/* Constants of mpi.h. */

#define OCA_MPI_ANY_SOURCE (-1)
#define OCA_MPI_ANY_TAG (-1)
#define OCA_MPI_PROC_NULL (-2)
#define OCA_MPI_ROOT (-4)
#define OCA_MPI_UNDEFINED (-32766)
#define OCA_MPI_IN_PLACE 1
#define OCA_MPI_CART 1
#define OCA_MPI_GRAPH 2
#define OCA_MPI_DIST_GRAPH 3
#define OCA_MPI_ERR_REQUEST 7
#define OCA_MPI_ERR_TRUNCATE 15
#define OCA_MPI_ERR_OTHER 16
#define OCA_MPI_ERR_INTERN 17
#define OCA_MPI_ERR_IN_STATUS 18
#define OCA_MPI_ERR_NO_MEM 39

/* Objects. In a debug build, a magic number comes before this. */

#define OCA_OBJECT_MAGIC_HALF 0xdeafbeed

typedef struct oca_object {
    const oca_class *class_;
    int32_t references;
} oca_object;

/* body; the last two members exist only in a debug build. */
typedef struct oca_list_links {
    void *next;
    void *previous;
    int32_t is_free;
    int32_t lists;
    void *list;
} oca_list_links;

typedef void (*oca_class_initialize_fn)(oca_class *class_);

/* body */
typedef struct oca_group {
    int size;
    int rank;
} oca_group;

/* How many bytes before its end a communicator points to its table of collectives. */
#define OCA_COLL_TABLE_FROM_END_4_0 8
#define OCA_COLL_TABLE_FROM_END_4_1 16
#define OCA_COLL_TABLE_FROM_END_5 16
#define OCA_COLL_TABLE_FROM_END_5_FAULT_TOLERANT 40

/* Datatypes and convertors. */

#define OCA_DATATYPE_CONTIGUOUS 0x10

/* head of the body */
typedef struct oca_datatype {
    uint16_t flags;
    uint16_t id;
    uint32_t basic_types;
    size_t size;
    ptrdiff_t true_lower_bound;
    ptrdiff_t true_upper_bound;
    ptrdiff_t lower_bound;
    ptrdiff_t upper_bound;
} oca_datatype;

/* head of the body */
typedef struct oca_convertor {
    uint32_t remote_architecture;
    uint32_t flags;
    size_t local_size;
    size_t remote_size;
    void *datatype;
    void *description;
    size_t count;
    uint32_t stack_size;
    void *buffer;
} oca_convertor;

typedef struct oca_piece {
    void *address;
    size_t bytes;
} oca_piece;

typedef void *(*oca_convertor_create_fn)(int32_t architecture, int32_t mode);
typedef int32_t (*oca_convertor_prepare_fn)(void *convertor, const void *datatype, size_t count,
                                            const void *buffer);
/* Packs, unpacks, or lists the pieces. 1 means that it has reached the end. */
typedef int32_t (*oca_convertor_step_fn)(void *convertor, oca_piece *pieces, uint32_t *count,
                                         size_t *bytes);

/* Requests. */

#define OCA_REQUEST_PML 0
#define OCA_REQUEST_COLL 4
#define OCA_REQUEST_NOOP 6
#define OCA_REQUEST_INVALID 0
#define OCA_REQUEST_INACTIVE 1
#define OCA_REQUEST_ACTIVE 2
#define OCA_REQUEST_PENDING 0
#define OCA_REQUEST_COMPLETED 1

typedef struct oca_status {
    int source;
    int tag;
    int error;
    int cancelled;
    size_t bytes;
} oca_status;

typedef int (*oca_request_start_fn)(size_t count, void **requests);
typedef int (*oca_request_free_fn)(void **request);
typedef int (*oca_request_cancel_fn)(void *request, int is_complete);
typedef int (*oca_request_complete_fn)(void *request);

/* tail */
typedef struct oca_request {
    unsigned kind;
    oca_status status;
    uintptr_t complete;
    unsigned state;
    bool persistent;
    int fortran_handle;
    oca_request_start_fn start;
    oca_request_free_fn free;
    oca_request_cancel_fn cancel;
    oca_request_complete_fn on_complete;
    void *on_complete_data;
    void *communicator;
} oca_request;

typedef int (*oca_test_all_fn)(size_t count, void **requests, int *have_completed, void *statuses);
typedef int (*oca_wait_all_fn)(size_t count, void **requests, void *statuses);

typedef struct oca_request_functions {
    void *before_test_all[2];
    oca_test_all_fn test_all;
    void *before_wait_all[3];
    oca_wait_all_fn wait_all;
    void *wait_some;
} oca_request_functions;

typedef int (*oca_progress_fn)(void);
typedef int (*oca_progress_register_fn)(oca_progress_fn callback);
typedef int (*oca_array_set_fn)(void *array, int index, void *value);

/* The PML. */

#define OCA_SEND_SYNCHRONOUS 0
#define OCA_SEND_BUFFERED 2
#define OCA_SEND_READY 3

/* Where in the PML module its functions stand, counted in pointers. */
#define OCA_PML_ADD_COMM_AT 4
#define OCA_PML_TRANSFERS_AT_4 6
#define OCA_PML_TRANSFERS_AT_5 7

typedef int (*oca_pml_add_comm_fn)(void *communicator);
/* The last argument is a request, or for a blocking call a status. */
typedef int (*oca_pml_recv_fn)(void *buffer, size_t count, void *datatype, int source, int tag,
                               void *communicator, void *result);
typedef int (*oca_pml_mrecv_fn)(void *buffer, size_t count, void *datatype, void *message,
                                void *result);
typedef int (*oca_pml_isend_fn)(void *buffer, size_t count, void *datatype, int destination,
                                int tag, unsigned mode, void *communicator, void *request);
typedef int (*oca_pml_send_fn)(void *buffer, size_t count, void *datatype, int destination, int tag,
                               unsigned mode, void *communicator);

typedef struct oca_pml_transfers {
    oca_pml_recv_fn irecv_init;
    oca_pml_recv_fn irecv;
    oca_pml_recv_fn recv;
    oca_pml_isend_fn isend_init;
    oca_pml_isend_fn isend;
    oca_pml_send_fn send;
    void *probes[2];
    oca_request_start_fn start;
    void *matched_probes[2];
    oca_pml_mrecv_fn imrecv;
    oca_pml_mrecv_fn mrecv;
} oca_pml_transfers;

/* The collectives. A module and a communicator's table list them in this order. */

enum oca_collective {
    OCA_ALLGATHER, OCA_ALLGATHERV, OCA_ALLREDUCE, OCA_ALLTOALL, OCA_ALLTOALLV, OCA_ALLTOALLW,
    OCA_BARRIER, OCA_BCAST, OCA_EXSCAN, OCA_GATHER, OCA_GATHERV, OCA_REDUCE, OCA_REDUCE_SCATTER,
    OCA_REDUCE_SCATTER_BLOCK, OCA_SCAN, OCA_SCATTER, OCA_SCATTERV,
    /* The non-blocking forms follow, and then the persistent ones. */
    OCA_COLLECTIVES,
    OCA_NEIGHBOR_ALLGATHER = 3 * OCA_COLLECTIVES, OCA_NEIGHBOR_ALLGATHERV, OCA_NEIGHBOR_ALLTOALL,
    OCA_NEIGHBOR_ALLTOALLV, OCA_NEIGHBOR_ALLTOALLW,
    /* Likewise. */
    OCA_NEIGHBOR_COLLECTIVES = 5,
    /* In the table; a module has it further on. */
    OCA_REDUCE_LOCAL = OCA_NEIGHBOR_ALLGATHER + 3 * OCA_NEIGHBOR_COLLECTIVES,
};

/* Where in a module's functions disable stands. Reduce_local follows it. */
#define OCA_COLL_DISABLE_AT_4 67
#define OCA_COLL_DISABLE_AT_5 68

typedef int (*oca_coll_enable_fn)(void *module, void *communicator);
typedef void *(*oca_coll_query_fn)(void *communicator, int *priority);

typedef struct oca_whole_coll_component {
    oca_coll_component head;
    oca_coll_query_fn query;
} oca_whole_coll_component;

/* head of the body */
typedef struct oca_coll_module {
    oca_coll_enable_fn enable;
    void *functions[OCA_COLL_DISABLE_AT_5 + 2];
} oca_coll_module;

/* A communicator's table is an array of these. */
typedef struct oca_coll_entry {
    void *function;
    void *module;
} oca_coll_entry;

/* The accelerator table of 5.0. */

#define OCA_ACCELERATOR_UNIFIED_MEMORY 1

typedef int (*oca_accelerator_check_fn)(const void *address, int *device, uint64_t *flags);
typedef int (*oca_accelerator_copy_fn)(int to_device, int from_device, void *to, const void *from,
                                       size_t bytes, unsigned direction);
typedef int (*oca_accelerator_copy_async_fn)(int to_device, int from_device, void *to,
                                             const void *from, size_t bytes, void *stream,
                                             unsigned direction);

typedef struct oca_accelerator {
    oca_accelerator_check_fn check_address;
    void *streams_and_events[4];
    oca_accelerator_copy_async_fn copy_async;
    oca_accelerator_copy_fn copy;
    oca_accelerator_copy_fn move_;
    void *others[9];
} oca_accelerator;

/* A BTL module of 5.0, as far as its get. */

#define OCA_BTL_FLAG_GET 0x4

typedef int (*oca_btl_get_fn)(void *module, void *endpoint, void *to, uint64_t from, void *to_handle,
                              void *from_handle, size_t bytes, int flags, int order, void *callback,
                              void *context, void *data);

/* head */
typedef struct oca_btl_transfers_5 {
    oca_btl_module head;
    uint32_t atomic_flags;
    size_t limits[7];
    void *before_get[10];
    oca_btl_get_fn get;
} oca_btl_transfers_5;

/* Performance variables. */

#define OCA_PVAR_CLASS_COUNTER 6
#define OCA_PVAR_READONLY_AND_CONTINUOUS 0x180
#define OCA_VAR_TYPE_UNSIGNED_LONG_LONG 3

typedef int (*oca_pvar_register_fn)(const char *project, const char *framework,
                                    const char *component, const char *name, const char *help,
                                    int level, int class_, int type, void *enumerator, int bind,
                                    int flags, void *get, void *set, void *notify, void *storage);

#endif
