//! The Open MPI that we are a guest in: its version, its symbols and its lists.

use crate::abi::*;
use facts::{Quirk, Series, Version};
use loader::{Library, text};
use once_cell::sync::OnceCell;
use std::ffi::{CStr, CString, c_void};
use std::ptr::NonNull;

/// `sizeof` an object, a list item and a list, in normal and in debug builds
/// (opal/class/opal_object.h and opal_list.h, 4.0.7 to 5.0.10).
const KNOWN_LAYOUTS: [[usize; 3]; 2] = [[16, 40, 64], [40, 72, 120]];

/// No list that we walk is anywhere near this long.
const LONGEST_LIST: usize = 256;

/// A symbol of Open MPI. The global scope comes first, since an executable may hold the live copy
/// of a variable; a libmpi that was loaded locally is not in that scope.
pub fn symbol<T>(name: &CStr) -> Option<NonNull<T>> {
    loader::global(name).or_else(|| Library::loaded("libmpi.so")?.symbol(name))
}

/// # Safety
/// As for [`loader::as_function`].
pub unsafe fn function<F: Copy>(name: &CStr) -> F {
    // SAFETY: the caller vouches for the type.
    unsafe { loader::as_function(symbol(name)) }
}

/// The value of an exported variable.
///
/// # Safety
/// The variable is a `T`, or begins with one.
pub unsafe fn read<T: Copy>(name: &CStr) -> Option<T> {
    // SAFETY: the caller vouches for the type.
    symbol(name).map(|address| unsafe { address.read() })
}

/// How the MPI library names itself.
pub fn library_name() -> Option<&'static str> {
    static NAME: OnceCell<Option<String>> = OnceCell::new();
    NAME.get_or_init(ask_library_name).as_deref()
}

fn ask_library_name() -> Option<String> {
    let mut buffer = [0; OCA_MAX_LIBRARY_VERSION as usize + 1];
    // SAFETY: the MPI standard gives the signature, bounds the text and allows the call before
    // MPI_Init. The last byte stays zero.
    let full = unsafe {
        function::<oca_library_version_fn>(c"PMPI_Get_library_version")?(
            buffer.as_mut_ptr(),
            &mut 0,
        );
        text(buffer.as_ptr())
    };
    full.split([',', '\n']).next().map(str::to_owned)
}

/// # Safety
/// `component` points to a live component.
pub unsafe fn component_name(component: *const oca_component) -> String {
    // SAFETY: the name is a terminated array inside the component.
    unsafe { text((&raw const (*component).name).cast()) }
}

/// Proof that the version and the layouts are those that [`crate::abi`] describes.
pub struct Host {
    pub version: Version,
    pub series: Series,
    pub object_size: usize,
    pub item_size: usize,
    pub list_size: usize,
    pub pml_module_size: usize,
}

impl Host {
    /// `None` where we must touch nothing.
    pub fn get() -> Option<&'static Self> {
        static HOST: OnceCell<Option<Host>> = OnceCell::new();
        HOST.get_or_init(Self::recognise).as_ref()
    }

    fn recognise() -> Option<Self> {
        let version = Version::parse(library_name()?.strip_prefix("Open MPI v")?)?;
        let series = Series::of(version)?;
        let sizes = [
            class_size(c"opal_object_t_class")?,
            class_size(c"opal_list_item_t_class")?,
            class_size(c"opal_list_t_class")?,
        ];
        let [object_size, item_size, list_size] = sizes;
        let pml_module_size = match series {
            Series::V4_0 | Series::V4_1 => OCA_PML_MODULE_SIZE_4,
            Series::V5_0 | Series::V6 => OCA_PML_MODULE_SIZE_5,
        } as usize;
        // SAFETY: libmpi stays loaded while it runs us.
        let seen = unsafe { loader::named_symbol_size(c"mca_pml", symbol(c"mca_pml")?) };
        let host = Self {
            version,
            series,
            object_size,
            item_size,
            list_size,
            pml_module_size,
        };
        let known = KNOWN_LAYOUTS.contains(&sizes) && seen == Some(pml_module_size);
        let frameworks = [
            ("opal", "btl"),
            ("ompi", "pml"),
            ("ompi", "coll"),
            ("ompi", "osc"),
        ];
        (known
            && frameworks
                .iter()
                .all(|(project, name)| host.framework(project, name).is_some()))
        .then_some(host)
    }

    /// Whether this release behaves in that way.
    pub fn has(&self, quirk: Quirk) -> bool {
        quirk.is_in(self.version)
    }

    pub fn framework(&self, project: &str, name: &str) -> Option<NonNull<oca_framework>> {
        let framework = symbol::<oca_framework>(
            &CString::new(format!("{project}_{name}_base_framework")).ok()?,
        )?;
        // SAFETY: a framework begins with the same two static strings in every known series.
        (unsafe { text(framework.as_ref().name) } == name).then_some(framework)
    }

    /// The components that a framework holds now (opal/mca/base/mca_base_framework.h, 4.0.7 to 5.0.10).
    pub fn components(&self, project: &str, name: &str) -> Vec<(String, *mut oca_component)> {
        let Some(framework) = self.framework(project, name) else {
            return Vec::new();
        };
        // SAFETY: the list follows the head, and each payload is a pointer to a loaded component.
        // We run on the thread that starts MPI, which alone changes these lists.
        unsafe {
            let components = self.payloads::<*mut oca_component>(framework.add(1).cast());
            components
                .into_iter()
                .map(|component| (component_name(component), component))
                .collect()
        }
    }

    /// # Safety
    /// `list` is an `opal_list_t`, or all zeros, and each item carries a `T` after its links.
    pub unsafe fn payloads<T: Copy>(&self, list: NonNull<c_void>) -> Vec<T> {
        // SAFETY: the caller vouches for the list and for the type.
        unsafe { self.items::<T>(list).map(|item| item.read()).collect() }
    }

    /// Where the payloads are.
    ///
    /// # Safety
    /// As for [`Self::payloads`], and the list does not change while the iterator is in use.
    pub unsafe fn items<T>(&self, list: NonNull<c_void>) -> impl Iterator<Item = NonNull<T>> {
        // SAFETY: the sentinel follows the list's object header, and `next` follows an item's.
        unsafe {
            let sentinel = list.byte_add(self.object_size);
            let next = |item: &NonNull<c_void>| {
                item.byte_add(self.object_size)
                    .cast::<Option<NonNull<c_void>>>()
                    .read()
            };
            std::iter::successors(next(&sentinel), next)
                .take_while(move |item| *item != sentinel)
                .take(LONGEST_LIST)
                .map(|item| item.byte_add(self.item_size).cast())
        }
    }

    /// Whether `MPI_Init` has been called, rather than only `MPI_Session_init`
    /// (`ompi_mpi_state_t` in ompi/runtime/mpiruntime.h, 5.0.10).
    pub fn in_world_model(&self) -> bool {
        // SAFETY: the state is a 32-bit integer that starts at zero.
        unsafe { read::<i32>(c"ompi_mpi_state") != Some(0) }
    }
}

pub fn class_size(name: &CStr) -> Option<usize> {
    // SAFETY: every symbol named `*_class` is a class record.
    unsafe { read::<oca_class>(name) }.map(|class| class.size)
}
