//! The words through which a loaded library calls the functions of another.

use std::ffi::{CStr, c_char, c_void};

const DT_NULL: i64 = 0;
const DT_PLTRELSZ: i64 = 2;
const DT_STRTAB: i64 = 5;
const DT_SYMTAB: i64 = 6;
const DT_RELA: i64 = 7;
const DT_RELASZ: i64 = 8;
const DT_JMPREL: i64 = 23;

/// The start of glibc's `struct link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    path: *const c_char,
    dynamic: *const [i64; 2],
}

/// An entry of a library's global offset table.
#[derive(Clone, Copy)]
pub struct Import(usize);

/// The entries for `function` in the library that holds `address`.
pub fn imports_of(function: &CStr, address: *const c_void) -> Vec<Import> {
    const RTLD_DL_LINKMAP: i32 = 2;
    let mut library: *const LinkMap = std::ptr::null();
    // SAFETY: the loader has relocated the library by these same tables, which stay mapped.
    unsafe {
        libc::dladdr1(
            address,
            &mut std::mem::zeroed(),
            (&raw mut library).cast(),
            RTLD_DL_LINKMAP,
        );
        let Some(library) = library.as_ref() else {
            return Vec::new();
        };
        let entries = (0..)
            .map(|index| library.dynamic.add(index).read())
            .take_while(|[tag, _]| *tag != DT_NULL);
        let value = |wanted| {
            entries
                .clone()
                .find(|[tag, _]| *tag == wanted)
                .map_or(0, |[_, value]| value as usize)
        };
        // glibc has added the base to these where the section is writable.
        let table = |tag| {
            value(tag)
                + if value(tag) < library.base {
                    library.base
                } else {
                    0
                }
        };
        let (symbols, names) = (table(DT_SYMTAB) as *const libc::Elf64_Sym, table(DT_STRTAB));
        let relocations = [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)]
            .into_iter()
            .flat_map(|(start, size)| {
                let first = table(start) as *const libc::Elf64_Rela;
                (0..value(size) / size_of::<libc::Elf64_Rela>())
                    .map(move |index| first.add(index).read())
            });
        relocations
            .filter(|relocation| {
                let symbol = symbols.add((relocation.r_info >> 32) as usize);
                CStr::from_ptr((names + (*symbol).st_name as usize) as *const c_char) == function
            })
            .map(|relocation| Import(library.base + relocation.r_offset as usize))
            .collect()
    }
}

impl Import {
    /// False if the page cannot be made writable.
    ///
    /// # Safety
    /// `function` can take the place of the imported one, and no other thread loads a library or
    /// changes this page's protection.
    pub unsafe fn redirect(self, function: usize) -> bool {
        let is_protected = !loader::is_writable_static(self.0 as *const usize);
        // SAFETY: the entry is an aligned word of the table, whose protection we put back.
        unsafe {
            let size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let page = (self.0 - self.0 % size) as *mut c_void;
            if is_protected && libc::mprotect(page, size, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return false;
            }
            (self.0 as *mut usize).write_volatile(function);
            if is_protected {
                libc::mprotect(page, size, libc::PROT_READ);
            }
        }
        true
    }
}
