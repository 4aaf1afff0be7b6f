//! The UCX that pml/ucx has loaded, and its context.

use crate::image;
use crate::{ucx_config, ucx_settings};
use facts::Map;
use facts::{Setting, Ucx, UcxContext, UcxMatch, Version, parse_flag};
use loader::Library;
use ompi::abi::*;
use ompi::host::{self, Host};
use ompi::vars;
use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

/// pml/ucx's bid when a transport is on Open MPI's list but its device is not
/// (`pml_ucx_component.c`, 5.0.10).
const DEMOTED_PRIORITY: i32 = 19;

/// Every release of libucp defines it.
const OWN_SYMBOL: &CStr = c"ucp_get_version";

pub fn library() -> Option<Ucx> {
    let path = loader::loaded_path("libucp.so")?;
    let ucp = Library::in_use(&path, OWN_SYMBOL)?;
    let mut version = Version::default();
    let mut attributes = oca_ucp_lib_attr {
        wanted: OCA_UCP_LIB_ATTR_THREAD_LEVEL.into(),
        max_thread_level: 0,
        room: [0; _],
    };
    // SAFETY: both are public UCX functions that only fill their arguments.
    let status = unsafe {
        ucp.function::<oca_ucp_version_fn>(c"ucp_get_version")?(
            &mut version.0,
            &mut version.1,
            &mut version.2,
        );
        ucp.function::<oca_ucp_lib_query_fn>(c"ucp_lib_query")
            .map(|query| query(&mut attributes))
    };
    let multi_threaded = (status == Some(0))
        .then_some(attributes.max_thread_level == OCA_UCS_THREAD_MODE_MULTI as i32);
    let library = Path::new(&*path.to_string_lossy())
        .components()
        .collect::<PathBuf>()
        .display()
        .to_string();
    Some(Ucx {
        library,
        version,
        multi_threaded,
        context: None,
    })
}

/// pml/ucx's context. Adds the settings that bear on CUDA.
///
/// # Safety
/// pml/ucx's init has just returned `module`, which may be null, and the component is still open.
pub unsafe fn context(
    host: &Host,
    version: Version,
    module: *mut c_void,
    bid: Option<i32>,
    settings: &mut Map<String, Setting>,
) -> Option<UcxContext> {
    let ucp = Library::in_use(&loader::loaded_path("libucp.so")?, OWN_SYMBOL)?;
    let module = NonNull::new(module).or_else(|| host::symbol(c"ompi_pml_ucx"))?;
    // SAFETY: the context follows the base module (`pml_ucx.h`, 4.1.6 and 5.0.10), and lives from
    // the component's open to its close.
    let context = unsafe {
        module
            .byte_add(host.pml_module_size)
            .cast::<Option<NonNull<c_void>>>()
            .read()
    }?
    .as_ptr();
    // SAFETY: the context is alive, and none of these changes it.
    let (memory_types, printed, matched) = unsafe {
        (
            memory_types(&ucp, context)?,
            print(&ucp, context)?,
            matched(context, bid),
        )
    };

    let cuda_module = loader::loaded_address("libuct_cuda.so");
    let cuda_module_loaded = cuda_module.is_some();
    let has_cache_hooks = loader::loaded_address("libucm_cuda.so").is_some();
    let file_unless = |is_loaded: bool, module| (!is_loaded).then(|| module_file(&ucp, module))?;
    let cuda_module_file = file_unless(cuda_module_loaded, "libuct_cuda.so");
    if cuda_module_loaded || cuda_module_file.is_some() {
        ucx_settings::of_ucx(&ucp, version, settings);
    }
    Some(UcxContext {
        // Older releases ignore the question; every context knows host memory.
        cuda_memory: (memory_types != 0)
            .then_some(memory_types & u64::from(OCA_UCS_MEMORY_CUDA) != 0),
        transports: transports(&printed),
        matched,
        from_easybuild: !cuda_module_loaded && is_from_easybuild().is_some(),
        cuda_module_loaded,
        offers_vmm_to_legacy_ipc: cuda_module.is_some_and(offers_vmm_to_legacy_ipc),
        cuda_module_file,
        uses_cache: uses_cache(&ucp, settings),
        cache_hooks_loaded: has_cache_hooks
            .then_some(true)
            .or_else(|| lacks_cache_hooks(&ucp, version, settings).then_some(false)),
        cache_hooks_file: file_unless(has_cache_hooks, "libucm_cuda.so"),
    })
}

/// cuda_copy takes such memory for ordinary device memory once it can recognise it, and cuda_ipc has
/// another kind of handle only where CUDA's headers had (`cuda_copy_md.c`, `cuda_ipc_md.c`, UCX 1.18).
fn offers_vmm_to_legacy_ipc(cuda_module: *const c_void) -> bool {
    !image::mentions(cuda_module, b"cuMemExportToShareableH")
        && image::mentions(cuda_module, image::RECOGNISES_VMM)
}

/// EasyBuild leaves its logs in a folder of that name in each installation, and a site that moves
/// them still has the module's variable.
fn is_from_easybuild() -> Option<()> {
    let libucp = loader::loaded_path("libucp.so")?;
    let libucp = Path::new(libucp.to_str().ok()?);
    let root = std::env::var_os("EBROOTUCX").filter(|root| !root.is_empty());
    (root.is_some_and(|root| libucp.starts_with(root))
        || libucp.with_file_name("../easybuild").exists())
    .then_some(())
}

/// # Safety
/// `context` is a live UCP context.
unsafe fn memory_types(ucp: &Library, context: *mut c_void) -> Option<u64> {
    let wanted = OCA_UCP_ATTR_MEMORY_TYPES.into();
    let mut attributes = oca_ucp_context_attr {
        wanted,
        request_size: 0,
        thread_mode: 0,
        memory_types: 0,
        room: [0; _],
    };
    // SAFETY: a public UCX function, given what it documents.
    let status = unsafe {
        ucp.function::<oca_ucp_context_query_fn>(c"ucp_context_query")?(context, &mut attributes)
    };
    (status == 0).then_some(attributes.memory_types)
}

/// # Safety
/// `context` is a live UCP context.
unsafe fn print(ucp: &Library, context: *mut c_void) -> Option<String> {
    // SAFETY: a public UCX function, which only reads the context.
    unsafe {
        let print = ucp.function::<oca_ucp_print_fn>(c"ucp_context_print_info")?;
        ucx_config::printed(&|stream| print(context, stream))
    }
}

/// The transports in lines such as `#  resource 6 :  md 5 dev 4 flags -- rc_verbs/mlx5_0:1`.
fn transports(printed: &str) -> Vec<String> {
    // A resource's line ends in TRANSPORT/DEVICE. Few of the other lines have a slash.
    let mut names = Vec::new();
    for (slash, _) in printed.match_indices('/') {
        let before = &printed.as_bytes()[..slash];
        let start_after = |mark| {
            before
                .iter()
                .rposition(|byte| *byte == mark)
                .map_or(0, |at| at + 1)
        };
        let line = &printed[start_after(b'\n')..slash];
        if line.trim_start_matches(['#', ' ']).starts_with("resource ") && !line.contains('/') {
            names.push(printed[start_after(b' ')..slash].to_owned());
        }
    }
    facts::sorted_set(names)
}

/// # Safety
/// `context` is a live UCP context.
unsafe fn matched(context: *mut c_void, bid: Option<i32>) -> UcxMatch {
    if bid.is_some_and(|priority| priority != DEMOTED_PRIORITY) {
        return UcxMatch::Device;
    }
    // SAFETY: pml/ucx has just made the same call, which only reads.
    match unsafe {
        host::function::<oca_ucx_support_level_fn>(c"opal_common_ucx_support_level")
            .map(|level| level(context))
    } {
        Some(0) => UcxMatch::Nothing,
        Some(1) => UcxMatch::TransportOnly,
        None if bid.is_some() => UcxMatch::TransportOnly,
        _ => UcxMatch::Device,
    }
}

/// UCX looks beside libucs, then in its module folder (`src/ucs/sys/module.c`, UCX 1.19).
fn module_file(ucp: &Library, module: &str) -> Option<String> {
    let libucs = loader::loaded_path("libucs.so")?;
    let beside = Path::new(&*libucs.to_string_lossy()).with_file_name("ucx");
    let folders = [
        Some(beside),
        ucx_config::of_process(ucp, c"MODULE_DIR").map(PathBuf::from),
    ];
    vars::first_file(folders.into_iter().flatten(), &format!("{module}.0"))
}

/// The cache needs memory events. Before UCX 1.12 its switch was not a global option.
fn uses_cache(ucp: &Library, settings: &Map<String, Setting>) -> bool {
    let given = |name| settings.get(name).map(|setting| setting.value.clone());
    let cache = ucx_config::of_process(ucp, c"MEMTYPE_CACHE");
    [
        cache.or_else(|| given("UCX_MEMTYPE_CACHE")),
        given("UCX_MEM_EVENTS"),
    ]
    .iter()
    .flatten()
    .all(|value| parse_flag(value) != Some(false))
}

/// Whether the hook module, which is not loaded, would be by now if it could be.
/// UCX loads its hook modules when it first asks for memory events: from 1.13 on for the
/// context's registration cache, unless that or the host-memory hooks are tuned away, and at the
/// latest when it creates the memory-type cache (`src/ucm/event/event.c` and
/// `src/ucs/memory/memtype_cache.c`, UCX 1.19).
fn lacks_cache_hooks(ucp: &Library, version: Version, settings: &Map<String, Setting>) -> bool {
    let tuning = [
        "UCX_RCACHE_ENABLE",
        "UCX_MEM_MMAP_HOOK_MODE",
        "UCX_MEM_MALLOC_HOOKS",
        "UCX_MEM_MALLOC_RELOC",
    ];
    let asked =
        version >= Version(1, 13, 0) && tuning.iter().all(|name| !settings.contains_key(*name));
    let cache = ucp.symbol::<*const c_void>(c"ucs_memtype_cache_global_instance");
    // SAFETY: the symbol is a pointer. Releases that lack it create the cache with the context.
    asked || cache.is_none_or(|cache| !unsafe { cache.read() }.is_null())
}

#[cfg(test)]
mod tests {
    #[test]
    fn transports_come_from_resource_lines_only() {
        let printed = "#     component 3  :  cuda_cpy\n\
                       #      resource 0  :  md 0  dev 0  flags -- tcp/lo\n\
                       #      resource 10 :  md 1  dev 1  flags a- ud_verbs/mlx5_0:1\n\
                       #      resource 11 :  md 0  dev 2  flags -- tcp/eth0\n";
        assert_eq!(super::transports(printed), ["tcp", "ud_verbs"]);
    }

    #[test]
    fn fuzzed_output_gives_only_names_that_are_in_it() {
        fuzz::with_tokens(
            &["# resource ", " ", "/", "\n", "cuda_copy", "flags -- ", ":"],
            |printed| {
                for name in super::transports(printed) {
                    assert!(printed.contains(&format!("{name}/")) && !name.contains([' ', '\n']));
                }
            },
        );
    }
}
