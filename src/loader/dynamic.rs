//! The dynamic section of a loaded library, which leads to its symbols and relocations.

use crate::library::{each_loaded, segment, symbol_size};
use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

const DT_NULL: i64 = 0;
const DT_SYMTAB: i64 = 6;
const DT_GNU_HASH: i64 = 0x6fff_fef5;

pub struct DynamicSection {
    /// Where the library is loaded.
    pub base: usize,
    entries: *const [i64; 2],
}

impl DynamicSection {
    /// That of the library that holds `address`.
    pub fn of(address: *const c_void) -> Option<Self> {
        let mut found = None;
        each_loaded(&mut |library| {
            segment(library, libc::PT_LOAD, address.addr()).is_some() && {
                // SAFETY: the loader's records point to that many program headers.
                let headers = unsafe {
                    std::slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into())
                };
                let dynamic = headers.iter().find(|one| one.p_type == libc::PT_DYNAMIC);
                found = dynamic.map(|dynamic| Self {
                    base: library.dlpi_addr as usize,
                    entries: (library.dlpi_addr + dynamic.p_vaddr) as *const _,
                });
                true
            }
        });
        found
    }

    /// The value of the entry with that tag.
    ///
    /// # Safety
    /// The library is still loaded.
    pub unsafe fn value(&self, wanted: i64) -> Option<usize> {
        // SAFETY: the section is mapped with its library, and ends in a null entry.
        let entries = (0..).map(|index| unsafe { self.entries.add(index).read() });
        let mut entries = entries.take_while(|[tag, _]| *tag != DT_NULL);
        let [_, value] = entries.find(|[tag, _]| *tag == wanted)?;
        Some(value as usize)
    }

    /// The table to which the entry with that tag points.
    ///
    /// # Safety
    /// The library is still loaded.
    pub unsafe fn table<T>(&self, tag: i64) -> Option<*const T> {
        // SAFETY: the caller vouches for the library.
        let value = unsafe { self.value(tag) }?;
        // glibc has added the base already where the section is writable.
        Some((value + if value < self.base { self.base } else { 0 }) as *const T)
    }

    /// # Safety
    /// The library is still loaded.
    pub unsafe fn symbols(&self) -> Option<*const libc::Elf64_Sym> {
        // SAFETY: the caller vouches for the library.
        unsafe { self.table(DT_SYMTAB) }
    }
}

/// As [`symbol_size`], which reads the library's whole symbol table. Knowing the name, this reads
/// one chain of the hash table.
///
/// # Safety
/// The library that holds `address` stays loaded during the call.
pub unsafe fn named_symbol_size(name: &CStr, address: NonNull<c_void>) -> Option<usize> {
    // SAFETY: the caller vouches for the library.
    unsafe { size_by_hash(name, address) }.or_else(|| symbol_size(address))
}

/// # Safety
/// As for [`named_symbol_size`].
unsafe fn size_by_hash(name: &CStr, address: NonNull<c_void>) -> Option<usize> {
    let section = DynamicSection::of(address.as_ptr())?;
    let step = |hash: u32, byte: &u8| hash.wrapping_mul(33).wrapping_add((*byte).into());
    let hash = name.to_bytes().iter().fold(5381, step);
    // SAFETY: the loader looks symbols up in these same tables. A GNU hash table has four counts, a
    // Bloom filter, the buckets, and then a word for each hashed symbol, which is odd at a chain's end.
    unsafe {
        let (head, symbols) = (section.table::<u32>(DT_GNU_HASH)?, section.symbols()?);
        let [buckets, first_hashed, filter_words, _] = head.cast::<[u32; 4]>().read();
        let bucket_table = head.add(4 + 2 * filter_words as usize);
        let chains = bucket_table.add(buckets as usize);
        let mut index = bucket_table.add(hash.checked_rem(buckets)? as usize).read();
        while index != 0 {
            let word = chains.add(index.checked_sub(first_hashed)? as usize).read();
            let symbol = symbols.add(index as usize).read();
            if section.base + symbol.st_value as usize == address.addr().get() {
                return Some(symbol.st_size as usize);
            }
            index = if word & 1 == 0 { index + 1 } else { 0 };
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::global;

    #[test]
    fn the_hash_table_gives_the_size_that_the_loader_does() {
        for name in [c"_IO_2_1_stdout_", c"tzname", c"getenv", c"dlsym"] {
            let address = global(name).unwrap();
            // SAFETY: libc stays loaded.
            let size = unsafe { size_by_hash(name, address) };
            assert!(size.is_some() && size == symbol_size(address), "{name:?}");
        }
    }
}
