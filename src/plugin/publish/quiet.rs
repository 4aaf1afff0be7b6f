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

/// Turns off 4.x's help message (opal/mca/common/cuda/common_cuda.c, 4.1.6), unless somebody has
/// asked for it by name. Returns whether it was on.
pub fn help_box(_: &Host) -> bool {
    let Some(flag) = host::symbol::<u8>(c"opal_warn_on_missing_libcuda") else {
        return true;
    };
    let asked_for = is_set("opal_warn_on_missing_libcuda");
    // SAFETY: a writable bool, which nothing reads on another thread.
    unsafe {
        let was_on = flag.read() != 0;
        flag.write((was_on && asked_for).into());
        was_on
    }
}

fn is_set(parameter: &str) -> bool {
    vars::Reader::new().is_some_and(|vars| vars.get_if_set(parameter).is_some())
}

/// Proof that this is 5.0 or later, about to print load errors that only say that there is no driver.
pub struct LoadErrors(());

impl LoadErrors {
    pub fn expected(host: &Host) -> Option<Self> {
        // Both of our components ask, and a search may cross a shared file system.
        static NO_DRIVER: Lazy<bool> = Lazy::new(driver::is_absent);
        // SAFETY: the flag is one byte in every series.
        let built = || unsafe { host::read::<u8>(c"opal_built_with_cuda_support") } == Some(1);
        (host.has(Quirk::AcceleratorFramework) && built() && *NO_DRIVER).then_some(Self(()))
    }

    /// The parameter is parsed once (opal/mca/base/mca_base_components_open.c, 5.0.10), so we have
    /// it parsed again from a string of ours, and leave its value as it was.
    pub fn silence(self) -> Option<()> {
        let variable = host::symbol::<*const c_char>(c"mca_base_component_show_load_errors")?;
        let is_set = is_set("mca_base_component_show_load_errors");
        // SAFETY: from 5 on the variable is a string, and these two functions drop and rebuild the
        // lists that are made from it, copying what they keep.
        unsafe {
            let drop_lists = function::<oca_lifecycle_fn>(c"mca_base_show_load_errors_finalize")?;
            let parse = function::<oca_lifecycle_fn>(c"mca_base_show_load_errors_init")?;
            let quieter = CString::new(without_cuda(&text(variable.read()), is_set)?).ok()?;
            let theirs = variable.replace(quieter.as_ptr());
            drop_lists();
            parse();
            variable.write(theirs);
        }
        Some(())
    }
}

/// `None` where the value already hides everything, or says what the user wants to see.
fn without_cuda(value: &str, is_set: bool) -> Option<String> {
    if parse_flag(value) == Some(true) || value.eq_ignore_ascii_case("all") {
        return (!is_set).then(|| format!("^{}", NEED_LIBCUDA.join(",")));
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
        // Open MPI will register it again, with these attributes
        // (opal/mca/base/mca_base_framework.c, 5.0.10).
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
            without_cuda("all", false).unwrap(),
            "^accelerator/cuda,btl/smcuda,rcache/gpusm,rcache/rgpusm"
        );
        assert_eq!(
            without_cuda("^mtl,btl/smcuda", true).unwrap(),
            "^mtl,btl/smcuda,accelerator/cuda,rcache/gpusm,rcache/rgpusm"
        );
        for untouched in ["0", "none", "accelerator", "ALL", "1"] {
            assert_eq!(without_cuda(untouched, true), None);
        }
    }
}
