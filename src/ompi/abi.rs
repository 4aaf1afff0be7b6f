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
