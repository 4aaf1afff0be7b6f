//! Libraries and symbols that are already in the process.

use once_cell::sync::OnceCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// Copies a C string; null reads as empty.
///
/// # Safety
/// `pointer` is null or points to a terminated string.
pub unsafe fn text(pointer: *const c_char) -> String {
    match pointer.is_null() {
        true => String::new(),
        // SAFETY: the caller vouches for the terminator.
        false => unsafe { CStr::from_ptr(pointer) }
            .to_string_lossy()
            .into_owned(),
    }
}

/// A reference to a loaded library, which keeps it loaded; or the global scope.
pub struct Library(*mut c_void);

// SAFETY: the loader's handles belong to the process, and its functions are thread-safe.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// The library of that name if it is loaded, `Ok(None)` if it only could be, else the
    /// loader's complaint. glibc searches for the file even under `RTLD_NOLOAD`, and reports an
    /// error only when it finds no usable one.
    pub fn search(name: &CStr) -> Result<Option<Self>, String> {
        // SAFETY: RTLD_NOLOAD runs none of the library's code.
        unsafe { Self::open(name, libc::RTLD_LAZY | libc::RTLD_NOLOAD) }
    }

    /// # Safety
    /// Unless `flags` forbid loading, the library's constructors run, and may do anything.
    pub unsafe fn open(name: &CStr, flags: c_int) -> Result<Option<Self>, String> {
        // SAFETY: the name is terminated; the caller vouches for the rest.
        let handle = unsafe { libc::dlopen(name.as_ptr(), flags) };
        match handle.is_null() {
            false => Ok(Some(Self(handle))),
            true => take_error().map_or(Ok(None), Err),
        }
    }

    /// The first loaded library whose file name starts with `prefix`. Touches no file.
    pub fn loaded(prefix: &str) -> Option<Self> {
        Self::search(&loaded_path(prefix)?).ok()?
    }

    /// The loaded library at `path`, which something else keeps loaded. If the global scope takes
    /// `own_symbol` from it, that scope stands for it: opening a library with many dependencies
    /// costs the loader more than 100,000 instructions, even when it is loaded.
    pub fn in_use(path: &CStr, own_symbol: &CStr) -> Option<Self> {
        let provider = global(own_symbol).and_then(|symbol| path_of(symbol.as_ptr()));
        match provider.as_deref() == Some(path) {
            true => Some(Self(libc::RTLD_DEFAULT)),
            false => Self::search(path).ok()?,
        }
    }

    /// A symbol of this library or of one that it needs.
    pub fn symbol<T>(&self, name: &CStr) -> Option<NonNull<T>> {
        lookup(self.0, name)
    }

    /// # Safety
    /// As for [`as_function`].
    pub unsafe fn function<F: Copy>(&self, name: &CStr) -> F {
        // SAFETY: the caller vouches for the type.
        unsafe { as_function(self.symbol(name)) }
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        if self.0 != libc::RTLD_DEFAULT {
            // SAFETY: the handle came from dlopen and is closed once.
            unsafe { libc::dlclose(self.0) };
        }
    }
}

/// # Safety
/// `F` is `Option<unsafe extern "C" fn(..)>` with the signature of the function at `address`.
pub unsafe fn as_function<F: Copy>(address: Option<NonNull<c_void>>) -> F {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: an optional function pointer has the layout of a nullable address.
    unsafe { std::mem::transmute_copy(&address) }
}

/// A symbol in the global scope.
pub fn global<T>(name: &CStr) -> Option<NonNull<T>> {
    lookup(libc::RTLD_DEFAULT, name)
}

fn lookup<T>(handle: *mut c_void, name: &CStr) -> Option<NonNull<T>> {
    if crate::faults::is_sabotaged(name.to_bytes()) {
        return None;
    }
    // SAFETY: the handle is live or the default one, and the name is terminated.
    let found = NonNull::new(unsafe { libc::dlsym(handle, name.as_ptr()) });
    if found.is_none() {
        // The application must not find our failure in its next `dlerror`.
        take_error();
    }
    found.map(NonNull::cast)
}

fn take_error() -> Option<String> {
    // SAFETY: dlerror returns null or a string that lasts until this thread's next loader call.
    Some(unsafe { text(libc::dlerror()) }).filter(|message| !message.is_empty())
}

/// Shows each loaded library to `is_last` until that says yes. It must not panic.
pub fn each_loaded(mut is_last: &mut dyn FnMut(&libc::dl_phdr_info) -> bool) {
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        data: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a live record, and our own `data`.
        unsafe { (*data.cast::<&mut dyn FnMut(&libc::dl_phdr_info) -> bool>())(&*info) }.into()
    }

    // SAFETY: `visit` takes `data` for the type that it has.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut is_last).cast()) };
}

/// The path of the first loaded library whose file name starts with `prefix`.
pub fn loaded_path(prefix: &str) -> Option<CString> {
    find_loaded(prefix).map(|(path, _)| path)
}

/// An address inside that library: that of its program headers.
pub fn loaded_address(prefix: &str) -> Option<*const c_void> {
    find_loaded(prefix).map(|(_, address)| address)
}

fn find_loaded(prefix: &str) -> Option<(CString, *const c_void)> {
    let mut found = None;
    each_loaded(&mut |library| {
        // SAFETY: the loader's records have terminated names, so a string follows any slash, and
        // the comparison reads no more of the prefix than its length.
        unsafe {
            let slash = libc::strrchr(library.dlpi_name, b'/'.into()).cast_const();
            let file = if slash.is_null() {
                library.dlpi_name
            } else {
                slash.add(1)
            };
            if libc::strncmp(file, prefix.as_ptr().cast(), prefix.len()) == 0 {
                let path = CStr::from_ptr(library.dlpi_name).to_owned();
                found = Some((path, library.dlpi_phdr.cast()));
            }
        }
        found.is_some()
    });
    found
}

/// The library's segment of that type that holds `address`.
pub(crate) fn segment(
    library: &libc::dl_phdr_info,
    kind: u32,
    address: usize,
) -> Option<&libc::Elf64_Phdr> {
    // SAFETY: the loader's records point to that many program headers.
    let segments =
        unsafe { std::slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()) };
    let offset = (address as u64).checked_sub(library.dlpi_addr)?;
    segments.iter().find(|segment| {
        segment.p_type == kind && offset.wrapping_sub(segment.p_vaddr) < segment.p_memsz
    })
}

/// Whether this is in a static that may be written. A `const` one that holds pointers lies in a
/// writable segment too, in the part that the loader protects after relocating it.
pub fn is_writable_static<T>(place: *const T) -> bool {
    let mut writable = false;
    each_loaded(&mut |library| {
        let loaded = segment(library, libc::PT_LOAD, place.addr());
        writable = loaded.is_some_and(|loaded| {
            loaded.p_flags & libc::PF_W != 0
                && segment(library, libc::PT_GNU_RELRO, place.addr()).is_none()
        });
        loaded.is_some()
    });
    writable
}

/// The path of the library that holds `address`. Unlike `dladdr`, it reads no symbol table.
pub fn path_of(address: *const c_void) -> Option<CString> {
    let mut found = None;
    each_loaded(&mut |library| {
        if segment(library, libc::PT_LOAD, address.addr()).is_some() {
            // SAFETY: the loader's records have terminated names.
            found = Some(unsafe { CStr::from_ptr(library.dlpi_name) }.to_owned());
        }
        found.is_some()
    });
    found
}

/// The size of the exported symbol at `address`.
pub fn symbol_size(address: NonNull<c_void>) -> Option<usize> {
    const RTLD_DL_SYMENT: c_int = 1;
    let mut info = MaybeUninit::<libc::Dl_info>::uninit();
    let mut symbol: *const libc::Elf64_Sym = std::ptr::null();
    // SAFETY: dladdr1 only compares the address, and leaves `symbol` null or pointing into the
    // library's symbol table.
    unsafe {
        libc::dladdr1(
            address.as_ptr(),
            info.as_mut_ptr(),
            (&raw mut symbol).cast(),
            RTLD_DL_SYMENT,
        );
        symbol.as_ref().map(|symbol| symbol.st_size as usize)
    }
}

/// Keeps our own library loaded for the life of the process, by a reference that is never given
/// back. `RTLD_NODELETE` would not do: glibc 2.17 ignores it for a library that is already loaded.
pub fn pin_self() -> Option<()> {
    static OWN: OnceCell<Option<Library>> = OnceCell::new();
    let own = OWN.get_or_init(|| Library::search(&path_of(pin_self as *const c_void)?).ok()?);
    own.is_some().then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::AtomicU8;

    #[test]
    fn an_address_leads_to_its_library() {
        let path = path_of(global(c"dlsym").unwrap().as_ptr()).unwrap();
        assert!(
            Library::search(&path)
                .unwrap()
                .unwrap()
                .symbol::<u8>(c"dlsym")
                .is_some()
        );
        assert_eq!(path_of(std::ptr::null()), None);
    }

    #[test]
    fn only_a_mutable_static_is_writable() {
        static MUTABLE: AtomicU8 = AtomicU8::new(1);
        static PLAIN: u8 = 1;
        static RELOCATED: &u8 = &PLAIN;
        assert!(is_writable_static(&raw const MUTABLE));
        assert!(!is_writable_static(&raw const PLAIN));
        assert!(!is_writable_static(&raw const RELOCATED));
        assert!(!is_writable_static(std::ptr::null::<u8>()));
    }
}
