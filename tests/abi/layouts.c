/* Compiles only where ompi-headers agrees with the real headers on the include path: those of
 * Open MPI (configured --with-devel-headers) and PMIx, and beside Open MPI 5 those of UCX. */
#include <stddef.h>

#include "all.h"

#define HOLDS(condition) _Static_assert(condition, #condition)
#define SAME(ours, real) _Static_assert((long) (ours) == (long) (real), #ours " is " #real)
#define SIZE(ours, real) SAME(sizeof(ours), sizeof(real))
#define WIDTH(type, member) sizeof(((type *) 0)->member)

/* Our member starts where the real one does, counting from byte `base` of the real struct. */
#define STARTS_AFTER(base, ours, member, real, real_member) \
    SAME((base) + offsetof(ours, member), offsetof(real, real_member))
#define STARTS(...) STARTS_AFTER(0, __VA_ARGS__)

/* It is as wide, too. */
#define MEMBER_AFTER(base, ours, member, real, real_member) \
    STARTS_AFTER(base, ours, member, real, real_member);    \
    SAME(WIDTH(ours, member), WIDTH(real, real_member))
#define MEMBER(...) MEMBER_AFTER(0, __VA_ARGS__)
#define PAYLOAD(...) MEMBER_AFTER(sizeof(opal_list_item_t), __VA_ARGS__)

/* This warning compares as a calling convention does: the number of arguments, and the width of
 * each and of the result. Any pointer matches any other. */
#pragma GCC diagnostic error "-Wcast-function-type"
#define SIGNATURE(ours, real) SAME(sizeof((ours) (real)), sizeof(void *))
#define CALLBACK(ours, real, real_member) SIGNATURE(ours, ((real *) 0)->real_member)

#include <ompi_config.h>

#include <mpi.h>
#include <pmix.h>

#include <ompi/mca/coll/coll.h>
#include <ompi/mca/hook/base/base.h>
#include <ompi/mca/mtl/mtl.h>
#include <ompi/mca/pml/pml.h>
#include <ompi/proc/proc.h>
#include <ompi/runtime/mpiruntime.h>
#include <opal/mca/base/base.h>
#include <opal/mca/base/mca_base_component_repository.h>
#include <opal/mca/btl/base/base.h>
#include <opal/runtime/opal_params.h>
#include <opal/util/info.h>
#include <opal/util/proc.h>

/* Objects and lists. */

MEMBER(oca_class, name, opal_class_t, cls_name);
MEMBER(oca_class, size, opal_class_t, cls_sizeof);
SIZE(oca_class, opal_class_t);
SAME(sizeof(opal_object_t), OPAL_ENABLE_DEBUG ? 40 : 16);
SAME(sizeof(opal_list_item_t), OPAL_ENABLE_DEBUG ? 72 : 40);
SAME(sizeof(opal_list_t), OPAL_ENABLE_DEBUG ? 120 : 64);
SAME(offsetof(opal_list_item_t, opal_list_next), sizeof(opal_object_t));
SAME(offsetof(opal_list_item_t, opal_list_prev), sizeof(opal_object_t) + sizeof(void *));
SAME(offsetof(opal_list_t, opal_list_sentinel), sizeof(opal_object_t));
SAME(offsetof(opal_list_t, opal_list_length), sizeof(opal_object_t) + sizeof(opal_list_item_t));
SAME(offsetof(mca_base_component_list_item_t, cli_component), sizeof(opal_list_item_t));

/* Components and frameworks. */

SAME(OCA_ERR_NOT_AVAILABLE, OPAL_ERR_NOT_AVAILABLE);

SIZE(oca_component, mca_base_component_t);
STARTS(oca_component, mca_version, mca_base_component_t, mca_major_version);
MEMBER(oca_component, project, mca_base_component_t, mca_project_name);
STARTS(oca_component, project_version, mca_base_component_t, mca_project_major_version);
MEMBER(oca_component, framework, mca_base_component_t, mca_type_name);
STARTS(oca_component, framework_version, mca_base_component_t, mca_type_major_version);
MEMBER(oca_component, name, mca_base_component_t, mca_component_name);
STARTS(oca_component, version, mca_base_component_t, mca_component_major_version);
MEMBER(oca_component, open, mca_base_component_t, mca_open_component);
MEMBER(oca_component, close, mca_base_component_t, mca_close_component);
MEMBER(oca_component, query, mca_base_component_t, mca_query_component);
MEMBER(oca_component, register_params, mca_base_component_t, mca_register_component_params);
MEMBER(oca_component, flags, mca_base_component_t, mca_component_flags);
CALLBACK(oca_lifecycle_fn, mca_base_component_t, mca_open_component);
CALLBACK(oca_lifecycle_fn, mca_base_component_t, mca_close_component);
CALLBACK(oca_lifecycle_fn, mca_base_component_t, mca_register_component_params);
MEMBER(oca_component_base, metadata, ompi_hook_base_component_t, hookm_data.param_field);

SIZE(oca_hook_component, ompi_hook_base_component_t);
MEMBER(oca_hook_component, init_bottom, ompi_hook_base_component_t, hookm_mpi_init_bottom);
MEMBER(oca_hook_component, init_error, ompi_hook_base_component_t, hookm_mpi_init_error);
STARTS(oca_hook_component, finalize, ompi_hook_base_component_t, hookm_mpi_finalize_top);
CALLBACK(oca_init_hook_fn, ompi_hook_base_component_t, hookm_mpi_init_bottom);
CALLBACK(oca_init_hook_fn, ompi_hook_base_component_t, hookm_mpi_init_error);
SIGNATURE(oca_register_hook_fn, ompi_hook_base_register_callbacks);

PAYLOAD(oca_repository_item, framework, mca_base_component_repository_item_t, ri_type);
PAYLOAD(oca_repository_item, name, mca_base_component_repository_item_t, ri_name);
PAYLOAD(oca_repository_item, path, mca_base_component_repository_item_t, ri_path);
SAME(sizeof(opal_list_item_t) + sizeof(oca_repository_item), sizeof(mca_base_component_repository_item_t));
SIGNATURE(oca_repository_add_fn, mca_base_component_repository_add);
SIGNATURE(oca_repository_list_fn, mca_base_component_repository_get_components);

MEMBER(oca_pml_component, init, mca_pml_base_component_t, pmlm_init);
CALLBACK(oca_pml_init_fn, mca_pml_base_component_t, pmlm_init);
MEMBER(oca_coll_component, init_query, mca_coll_base_component_t, collm_init_query);
CALLBACK(oca_coll_init_fn, mca_coll_base_component_t, collm_init_query);
MEMBER(oca_mtl_module, flags, mca_mtl_base_module_t, mtl_flags);

MEMBER(oca_btl_module, component, mca_btl_base_module_t, btl_component);
MEMBER(oca_btl_module, exclusivity, mca_btl_base_module_t, btl_exclusivity);
MEMBER(oca_btl_module, latency, mca_btl_base_module_t, btl_latency);
MEMBER(oca_btl_module, bandwidth, mca_btl_base_module_t, btl_bandwidth);
MEMBER(oca_btl_module, flags, mca_btl_base_module_t, btl_flags);
PAYLOAD(oca_started_btl, component, mca_btl_base_selected_module_t, btl_component);
PAYLOAD(oca_started_btl, module, mca_btl_base_selected_module_t, btl_module);

MEMBER(oca_framework, project, mca_base_framework_t, framework_project);
MEMBER(oca_framework, name, mca_base_framework_t, framework_name);
MEMBER(oca_framework, open, mca_base_framework_t, framework_open);
MEMBER(oca_framework, close, mca_base_framework_t, framework_close);
MEMBER(oca_framework, flags, mca_base_framework_t, framework_flags);
MEMBER(oca_framework, references, mca_base_framework_t, framework_refcnt);
MEMBER(oca_framework, selection, mca_base_framework_t, framework_selection);
SAME(sizeof(oca_framework), offsetof(mca_base_framework_t, framework_components));
CALLBACK(oca_framework_open_fn, mca_base_framework_t, framework_open);

/* Variables. */

SAME(OCA_VAR_TYPE_INT, MCA_BASE_VAR_TYPE_INT);
SAME(OCA_VAR_TYPE_STRING, MCA_BASE_VAR_TYPE_STRING);
SAME(OCA_VAR_FLAG_DEFAULT_ONLY, MCA_BASE_VAR_FLAG_DEFAULT_ONLY);
SAME(OCA_VAR_FLAG_SETTABLE, MCA_BASE_VAR_FLAG_SETTABLE);
SAME(OCA_VAR_SCOPE_READONLY, MCA_BASE_VAR_SCOPE_READONLY);
SAME(OCA_VAR_SCOPE_ALL_EQ, MCA_BASE_VAR_SCOPE_ALL_EQ);
SAME(OCA_VAR_LEVEL_1, OPAL_INFO_LVL_1);
SAME(OCA_VAR_LEVEL_2, OPAL_INFO_LVL_2);
SAME(OCA_VAR_SOURCE_DEFAULT, MCA_BASE_VAR_SOURCE_DEFAULT);
SAME(OCA_VAR_SOURCE_FILE, MCA_BASE_VAR_SOURCE_FILE);
SAME(OCA_VAR_SOURCE_SET, MCA_BASE_VAR_SOURCE_SET);
SAME(OCA_VAR_SOURCE_OVERRIDE, MCA_BASE_VAR_SOURCE_OVERRIDE);
SAME(OCA_VAR_DUMP_SIMPLE, MCA_BASE_VAR_DUMP_SIMPLE);
SIZE(int, mca_base_var_source_t);
SIGNATURE(oca_var_register_fn, mca_base_var_register);
SIGNATURE(oca_var_deregister_fn, mca_base_var_deregister);
SIGNATURE(oca_var_find_fn, mca_base_var_find_by_name);
SIGNATURE(oca_var_get_fn, mca_base_var_get_value);
SIGNATURE(oca_var_dump_fn, mca_base_var_dump);

/* The process and its job. */

HOLDS(OCA_MAX_LIBRARY_VERSION >= MPI_MAX_LIBRARY_VERSION_STRING);
SAME(OCA_MAX_INFO_VALUE, MPI_MAX_INFO_VAL - 1);
SIZE(oca_process_name, opal_process_name_t);
PAYLOAD(oca_process_name, job, opal_proc_t, proc_name.jobid);
PAYLOAD(oca_process_name, rank, opal_proc_t, proc_name.vpid);
SIZE(uint8_t, opal_built_with_cuda_support);
SIZE(uint8_t, opal_cuda_support);
SIZE(uint8_t, opal_warn_on_missing_libcuda);
SIZE(uint8_t, ompi_mpi_thread_multiple);
SIZE(int32_t, ompi_mpi_state);
SAME(0, OMPI_MPI_STATE_NOT_INITIALIZED);
SIGNATURE(oca_library_version_fn, PMPI_Get_library_version);
SIGNATURE(oca_local_proc_fn, opal_proc_local_get);
SIGNATURE(oca_world_size_fn, ompi_proc_world_size);
SIGNATURE(oca_info_set_fn, opal_info_set);
SIGNATURE(oca_abort_fn, ompi_mpi_abort);

/* PMIx. */

SAME(OCA_PMIX_BOOL, PMIX_BOOL);
SAME(OCA_PMIX_STRING, PMIX_STRING);
SAME(OCA_PMIX_INT, PMIX_INT);
SAME(OCA_PMIX_GLOBAL, PMIX_GLOBAL);
SIZE(oca_pmix_proc, pmix_proc_t);
MEMBER(oca_pmix_proc, job, pmix_proc_t, nspace);
MEMBER(oca_pmix_proc, rank, pmix_proc_t, rank);
SIZE(oca_pmix_value, pmix_value_t);
MEMBER(oca_pmix_value, kind, pmix_value_t, type);
MEMBER(oca_pmix_value, data, pmix_value_t, data);
SIZE(oca_pmix_info, pmix_info_t);
MEMBER(oca_pmix_info, key, pmix_info_t, key);
MEMBER(oca_pmix_info, flags, pmix_info_t, flags);
MEMBER(oca_pmix_info, value, pmix_info_t, value);
SIGNATURE(oca_pmix_put_fn, PMIx_Put);
SIGNATURE(oca_pmix_get_fn, PMIx_Get);

SAME(OCA_BTL_FLAG_SEND, MCA_BTL_FLAGS_SEND);
SAME(OCA_BTL_FLAGS_RDMA, MCA_BTL_FLAGS_RDMA);

#if OMPI_MAJOR_VERSION == 4

#include <opal/mca/pmix/pmix.h>

SAME(OCA_PML_MODULE_SIZE_4, sizeof(mca_pml_base_module_t));
SAME(OCA_BTL_FLAGS_DEVICE_RDMA, MCA_BTL_FLAGS_CUDA_RDMA);

MEMBER(oca_process_info_4, node, opal_process_info_t, nodename);
MEMBER(oca_process_info_4, local_peers, opal_process_info_t, num_local_peers);
MEMBER(oca_process_info_4, local_rank, opal_process_info_t, my_local_rank);

SAME(OCA_PMIX_GLOBAL, OPAL_PMIX_GLOBAL);
SAME(OCA_OPAL_BOOL, OPAL_BOOL);
SAME(OCA_OPAL_STRING, OPAL_STRING);
SAME(OCA_OPAL_INT, OPAL_INT);
MEMBER(oca_opal_pmix, put, opal_pmix_base_module_t, put);
MEMBER(oca_opal_pmix, get, opal_pmix_base_module_t, get);
CALLBACK(oca_opal_put_fn, opal_pmix_base_module_t, put);
CALLBACK(oca_opal_get_fn, opal_pmix_base_module_t, get);
PAYLOAD(oca_opal_value, key, opal_value_t, key);
PAYLOAD(oca_opal_value, kind, opal_value_t, type);
PAYLOAD(oca_opal_value, data, opal_value_t, data.string);

#else

SAME(OCA_PML_MODULE_SIZE_5, sizeof(mca_pml_base_module_t));
SAME(OCA_BTL_FLAGS_DEVICE_RDMA, MCA_BTL_FLAGS_ACCELERATOR_RDMA);
SAME(OCA_MTL_FLAG_UNCLASSIFIED, MCA_MTL_BASE_FLAG_ACCELERATOR_INIT_DISABLE);
MEMBER(oca_mtl_component, accelerator_support, mca_mtl_base_component_t, accelerator_support);
SIZE(char *, mca_base_component_show_load_errors);
SIGNATURE(oca_lifecycle_fn, mca_base_show_load_errors_init);
SIGNATURE(oca_lifecycle_fn, mca_base_show_load_errors_finalize);

MEMBER(oca_process_info_5, name, opal_process_info_t, my_name);
MEMBER(oca_process_info_5, proc, opal_process_info_t, myprocid);
MEMBER(oca_process_info_5, node, opal_process_info_t, nodename);
MEMBER(oca_process_info_5, local_peers, opal_process_info_t, num_local_peers);
MEMBER(oca_process_info_5, local_rank, opal_process_info_t, my_local_rank);

/* UCX. */

#include <opal/mca/common/ucx/common_ucx.h>
#include <ucp/api/ucp.h>
#include <ucs/config/global_opts.h>

SAME(OCA_UCP_ATTR_MEMORY_TYPES, UCP_ATTR_FIELD_MEMORY_TYPES);
SAME(OCA_UCS_MEMORY_CUDA, 1 << UCS_MEMORY_TYPE_CUDA);
SAME(OCA_UCP_LIB_ATTR_THREAD_LEVEL, UCP_LIB_ATTR_FIELD_MAX_THREAD_LEVEL);
SAME(OCA_UCS_THREAD_MODE_MULTI, UCS_THREAD_MODE_MULTI);

MEMBER(oca_ucp_context_attr, wanted, ucp_context_attr_t, field_mask);
MEMBER(oca_ucp_context_attr, request_size, ucp_context_attr_t, request_size);
MEMBER(oca_ucp_context_attr, thread_mode, ucp_context_attr_t, thread_mode);
MEMBER(oca_ucp_context_attr, memory_types, ucp_context_attr_t, memory_types);
HOLDS(sizeof(oca_ucp_context_attr) >= sizeof(ucp_context_attr_t));
MEMBER(oca_ucp_lib_attr, wanted, ucp_lib_attr_t, field_mask);
MEMBER(oca_ucp_lib_attr, max_thread_level, ucp_lib_attr_t, max_thread_level);
HOLDS(sizeof(oca_ucp_lib_attr) >= sizeof(ucp_lib_attr_t));

SIGNATURE(oca_ucp_context_query_fn, ucp_context_query);
SIGNATURE(oca_ucp_lib_query_fn, ucp_lib_query);
SIGNATURE(oca_ucs_option_fn, ucs_global_opts_get_value);
SIGNATURE(oca_ucp_print_fn, ucp_context_print_info);
SIGNATURE(oca_ucp_version_fn, ucp_get_version);
SIGNATURE(oca_ucx_support_level_fn, opal_common_ucx_support_level);

#endif

#if OMPI_MAJOR_VERSION < 6
#include "messaging.c"
#endif
