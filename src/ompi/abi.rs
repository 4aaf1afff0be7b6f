// Generated from ompi-headers by `UPDATE=1 cargo test --test abi`.

pub const OCA_ERR_NOT_AVAILABLE: i32 = -16;
pub const OCA_PML_MODULE_SIZE_4: u32 = 184;
pub const OCA_PML_MODULE_SIZE_5: u32 = 192;
pub const OCA_BTL_FLAG_SEND: u32 = 1;
pub const OCA_BTL_FLAGS_RDMA: u32 = 6;
pub const OCA_BTL_FLAGS_DEVICE_RDMA: u32 = 3072;
pub const OCA_MTL_FLAG_UNCLASSIFIED: u32 = 2;
pub const OCA_VAR_TYPE_INT: u32 = 0;
pub const OCA_VAR_TYPE_STRING: u32 = 5;
pub const OCA_VAR_FLAG_DEFAULT_ONLY: u32 = 2;
pub const OCA_VAR_FLAG_SETTABLE: u32 = 4;
pub const OCA_VAR_SCOPE_READONLY: u32 = 1;
pub const OCA_VAR_SCOPE_ALL_EQ: u32 = 6;
pub const OCA_VAR_LEVEL_1: u32 = 0;
pub const OCA_VAR_LEVEL_2: u32 = 1;
pub const OCA_VAR_SOURCE_DEFAULT: u32 = 0;
pub const OCA_VAR_SOURCE_FILE: u32 = 3;
pub const OCA_VAR_SOURCE_SET: u32 = 4;
pub const OCA_VAR_SOURCE_OVERRIDE: u32 = 5;
pub const OCA_VAR_DUMP_SIMPLE: u32 = 2;
pub const OCA_MPI_ANY_SOURCE: i32 = -1;
pub const OCA_MPI_ANY_TAG: i32 = -1;
pub const OCA_MPI_PROC_NULL: i32 = -2;
pub const OCA_MPI_ROOT: i32 = -4;
pub const OCA_MPI_UNDEFINED: i32 = -32766;
pub const OCA_MPI_IN_PLACE: u32 = 1;
pub const OCA_MPI_CART: u32 = 1;
pub const OCA_MPI_GRAPH: u32 = 2;
pub const OCA_MPI_DIST_GRAPH: u32 = 3;
pub const OCA_MPI_ERR_REQUEST: u32 = 7;
pub const OCA_MPI_ERR_TRUNCATE: u32 = 15;
pub const OCA_MPI_ERR_OTHER: u32 = 16;
pub const OCA_MPI_ERR_INTERN: u32 = 17;
pub const OCA_MPI_ERR_IN_STATUS: u32 = 18;
pub const OCA_MPI_ERR_NO_MEM: u32 = 39;
pub const OCA_OBJECT_MAGIC_HALF: u32 = 3736059629;
pub const OCA_COLL_TABLE_FROM_END_4_0: u32 = 8;
pub const OCA_COLL_TABLE_FROM_END_4_1: u32 = 16;
pub const OCA_COLL_TABLE_FROM_END_5: u32 = 16;
pub const OCA_COLL_TABLE_FROM_END_5_FAULT_TOLERANT: u32 = 40;
pub const OCA_DATATYPE_CONTIGUOUS: u32 = 16;
pub const OCA_REQUEST_PML: u32 = 0;
pub const OCA_REQUEST_COLL: u32 = 4;
pub const OCA_REQUEST_NOOP: u32 = 6;
pub const OCA_REQUEST_INVALID: u32 = 0;
pub const OCA_REQUEST_INACTIVE: u32 = 1;
pub const OCA_REQUEST_ACTIVE: u32 = 2;
pub const OCA_REQUEST_PENDING: u32 = 0;
pub const OCA_REQUEST_COMPLETED: u32 = 1;
pub const OCA_SEND_SYNCHRONOUS: u32 = 0;
pub const OCA_SEND_BUFFERED: u32 = 2;
pub const OCA_SEND_READY: u32 = 3;
pub const OCA_PML_ADD_COMM_AT: u32 = 4;
pub const OCA_PML_TRANSFERS_AT_4: u32 = 6;
pub const OCA_PML_TRANSFERS_AT_5: u32 = 7;
pub const OCA_COLL_DISABLE_AT_4: u32 = 67;
pub const OCA_COLL_DISABLE_AT_5: u32 = 68;
pub const OCA_ACCELERATOR_UNIFIED_MEMORY: u32 = 1;
pub const OCA_BTL_FLAG_GET: u32 = 4;
pub const OCA_PVAR_CLASS_COUNTER: u32 = 6;
pub const OCA_PVAR_READONLY_AND_CONTINUOUS: u32 = 384;
pub const OCA_VAR_TYPE_UNSIGNED_LONG_LONG: u32 = 3;
pub const OCA_PMIX_BOOL: u32 = 1;
pub const OCA_PMIX_STRING: u32 = 3;
pub const OCA_PMIX_INT: u32 = 6;
pub const OCA_PMIX_GLOBAL: u32 = 3;
pub const OCA_MAX_LIBRARY_VERSION: u32 = 8192;
pub const OCA_MAX_INFO_VALUE: u32 = 255;
pub const OCA_OPAL_BOOL: u32 = 2;
pub const OCA_OPAL_STRING: u32 = 3;
pub const OCA_OPAL_INT: u32 = 6;
pub const OCA_UCP_ATTR_MEMORY_TYPES: u32 = 4;
pub const OCA_UCS_MEMORY_CUDA: u32 = 2;
pub const OCA_UCP_LIB_ATTR_THREAD_LEVEL: u32 = 1;
pub const OCA_UCS_THREAD_MODE_MULTI: u32 = 2;
pub type oca_lifecycle_fn = ::std::option::Option<unsafe extern "C" fn() -> std::ffi::c_int>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_component {
    pub mca_version: [std::ffi::c_int; 3usize],
    pub project: [std::ffi::c_char; 16usize],
    pub project_version: [std::ffi::c_int; 3usize],
    pub framework: [std::ffi::c_char; 32usize],
    pub framework_version: [std::ffi::c_int; 3usize],
    pub name: [std::ffi::c_char; 64usize],
    pub version: [std::ffi::c_int; 3usize],
    pub open: oca_lifecycle_fn,
    pub close: oca_lifecycle_fn,
    pub query: *mut std::ffi::c_void,
    pub register_params: oca_lifecycle_fn,
    pub flags: i32,
    pub reserved: [std::ffi::c_char; 28usize],
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_component_base {
    pub id: oca_component,
    pub metadata: u32,
    pub metadata_reserved: [std::ffi::c_char; 32usize],
}
pub type oca_init_hook_fn = ::std::option::Option<
    unsafe extern "C" fn(
        argc: std::ffi::c_int,
        argv: *mut *mut std::ffi::c_char,
        requested: std::ffi::c_int,
        provided: *mut std::ffi::c_int,
    ),
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_hook_component {
    pub base: oca_component_base,
    pub before_init: [*mut std::ffi::c_void; 8usize],
    pub init_bottom: oca_init_hook_fn,
    pub init_error: oca_init_hook_fn,
    pub finalize: [*mut std::ffi::c_void; 2usize],
}
pub type oca_pml_init_fn = ::std::option::Option<
    unsafe extern "C" fn(
        priority: *mut std::ffi::c_int,
        progress_threads: bool,
        mpi_threads: bool,
    ) -> *mut std::ffi::c_void,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_pml_component {
    pub base: oca_component_base,
    pub init: oca_pml_init_fn,
}
pub type oca_coll_init_fn = ::std::option::Option<
    unsafe extern "C" fn(progress_threads: bool, mpi_threads: bool) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_coll_component {
    pub base: oca_component_base,
    pub init_query: oca_coll_init_fn,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_mtl_component {
    pub base: oca_component_base,
    pub init: *mut std::ffi::c_void,
    pub accelerator_support: bool,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_mtl_module {
    pub limits: [std::ffi::c_int; 2usize],
    pub request_size: usize,
    pub flags: u32,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_btl_module {
    pub component: *const oca_component,
    pub limits: [usize; 6usize],
    pub exclusivity: u32,
    pub latency: u32,
    pub bandwidth: u32,
    pub flags: u32,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_started_btl {
    pub component: *const oca_component,
    pub module: *const oca_btl_module,
}
pub type oca_framework_open_fn =
    ::std::option::Option<unsafe extern "C" fn(flags: std::ffi::c_int) -> std::ffi::c_int>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_framework {
    pub project: *const std::ffi::c_char,
    pub name: *const std::ffi::c_char,
    pub description: *const std::ffi::c_char,
    pub register_params: *mut std::ffi::c_void,
    pub open: oca_framework_open_fn,
    pub close: *mut std::ffi::c_void,
    pub flags: std::ffi::c_int,
    pub references: std::ffi::c_int,
    pub static_components: *mut std::ffi::c_void,
    pub selection: *mut std::ffi::c_char,
    pub verbose: std::ffi::c_int,
    pub output: std::ffi::c_int,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_class {
    pub name: *const std::ffi::c_char,
    pub parent: *mut std::ffi::c_void,
    pub constructor: *mut std::ffi::c_void,
    pub destructor: *mut std::ffi::c_void,
    pub initialized: std::ffi::c_int,
    pub depth: std::ffi::c_int,
    pub constructors: *mut std::ffi::c_void,
    pub destructors: *mut std::ffi::c_void,
    pub size: usize,
}
pub type oca_register_hook_fn = ::std::option::Option<
    unsafe extern "C" fn(component: *const oca_hook_component) -> std::ffi::c_int,
>;
pub type oca_var_register_fn = ::std::option::Option<
    unsafe extern "C" fn(
        project: *const std::ffi::c_char,
        framework: *const std::ffi::c_char,
        component: *const std::ffi::c_char,
        name: *const std::ffi::c_char,
        help: *const std::ffi::c_char,
        type_: std::ffi::c_int,
        enumerator: *mut std::ffi::c_void,
        bind: std::ffi::c_int,
        flags: std::ffi::c_int,
        level: std::ffi::c_int,
        scope: std::ffi::c_int,
        storage: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
pub type oca_var_deregister_fn =
    ::std::option::Option<unsafe extern "C" fn(index: std::ffi::c_int) -> std::ffi::c_int>;
pub type oca_var_find_fn = ::std::option::Option<
    unsafe extern "C" fn(
        name: *const std::ffi::c_char,
        index: *mut std::ffi::c_int,
    ) -> std::ffi::c_int,
>;
pub type oca_var_get_fn = ::std::option::Option<
    unsafe extern "C" fn(
        index: std::ffi::c_int,
        storage: *const std::ffi::c_void,
        source: *mut std::ffi::c_int,
        file: *mut *const std::ffi::c_char,
    ) -> std::ffi::c_int,
>;
pub type oca_var_dump_fn = ::std::option::Option<
    unsafe extern "C" fn(
        index: std::ffi::c_int,
        lines: *mut *mut *mut std::ffi::c_char,
        style: std::ffi::c_int,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_object {
    pub class_: *const oca_class,
    pub references: i32,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_list_links {
    pub next: *mut std::ffi::c_void,
    pub previous: *mut std::ffi::c_void,
    pub is_free: i32,
    pub lists: i32,
    pub list: *mut std::ffi::c_void,
}
pub type oca_class_initialize_fn =
    ::std::option::Option<unsafe extern "C" fn(class_: *mut oca_class)>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_group {
    pub size: std::ffi::c_int,
    pub rank: std::ffi::c_int,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_datatype {
    pub flags: u16,
    pub id: u16,
    pub basic_types: u32,
    pub size: usize,
    pub true_lower_bound: isize,
    pub true_upper_bound: isize,
    pub lower_bound: isize,
    pub upper_bound: isize,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_convertor {
    pub remote_architecture: u32,
    pub flags: u32,
    pub local_size: usize,
    pub remote_size: usize,
    pub datatype: *mut std::ffi::c_void,
    pub description: *mut std::ffi::c_void,
    pub count: usize,
    pub stack_size: u32,
    pub buffer: *mut std::ffi::c_void,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_piece {
    pub address: *mut std::ffi::c_void,
    pub bytes: usize,
}
pub type oca_convertor_create_fn = ::std::option::Option<
    unsafe extern "C" fn(architecture: i32, mode: i32) -> *mut std::ffi::c_void,
>;
pub type oca_convertor_prepare_fn = ::std::option::Option<
    unsafe extern "C" fn(
        convertor: *mut std::ffi::c_void,
        datatype: *const std::ffi::c_void,
        count: usize,
        buffer: *const std::ffi::c_void,
    ) -> i32,
>;
pub type oca_convertor_step_fn = ::std::option::Option<
    unsafe extern "C" fn(
        convertor: *mut std::ffi::c_void,
        pieces: *mut oca_piece,
        count: *mut u32,
        bytes: *mut usize,
    ) -> i32,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_status {
    pub source: std::ffi::c_int,
    pub tag: std::ffi::c_int,
    pub error: std::ffi::c_int,
    pub cancelled: std::ffi::c_int,
    pub bytes: usize,
}
pub type oca_request_start_fn = ::std::option::Option<
    unsafe extern "C" fn(count: usize, requests: *mut *mut std::ffi::c_void) -> std::ffi::c_int,
>;
pub type oca_request_free_fn = ::std::option::Option<
    unsafe extern "C" fn(request: *mut *mut std::ffi::c_void) -> std::ffi::c_int,
>;
pub type oca_request_cancel_fn = ::std::option::Option<
    unsafe extern "C" fn(
        request: *mut std::ffi::c_void,
        is_complete: std::ffi::c_int,
    ) -> std::ffi::c_int,
>;
pub type oca_request_complete_fn =
    ::std::option::Option<unsafe extern "C" fn(request: *mut std::ffi::c_void) -> std::ffi::c_int>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_request {
    pub kind: std::ffi::c_uint,
    pub status: oca_status,
    pub complete: usize,
    pub state: std::ffi::c_uint,
    pub persistent: bool,
    pub fortran_handle: std::ffi::c_int,
    pub start: oca_request_start_fn,
    pub free: oca_request_free_fn,
    pub cancel: oca_request_cancel_fn,
    pub on_complete: oca_request_complete_fn,
    pub on_complete_data: *mut std::ffi::c_void,
    pub communicator: *mut std::ffi::c_void,
}
pub type oca_test_all_fn = ::std::option::Option<
    unsafe extern "C" fn(
        count: usize,
        requests: *mut *mut std::ffi::c_void,
        have_completed: *mut std::ffi::c_int,
        statuses: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
pub type oca_wait_all_fn = ::std::option::Option<
    unsafe extern "C" fn(
        count: usize,
        requests: *mut *mut std::ffi::c_void,
        statuses: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_request_functions {
    pub before_test_all: [*mut std::ffi::c_void; 2usize],
    pub test_all: oca_test_all_fn,
    pub before_wait_all: [*mut std::ffi::c_void; 3usize],
    pub wait_all: oca_wait_all_fn,
    pub wait_some: *mut std::ffi::c_void,
}
pub type oca_progress_fn = ::std::option::Option<unsafe extern "C" fn() -> std::ffi::c_int>;
pub type oca_progress_register_fn =
    ::std::option::Option<unsafe extern "C" fn(callback: oca_progress_fn) -> std::ffi::c_int>;
pub type oca_array_set_fn = ::std::option::Option<
    unsafe extern "C" fn(
        array: *mut std::ffi::c_void,
        index: std::ffi::c_int,
        value: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
pub type oca_pml_add_comm_fn = ::std::option::Option<
    unsafe extern "C" fn(communicator: *mut std::ffi::c_void) -> std::ffi::c_int,
>;
pub type oca_pml_recv_fn = ::std::option::Option<
    unsafe extern "C" fn(
        buffer: *mut std::ffi::c_void,
        count: usize,
        datatype: *mut std::ffi::c_void,
        source: std::ffi::c_int,
        tag: std::ffi::c_int,
        communicator: *mut std::ffi::c_void,
        result: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
pub type oca_pml_mrecv_fn = ::std::option::Option<
    unsafe extern "C" fn(
        buffer: *mut std::ffi::c_void,
        count: usize,
        datatype: *mut std::ffi::c_void,
        message: *mut std::ffi::c_void,
        result: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
pub type oca_pml_isend_fn = ::std::option::Option<
    unsafe extern "C" fn(
        buffer: *mut std::ffi::c_void,
        count: usize,
        datatype: *mut std::ffi::c_void,
        destination: std::ffi::c_int,
        tag: std::ffi::c_int,
        mode: std::ffi::c_uint,
        communicator: *mut std::ffi::c_void,
        request: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
pub type oca_pml_send_fn = ::std::option::Option<
    unsafe extern "C" fn(
        buffer: *mut std::ffi::c_void,
        count: usize,
        datatype: *mut std::ffi::c_void,
        destination: std::ffi::c_int,
        tag: std::ffi::c_int,
        mode: std::ffi::c_uint,
        communicator: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_pml_transfers {
    pub irecv_init: oca_pml_recv_fn,
    pub irecv: oca_pml_recv_fn,
    pub recv: oca_pml_recv_fn,
    pub isend_init: oca_pml_isend_fn,
    pub isend: oca_pml_isend_fn,
    pub send: oca_pml_send_fn,
    pub probes: [*mut std::ffi::c_void; 2usize],
    pub start: oca_request_start_fn,
    pub matched_probes: [*mut std::ffi::c_void; 2usize],
    pub imrecv: oca_pml_mrecv_fn,
    pub mrecv: oca_pml_mrecv_fn,
}
pub const OCA_ALLGATHER: oca_collective = 0;
pub const OCA_ALLGATHERV: oca_collective = 1;
pub const OCA_ALLREDUCE: oca_collective = 2;
pub const OCA_ALLTOALL: oca_collective = 3;
pub const OCA_ALLTOALLV: oca_collective = 4;
pub const OCA_ALLTOALLW: oca_collective = 5;
pub const OCA_BARRIER: oca_collective = 6;
pub const OCA_BCAST: oca_collective = 7;
pub const OCA_EXSCAN: oca_collective = 8;
pub const OCA_GATHER: oca_collective = 9;
pub const OCA_GATHERV: oca_collective = 10;
pub const OCA_REDUCE: oca_collective = 11;
pub const OCA_REDUCE_SCATTER: oca_collective = 12;
pub const OCA_REDUCE_SCATTER_BLOCK: oca_collective = 13;
pub const OCA_SCAN: oca_collective = 14;
pub const OCA_SCATTER: oca_collective = 15;
pub const OCA_SCATTERV: oca_collective = 16;
pub const OCA_COLLECTIVES: oca_collective = 17;
pub const OCA_NEIGHBOR_ALLGATHER: oca_collective = 51;
pub const OCA_NEIGHBOR_ALLGATHERV: oca_collective = 52;
pub const OCA_NEIGHBOR_ALLTOALL: oca_collective = 53;
pub const OCA_NEIGHBOR_ALLTOALLV: oca_collective = 54;
pub const OCA_NEIGHBOR_ALLTOALLW: oca_collective = 55;
pub const OCA_NEIGHBOR_COLLECTIVES: oca_collective = 5;
pub const OCA_REDUCE_LOCAL: oca_collective = 66;
pub type oca_collective = std::ffi::c_uint;
pub type oca_coll_enable_fn = ::std::option::Option<
    unsafe extern "C" fn(
        module: *mut std::ffi::c_void,
        communicator: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
pub type oca_coll_query_fn = ::std::option::Option<
    unsafe extern "C" fn(
        communicator: *mut std::ffi::c_void,
        priority: *mut std::ffi::c_int,
    ) -> *mut std::ffi::c_void,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_whole_coll_component {
    pub head: oca_coll_component,
    pub query: oca_coll_query_fn,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_coll_module {
    pub enable: oca_coll_enable_fn,
    pub functions: [*mut std::ffi::c_void; 70usize],
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_coll_entry {
    pub function: *mut std::ffi::c_void,
    pub module: *mut std::ffi::c_void,
}
pub type oca_accelerator_check_fn = ::std::option::Option<
    unsafe extern "C" fn(
        address: *const std::ffi::c_void,
        device: *mut std::ffi::c_int,
        flags: *mut u64,
    ) -> std::ffi::c_int,
>;
pub type oca_accelerator_copy_fn = ::std::option::Option<
    unsafe extern "C" fn(
        to_device: std::ffi::c_int,
        from_device: std::ffi::c_int,
        to: *mut std::ffi::c_void,
        from: *const std::ffi::c_void,
        bytes: usize,
        direction: std::ffi::c_uint,
    ) -> std::ffi::c_int,
>;
pub type oca_accelerator_copy_async_fn = ::std::option::Option<
    unsafe extern "C" fn(
        to_device: std::ffi::c_int,
        from_device: std::ffi::c_int,
        to: *mut std::ffi::c_void,
        from: *const std::ffi::c_void,
        bytes: usize,
        stream: *mut std::ffi::c_void,
        direction: std::ffi::c_uint,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_accelerator {
    pub check_address: oca_accelerator_check_fn,
    pub streams_and_events: [*mut std::ffi::c_void; 4usize],
    pub copy_async: oca_accelerator_copy_async_fn,
    pub copy: oca_accelerator_copy_fn,
    pub move_: oca_accelerator_copy_fn,
    pub others: [*mut std::ffi::c_void; 9usize],
}
pub type oca_btl_get_fn = ::std::option::Option<
    unsafe extern "C" fn(
        module: *mut std::ffi::c_void,
        endpoint: *mut std::ffi::c_void,
        to: *mut std::ffi::c_void,
        from: u64,
        to_handle: *mut std::ffi::c_void,
        from_handle: *mut std::ffi::c_void,
        bytes: usize,
        flags: std::ffi::c_int,
        order: std::ffi::c_int,
        callback: *mut std::ffi::c_void,
        context: *mut std::ffi::c_void,
        data: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_btl_transfers_5 {
    pub head: oca_btl_module,
    pub atomic_flags: u32,
    pub limits: [usize; 7usize],
    pub before_get: [*mut std::ffi::c_void; 10usize],
    pub get: oca_btl_get_fn,
}
pub type oca_pvar_register_fn = ::std::option::Option<
    unsafe extern "C" fn(
        project: *const std::ffi::c_char,
        framework: *const std::ffi::c_char,
        component: *const std::ffi::c_char,
        name: *const std::ffi::c_char,
        help: *const std::ffi::c_char,
        level: std::ffi::c_int,
        class_: std::ffi::c_int,
        type_: std::ffi::c_int,
        enumerator: *mut std::ffi::c_void,
        bind: std::ffi::c_int,
        flags: std::ffi::c_int,
        get: *mut std::ffi::c_void,
        set: *mut std::ffi::c_void,
        notify: *mut std::ffi::c_void,
        storage: *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_repository_item {
    pub framework: [std::ffi::c_char; 32usize],
    pub name: [std::ffi::c_char; 64usize],
    pub path: *mut std::ffi::c_char,
    pub state: [*mut std::ffi::c_void; 3usize],
    pub references: std::ffi::c_int,
}
pub type oca_repository_add_fn = ::std::option::Option<
    unsafe extern "C" fn(search_path: *const std::ffi::c_char) -> std::ffi::c_int,
>;
pub type oca_repository_list_fn = ::std::option::Option<
    unsafe extern "C" fn(
        framework: *mut oca_framework,
        list: *mut *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_pmix_proc {
    pub job: [std::ffi::c_char; 256usize],
    pub rank: u32,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_pmix_value {
    pub kind: u16,
    pub data: [usize; 3usize],
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_pmix_info {
    pub key: [std::ffi::c_char; 512usize],
    pub flags: u32,
    pub value: oca_pmix_value,
}
pub type oca_pmix_put_fn = ::std::option::Option<
    unsafe extern "C" fn(
        scope: u8,
        key: *const std::ffi::c_char,
        value: *mut oca_pmix_value,
    ) -> std::ffi::c_int,
>;
pub type oca_pmix_get_fn = ::std::option::Option<
    unsafe extern "C" fn(
        process: *const oca_pmix_proc,
        key: *const std::ffi::c_char,
        options: *const oca_pmix_info,
        count: usize,
        value: *mut *mut oca_pmix_value,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_process_name {
    pub job: u32,
    pub rank: u32,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_process_info_4 {
    pub node: *const std::ffi::c_char,
    pub session_dirs: [*const std::ffi::c_char; 2usize],
    pub local_peers: i32,
    pub local_rank: i32,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_process_info_5 {
    pub name: oca_process_name,
    pub proc_: oca_pmix_proc,
    pub native_launch: bool,
    pub node: *const std::ffi::c_char,
    pub session_dirs: [*const std::ffi::c_char; 3usize],
    pub local_peers: u32,
    pub local_rank: u16,
}
pub type oca_library_version_fn = ::std::option::Option<
    unsafe extern "C" fn(
        text: *mut std::ffi::c_char,
        length: *mut std::ffi::c_int,
    ) -> std::ffi::c_int,
>;
pub type oca_local_proc_fn =
    ::std::option::Option<unsafe extern "C" fn() -> *const std::ffi::c_void>;
pub type oca_world_size_fn = ::std::option::Option<unsafe extern "C" fn() -> std::ffi::c_int>;
pub type oca_info_set_fn = ::std::option::Option<
    unsafe extern "C" fn(
        info: *mut std::ffi::c_void,
        key: *const std::ffi::c_char,
        value: *const std::ffi::c_char,
    ) -> std::ffi::c_int,
>;
pub type oca_abort_fn = ::std::option::Option<
    unsafe extern "C" fn(
        communicator: *mut std::ffi::c_void,
        status: std::ffi::c_int,
    ) -> std::ffi::c_int,
>;
pub type oca_opal_put_fn = ::std::option::Option<
    unsafe extern "C" fn(scope: std::ffi::c_int, value: *mut std::ffi::c_void) -> std::ffi::c_int,
>;
pub type oca_opal_get_fn = ::std::option::Option<
    unsafe extern "C" fn(
        process: *const oca_process_name,
        key: *const std::ffi::c_char,
        options: *mut std::ffi::c_void,
        value: *mut *mut std::ffi::c_void,
    ) -> std::ffi::c_int,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_opal_pmix {
    pub before_put: [*mut std::ffi::c_void; 8usize],
    pub put: oca_opal_put_fn,
    pub get: oca_opal_get_fn,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_opal_value {
    pub key: *const std::ffi::c_char,
    pub kind: u8,
    pub data: usize,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_ucp_context_attr {
    pub wanted: u64,
    pub request_size: usize,
    pub thread_mode: std::ffi::c_int,
    pub memory_types: u64,
    pub room: [std::ffi::c_char; 256usize],
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_ucp_lib_attr {
    pub wanted: u64,
    pub max_thread_level: std::ffi::c_int,
    pub room: [std::ffi::c_char; 256usize],
}
pub type oca_ucp_context_query_fn = ::std::option::Option<
    unsafe extern "C" fn(
        context: *mut std::ffi::c_void,
        attributes: *mut oca_ucp_context_attr,
    ) -> i8,
>;
pub type oca_ucp_lib_query_fn =
    ::std::option::Option<unsafe extern "C" fn(attributes: *mut oca_ucp_lib_attr) -> i8>;
pub type oca_ucs_option_fn = ::std::option::Option<
    unsafe extern "C" fn(
        name: *const std::ffi::c_char,
        value: *mut std::ffi::c_char,
        capacity: usize,
    ) -> i8,
>;
pub type oca_ucp_print_fn = ::std::option::Option<
    unsafe extern "C" fn(context: *mut std::ffi::c_void, stream: *mut std::ffi::c_void),
>;
pub type oca_ucp_version_fn = ::std::option::Option<
    unsafe extern "C" fn(
        major: *mut std::ffi::c_uint,
        minor: *mut std::ffi::c_uint,
        release: *mut std::ffi::c_uint,
    ),
>;
pub type oca_ucx_support_level_fn =
    ::std::option::Option<unsafe extern "C" fn(context: *mut std::ffi::c_void) -> std::ffi::c_int>;
