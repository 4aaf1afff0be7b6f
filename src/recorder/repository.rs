//! Adjusts Open MPI's list of component files
//! (opal/mca/base/mca_base_component_repository.c, 4.0.7 to 5.0.10).

use loader::text;
use ompi::abi::*;
use ompi::host::{self, Host, function};
use ompi::vars;
use std::ffi::CString;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::ptr::{NonNull, null_mut};

/// The command sets the search path under a name that beats the usual one. It keeps the folders that
/// it can see, but a script may have named others since.
///
/// # Safety
/// Open MPI is calling a component, so its repository is open and no other thread uses it.
pub unsafe fn add_overridden_path(_: &Host) -> Option<()> {
    let path = vars::unregistered("mca_base_component_path")?.value;
    // 4.x crashes on a path without any folder.
    let path = CString::new(path.trim_matches(':')).ok();
    let path = path.filter(|path| !path.is_empty())?;
    // SAFETY: the signature is the same in every series, and the path is copied.
    unsafe {
        function::<oca_repository_add_fn>(c"mca_base_component_repository_add")?(path.as_ptr())
    };
    Some(())
}

/// Makes Open MPI load the plugin from `folder` even if it has found an installed one first.
///
/// `folder` cannot simply lead the search path: Open MPI gives up on the whole path at the first
/// folder that is missing, as ours is on a host that does not share it.
///
/// # Safety
/// As for [`add_overridden_path`].
pub unsafe fn prefer(host: &Host, folder: &Path) {
    for (project, framework) in [("ompi", "hook"), ("opal", "reachable")] {
        // The repository keeps paths without their suffix.
        let ours = folder.join(format!("mca_{framework}_cuda_aware"));
        // SAFETY: the caller vouches for the repository. An item owns its path, which comes from
        // malloc and is next read when the framework loads its components.
        unsafe {
            if let Some(mut item) = plugin_item(host, project, framework)
                && let Ok(ours) = CString::new(ours.into_os_string().into_vec())
                && let Some(copy) = NonNull::new(libc::strdup(ours.as_ptr()))
            {
                libc::free(std::mem::replace(&mut item.as_mut().path, copy.as_ptr()).cast());
            }
        }
    }
}

/// # Safety
/// As for [`add_overridden_path`].
unsafe fn plugin_item(
    host: &Host,
    project: &str,
    framework: &str,
) -> Option<NonNull<oca_repository_item>> {
    let size = host::class_size(c"mca_base_component_repository_item_t_class")?;
    if size != host.item_size + size_of::<oca_repository_item>() {
        return None;
    }
    let mut list = null_mut();
    // SAFETY: the function only fills in the pointer, to a list of items whose size we have checked.
    // Their names are terminated arrays.
    unsafe {
        let get =
            function::<oca_repository_list_fn>(c"mca_base_component_repository_get_components")?;
        get(host.framework(project, framework)?.as_ptr(), &mut list);
        let mut items = host.items::<oca_repository_item>(NonNull::new(list)?);
        items.find(|item| {
            let item = item.as_ref();
            text(item.framework.as_ptr()) == framework && text(item.name.as_ptr()) == "cuda_aware"
        })
    }
}
