/* The part of layouts.c that compares ompi-headers/messaging.h. */

#include <ompi/communicator/communicator.h>
#include <ompi/datatype/ompi_datatype.h>
#include <ompi/request/grequest.h>
#include <opal/datatype/opal_convertor.h>
#include <opal/mca/base/mca_base_pvar.h>

#define BODY(...) MEMBER_AFTER(sizeof(opal_object_t), __VA_ARGS__)

SAME(OCA_MPI_ANY_SOURCE, MPI_ANY_SOURCE);
SAME(OCA_MPI_ANY_TAG, MPI_ANY_TAG);
SAME(OCA_MPI_PROC_NULL, MPI_PROC_NULL);
SAME(OCA_MPI_ROOT, MPI_ROOT);
SAME(OCA_MPI_UNDEFINED, MPI_UNDEFINED);
SAME(OCA_MPI_IN_PLACE, MPI_IN_PLACE);
SAME(OCA_MPI_CART, MPI_CART);
SAME(OCA_MPI_GRAPH, MPI_GRAPH);
SAME(OCA_MPI_DIST_GRAPH, MPI_DIST_GRAPH);
SAME(OCA_MPI_ERR_REQUEST, MPI_ERR_REQUEST);
SAME(OCA_MPI_ERR_TRUNCATE, MPI_ERR_TRUNCATE);
SAME(OCA_MPI_ERR_OTHER, MPI_ERR_OTHER);
SAME(OCA_MPI_ERR_INTERN, MPI_ERR_INTERN);
SAME(OCA_MPI_ERR_IN_STATUS, MPI_ERR_IN_STATUS);
SAME(OCA_MPI_ERR_NO_MEM, MPI_ERR_NO_MEM);

/* Objects. */

MEMBER_AFTER(OPAL_ENABLE_DEBUG ? 8 : 0, oca_object, class_, opal_object_t, obj_class);
MEMBER_AFTER(OPAL_ENABLE_DEBUG ? 8 : 0, oca_object, references, opal_object_t, obj_reference_count);
MEMBER(oca_class, constructors, opal_class_t, cls_construct_array);
MEMBER(oca_class, destructors, opal_class_t, cls_destruct_array);
SIGNATURE(oca_class_initialize_fn, opal_class_initialize);
BODY(oca_list_links, next, opal_list_item_t, opal_list_next);
BODY(oca_list_links, previous, opal_list_item_t, opal_list_prev);
#if OPAL_ENABLE_DEBUG
SAME(((uint64_t) OCA_OBJECT_MAGIC_HALF << 32) + OCA_OBJECT_MAGIC_HALF, OPAL_OBJ_MAGIC_ID);
BODY(oca_list_links, lists, opal_list_item_t, opal_list_item_refcount);
BODY(oca_list_links, list, opal_list_item_t, opal_list_item_belong_to);
#endif

BODY(oca_group, size, ompi_group_t, grp_proc_count);
BODY(oca_group, rank, ompi_group_t, grp_my_rank);
SAME(offsetof(ompi_communicator_t, c_remote_group),
     offsetof(ompi_communicator_t, c_local_group) + sizeof(void *));
#if OMPI_MAJOR_VERSION == 4
#define COLL_TABLE_FROM_END (OMPI_MINOR_VERSION == 0 ? OCA_COLL_TABLE_FROM_END_4_0 : OCA_COLL_TABLE_FROM_END_4_1)
#else
#define COLL_TABLE_FROM_END (OPAL_ENABLE_FT_MPI ? OCA_COLL_TABLE_FROM_END_5_FAULT_TOLERANT : OCA_COLL_TABLE_FROM_END_5)
#endif
SAME(sizeof(ompi_communicator_t) - offsetof(ompi_communicator_t, c_coll), COLL_TABLE_FROM_END);

/* Datatypes and convertors. */

SAME(OCA_DATATYPE_CONTIGUOUS, OPAL_DATATYPE_FLAG_CONTIGUOUS);
SAME(offsetof(ompi_datatype_t, super), 0);
BODY(oca_datatype, flags, opal_datatype_t, flags);
BODY(oca_datatype, size, opal_datatype_t, size);
BODY(oca_datatype, true_lower_bound, opal_datatype_t, true_lb);
BODY(oca_datatype, true_upper_bound, opal_datatype_t, true_ub);
BODY(oca_datatype, lower_bound, opal_datatype_t, lb);
BODY(oca_datatype, upper_bound, opal_datatype_t, ub);
BODY(oca_convertor, local_size, opal_convertor_t, local_size);
BODY(oca_convertor, datatype, opal_convertor_t, pDesc);
BODY(oca_convertor, count, opal_convertor_t, count);
BODY(oca_convertor, buffer, opal_convertor_t, pBaseBuf);
SIZE(oca_piece, struct iovec);
MEMBER(oca_piece, bytes, struct iovec, iov_len);
SIGNATURE(oca_convertor_create_fn, opal_convertor_create);
SIGNATURE(oca_convertor_prepare_fn, opal_convertor_prepare_for_send);
SIGNATURE(oca_convertor_step_fn, opal_convertor_raw);
SIGNATURE(oca_convertor_step_fn, opal_convertor_pack);
SIGNATURE(oca_convertor_step_fn, opal_convertor_unpack);

/* Requests. */

SAME(OCA_REQUEST_PML, OMPI_REQUEST_PML);
SAME(OCA_REQUEST_COLL, OMPI_REQUEST_COLL);
SAME(OCA_REQUEST_NOOP, OMPI_REQUEST_NOOP);
SAME(OCA_REQUEST_INVALID, OMPI_REQUEST_INVALID);
SAME(OCA_REQUEST_INACTIVE, OMPI_REQUEST_INACTIVE);
SAME(OCA_REQUEST_ACTIVE, OMPI_REQUEST_ACTIVE);
SAME(OCA_REQUEST_PENDING, REQUEST_PENDING);
SAME(OCA_REQUEST_COMPLETED, REQUEST_COMPLETED);

SIZE(oca_status, MPI_Status);
MEMBER(oca_status, source, MPI_Status, MPI_SOURCE);
MEMBER(oca_status, tag, MPI_Status, MPI_TAG);
MEMBER(oca_status, error, MPI_Status, MPI_ERROR);
MEMBER(oca_status, cancelled, MPI_Status, _cancelled);
MEMBER(oca_status, bytes, MPI_Status, _ucount);

#define REQUEST(ours, real) \
    MEMBER_AFTER(sizeof(opal_free_list_item_t), oca_request, ours, ompi_request_t, real)
SAME(sizeof(opal_free_list_item_t) + sizeof(oca_request), sizeof(ompi_request_t));
REQUEST(kind, req_type);
REQUEST(status, req_status);
REQUEST(complete, req_complete);
REQUEST(state, req_state);
REQUEST(persistent, req_persistent);
REQUEST(fortran_handle, req_f_to_c_index);
REQUEST(start, req_start);
REQUEST(free, req_free);
REQUEST(cancel, req_cancel);
REQUEST(on_complete, req_complete_cb);
REQUEST(on_complete_data, req_complete_cb_data);
REQUEST(communicator, req_mpi_object);
CALLBACK(oca_request_start_fn, ompi_request_t, req_start);
CALLBACK(oca_request_free_fn, ompi_request_t, req_free);
CALLBACK(oca_request_cancel_fn, ompi_request_t, req_cancel);
CALLBACK(oca_request_complete_fn, ompi_request_t, req_complete_cb);
SIGNATURE(oca_request_complete_fn, ompi_grequest_complete);
SIZE(oca_request_functions, ompi_request_fns_t);
MEMBER(oca_request_functions, test_all, ompi_request_fns_t, req_test_all);
MEMBER(oca_request_functions, wait_all, ompi_request_fns_t, req_wait_all);
CALLBACK(oca_test_all_fn, ompi_request_fns_t, req_test_all);
CALLBACK(oca_wait_all_fn, ompi_request_fns_t, req_wait_all);
SIGNATURE(oca_progress_fn, (opal_progress_callback_t) 0);
SIGNATURE(oca_progress_register_fn, opal_progress_register);
SIGNATURE(oca_array_set_fn, opal_pointer_array_set_item);

/* The PML. */

SAME(OCA_SEND_SYNCHRONOUS, MCA_PML_BASE_SEND_SYNCHRONOUS);
SAME(OCA_SEND_BUFFERED, MCA_PML_BASE_SEND_BUFFERED);
SAME(OCA_SEND_READY, MCA_PML_BASE_SEND_READY);
SAME(OCA_PML_ADD_COMM_AT * sizeof(void *), offsetof(mca_pml_base_module_t, pml_add_comm));
CALLBACK(oca_pml_add_comm_fn, mca_pml_base_module_t, pml_add_comm);

#define TRANSFERS_AT (OMPI_MAJOR_VERSION == 4 ? OCA_PML_TRANSFERS_AT_4 : OCA_PML_TRANSFERS_AT_5)
#define TRANSFER(name, type)                                                                  \
    MEMBER_AFTER(TRANSFERS_AT * sizeof(void *), oca_pml_transfers, name, mca_pml_base_module_t, \
                 pml_##name);                                                                 \
    CALLBACK(type, mca_pml_base_module_t, pml_##name)
TRANSFER(irecv_init, oca_pml_recv_fn);
TRANSFER(irecv, oca_pml_recv_fn);
TRANSFER(recv, oca_pml_recv_fn);
TRANSFER(isend_init, oca_pml_isend_fn);
TRANSFER(isend, oca_pml_isend_fn);
TRANSFER(send, oca_pml_send_fn);
TRANSFER(start, oca_request_start_fn);
TRANSFER(imrecv, oca_pml_mrecv_fn);
TRANSFER(mrecv, oca_pml_mrecv_fn);

/* The collectives: each value of enum oca_collective, in its three forms. */

#define IN_TABLE(index, name)                                                                     \
    MEMBER_AFTER((index) * sizeof(oca_coll_entry), oca_coll_entry, function,                      \
                 mca_coll_base_comm_coll_t, coll_##name);                                         \
    MEMBER_AFTER((index) * sizeof(oca_coll_entry), oca_coll_entry, module,                        \
                 mca_coll_base_comm_coll_t, coll_##name##_module)
#define IN_MODULE(index, name) BODY(oca_coll_module, functions[index], mca_coll_base_module_t, coll_##name)
#define FORM(index, name) IN_TABLE(index, name); IN_MODULE(index, name)
#define FORMS(index, step, name) \
    FORM(index, name); FORM(index + step, i##name); FORM(index + 2 * step, name##_init)

FORMS(OCA_ALLGATHER, OCA_COLLECTIVES, allgather);
FORMS(OCA_ALLGATHERV, OCA_COLLECTIVES, allgatherv);
FORMS(OCA_ALLREDUCE, OCA_COLLECTIVES, allreduce);
FORMS(OCA_ALLTOALL, OCA_COLLECTIVES, alltoall);
FORMS(OCA_ALLTOALLV, OCA_COLLECTIVES, alltoallv);
FORMS(OCA_ALLTOALLW, OCA_COLLECTIVES, alltoallw);
FORMS(OCA_BARRIER, OCA_COLLECTIVES, barrier);
FORMS(OCA_BCAST, OCA_COLLECTIVES, bcast);
FORMS(OCA_EXSCAN, OCA_COLLECTIVES, exscan);
FORMS(OCA_GATHER, OCA_COLLECTIVES, gather);
FORMS(OCA_GATHERV, OCA_COLLECTIVES, gatherv);
FORMS(OCA_REDUCE, OCA_COLLECTIVES, reduce);
FORMS(OCA_REDUCE_SCATTER, OCA_COLLECTIVES, reduce_scatter);
FORMS(OCA_REDUCE_SCATTER_BLOCK, OCA_COLLECTIVES, reduce_scatter_block);
FORMS(OCA_SCAN, OCA_COLLECTIVES, scan);
FORMS(OCA_SCATTER, OCA_COLLECTIVES, scatter);
FORMS(OCA_SCATTERV, OCA_COLLECTIVES, scatterv);
FORMS(OCA_NEIGHBOR_ALLGATHER, OCA_NEIGHBOR_COLLECTIVES, neighbor_allgather);
FORMS(OCA_NEIGHBOR_ALLGATHERV, OCA_NEIGHBOR_COLLECTIVES, neighbor_allgatherv);
FORMS(OCA_NEIGHBOR_ALLTOALL, OCA_NEIGHBOR_COLLECTIVES, neighbor_alltoall);
FORMS(OCA_NEIGHBOR_ALLTOALLV, OCA_NEIGHBOR_COLLECTIVES, neighbor_alltoallv);
FORMS(OCA_NEIGHBOR_ALLTOALLW, OCA_NEIGHBOR_COLLECTIVES, neighbor_alltoallw);

#define DISABLE_AT (OMPI_MAJOR_VERSION == 4 ? OCA_COLL_DISABLE_AT_4 : OCA_COLL_DISABLE_AT_5)
IN_TABLE(OCA_REDUCE_LOCAL, reduce_local);
IN_MODULE(DISABLE_AT, module_disable);
IN_MODULE(DISABLE_AT + 1, reduce_local);
BODY(oca_coll_module, enable, mca_coll_base_module_t, coll_module_enable);
CALLBACK(oca_coll_enable_fn, mca_coll_base_module_t, coll_module_enable);
CALLBACK(oca_coll_enable_fn, mca_coll_base_module_t, coll_module_disable);
SIZE(oca_whole_coll_component, mca_coll_base_component_t);
MEMBER(oca_whole_coll_component, query, mca_coll_base_component_t, collm_comm_query);
CALLBACK(oca_coll_query_fn, mca_coll_base_component_t, collm_comm_query);

/* The accelerator table, and the get of a BTL. */

#if OMPI_MAJOR_VERSION == 5
#include <opal/mca/accelerator/accelerator.h>

#define ACCELERATOR(ours, type, real)                                    \
    MEMBER(oca_accelerator, ours, opal_accelerator_base_module_t, real); \
    CALLBACK(type, opal_accelerator_base_module_t, real)
SIZE(oca_accelerator, opal_accelerator_base_module_t);
SAME(OCA_ACCELERATOR_UNIFIED_MEMORY, MCA_ACCELERATOR_FLAGS_UNIFIED_MEMORY);
ACCELERATOR(check_address, oca_accelerator_check_fn, check_addr);
ACCELERATOR(copy_async, oca_accelerator_copy_async_fn, mem_copy_async);
ACCELERATOR(copy, oca_accelerator_copy_fn, mem_copy);
ACCELERATOR(move_, oca_accelerator_copy_fn, mem_move);

SAME(OCA_BTL_FLAG_GET, MCA_BTL_FLAGS_GET);
STARTS(oca_btl_transfers_5, before_get, mca_btl_base_module_t, btl_add_procs);
MEMBER(oca_btl_transfers_5, before_get[2], mca_btl_base_module_t, btl_register);
MEMBER(oca_btl_transfers_5, get, mca_btl_base_module_t, btl_get);
CALLBACK(oca_btl_get_fn, mca_btl_base_module_t, btl_get);
#endif

/* Performance variables. */

SAME(OCA_PVAR_CLASS_COUNTER, MCA_BASE_PVAR_CLASS_COUNTER);
SAME(OCA_PVAR_READONLY_AND_CONTINUOUS, MCA_BASE_PVAR_FLAG_READONLY | MCA_BASE_PVAR_FLAG_CONTINUOUS);
SAME(OCA_VAR_TYPE_UNSIGNED_LONG_LONG, MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG);
SIGNATURE(oca_pvar_register_fn, mca_base_pvar_register);
