//! Silences Open MPI's own complaints about a missing libcuda; we say it once, where it matters.

use facts::{List, Quirk, parse_flag};
use loader::text;
use observe::driver;
use ompi::abi::*;
use ompi::host::{self, Host, function};
use ompi::variable::Variable;
use ompi::vars;
use once_cell::sync::Lazy;
use std::ffi::{CString, c_char};
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;

/// The components of 5.0 that link libcuda.
const NEED_LIBCUDA: [&str; 4] = [
    "accelerator/cuda",
    "btl/smcuda",
    "rcache/gpusm",
    "rcache/rgpusm",
];

/// 4.x's switch for its help box. Returns whether the user had left it on.
pub fn help_box(_: &Host) -> bool {
    let Some(flag) = host::symbol::<u8>(c"opal_warn_on_missing_libcuda") else {
        return true;
    };
    // SAFETY: a writable bool, which nothing reads on another thread.
    unsafe { flag.replace(0) != 0 }
}

/// Whether 5.0 is about to print load errors that only say that there is no driver.
pub fn load_errors_are_coming(host: &Host) -> bool {
    // Both of our components ask, and a search may cross a shared file system.
    static NO_DRIVER: Lazy<bool> = Lazy::new(driver::is_absent);
    // SAFETY: the flag is one byte in every series.
    host.has(Quirk::AcceleratorFramework)
        && unsafe { host::read::<u8>(c"opal_built_with_cuda_support") } == Some(1)
        && *NO_DRIVER
}

/// Call it only when `load_errors_are_coming`. The parameter is parsed once, so we have it parsed
/// again from a string of ours, and leave its value as it was.
pub fn load_errors() -> Option<()> {
    let variable = host::symbol::<*const c_char>(c"mca_base_component_show_load_errors")?;
    // SAFETY: from 5 on the variable is a string, and these two functions drop and rebuild the
    // lists that are made from it, copying what they keep.
    unsafe {
        let drop_lists = function::<oca_lifecycle_fn>(c"mca_base_show_load_errors_finalize")?;
        let parse = function::<oca_lifecycle_fn>(c"mca_base_show_load_errors_init")?;
        let quieter = CString::new(without_cuda(&text(variable.read()))?).ok()?;
        let theirs = variable.replace(quieter.as_ptr());
        drop_lists();
        parse();
        variable.write(theirs);
    }
    Some(())
}

/// `None` where the value already hides everything, or names just what the user wants to see.
fn without_cuda(value: &str) -> Option<String> {
    if parse_flag(value) == Some(true) || value.eq_ignore_ascii_case("all") {
        return Some(format!("^{}", NEED_LIBCUDA.join(",")));
    }
    let list = Some(List::parse(value)).filter(|list| list.negated)?;
    Some(
        NEED_LIBCUDA
            .into_iter()
            .fold(list, List::excluding)
            .to_string(),
    )
}

/// Whether the `hook` parameter lets our component run, asked before its framework exists.
pub fn hook_is_admitted() -> Option<bool> {
    static STORAGE: AtomicPtr<c_char> = AtomicPtr::new(null_mut());
    let selection = vars::mca("hook").or_else(|| {
        // Open MPI will register it again, with these attributes.
        let help = "Which components of the hook framework to use (by default, all that are found)";
        let variable = Variable {
            framework: c"hook",
            component: None,
            name: "",
            help,
            flags: OCA_VAR_FLAG_SETTABLE,
            level: OCA_VAR_LEVEL_2,
            scope: OCA_VAR_SCOPE_ALL_EQ,
        };
        let index = variable.register_string(&STORAGE, None)?;
        let selection = vars::mca("hook");
        // SAFETY: the signature is the same in every series, and the index is ours.
        unsafe { function::<oca_var_deregister_fn>(c"mca_base_var_deregister")?(index) };
        selection
    })?;
    Some(selection.list().admits("cuda_aware"))
}

#[cfg(test)]
mod tests {
    use super::without_cuda;

    #[test]
    fn the_users_list_of_load_errors_is_kept() {
        assert_eq!(
            without_cuda("ALL").unwrap(),
            "^accelerator/cuda,btl/smcuda,rcache/gpusm,rcache/rgpusm"
        );
        assert_eq!(
            without_cuda("^mtl,btl/smcuda").unwrap(),
            "^mtl,btl/smcuda,accelerator/cuda,rcache/gpusm,rcache/rgpusm"
        );
        for untouched in ["0", "none", "accelerator"] {
            assert_eq!(without_cuda(untouched), None);
        }
    }
}
