// Generated from ompi-headers/libraries.h by `UPDATE=1 cargo test --test integration bindings`.

pub const OCA_UCS_CONFIG_PRINT_VALUES: u32 = 1;
pub const OCA_UCC_MEMORY_HOST: u32 = 0;
pub const OCA_UCC_MEMORY_CUDA: u32 = 1;
pub type oca_ucp_config_read_fn = ::std::option::Option<
    unsafe extern "C" fn(
        prefix: *const std::ffi::c_char,
        file: *const std::ffi::c_char,
        config: *mut *mut std::ffi::c_void,
    ) -> i8,
>;
pub type oca_ucp_config_print_fn = ::std::option::Option<
    unsafe extern "C" fn(
        config: *const std::ffi::c_void,
        stream: *mut std::ffi::c_void,
        title: *const std::ffi::c_char,
        flags: std::ffi::c_uint,
    ),
>;
pub type oca_ucp_config_release_fn =
    ::std::option::Option<unsafe extern "C" fn(config: *mut std::ffi::c_void)>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_ucs_link {
    pub previous: *mut oca_ucs_link,
    pub next: *mut oca_ucs_link,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_ucs_config_table {
    pub name: *const std::ffi::c_char,
    pub prefix: *const std::ffi::c_char,
    pub fields: *mut std::ffi::c_void,
    pub size: usize,
    pub link: oca_ucs_link,
}
pub type oca_ucs_config_get_fn = ::std::option::Option<
    unsafe extern "C" fn(
        settings: *mut std::ffi::c_void,
        fields: *mut std::ffi::c_void,
        name: *const std::ffi::c_char,
        value: *mut std::ffi::c_char,
        capacity: usize,
    ) -> i8,
>;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct oca_fi_variable {
    pub name: *const std::ffi::c_char,
    pub type_: std::ffi::c_int,
    pub help: *const std::ffi::c_char,
    pub value: *const std::ffi::c_char,
}
pub type oca_fi_getparams_fn = ::std::option::Option<
    unsafe extern "C" fn(
        variables: *mut *mut oca_fi_variable,
        count: *mut std::ffi::c_int,
    ) -> std::ffi::c_int,
>;
pub type oca_fi_freeparams_fn =
    ::std::option::Option<unsafe extern "C" fn(variables: *mut oca_fi_variable)>;
pub type oca_fi_version_fn = ::std::option::Option<unsafe extern "C" fn() -> u32>;
pub type oca_ucc_mc_available_fn =
    ::std::option::Option<unsafe extern "C" fn(memory_type: std::ffi::c_uint) -> std::ffi::c_int>;
