//! The words through which a loaded library calls the functions of another.

use loader::DynamicSection;
use std::ffi::{CStr, c_char, c_void};

const DT_PLTRELSZ: i64 = 2;
const DT_STRTAB: i64 = 5;
const DT_RELA: i64 = 7;
const DT_RELASZ: i64 = 8;
const DT_JMPREL: i64 = 23;

/// An entry of a library's global offset table.
#[derive(Clone, Copy)]
pub struct Import(usize);

/// The entries for `function` in the library that holds `address`.
pub fn imports_of(function: &CStr, address: *const c_void) -> Vec<Import> {
    let Some(library) = DynamicSection::of(address) else {
        return Vec::new();
    };
    // SAFETY: the loader has relocated the library by these same tables, which stay mapped.
    unsafe {
        let Some((symbols, names)) = library.symbols().zip(library.table::<c_char>(DT_STRTAB))
        else {
            return Vec::new();
        };
        let relocations = [(DT_RELA, DT_RELASZ), (DT_JMPREL, DT_PLTRELSZ)]
            .into_iter()
            .filter_map(|(start, size)| {
                library
                    .table::<libc::Elf64_Rela>(start)
                    .zip(library.value(size))
            })
            .flat_map(|(first, bytes)| {
                (0..bytes / size_of::<libc::Elf64_Rela>()).map(move |index| first.add(index).read())
            });
        relocations
            .filter(|relocation| {
                let symbol = symbols.add((relocation.r_info >> 32) as usize);
                CStr::from_ptr(names.add((*symbol).st_name as usize)) == function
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
