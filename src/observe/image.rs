//! Text that a library carries, read from its image in memory so that no file is opened.

use libc::{Elf64_Phdr, PF_R, PF_W, PT_LOAD, PT_NOTE};
use std::ffi::{CStr, CString, c_void};

/// Shows `read` each segment that `wanted` picks in the loaded library that holds `address`.
/// `wanted` also gets all of the library's segments. Neither may panic or call the loader.
fn each_segment(
    address: *const c_void,
    wanted: fn(&Elf64_Phdr, &[Elf64_Phdr]) -> bool,
    read: &mut dyn FnMut(&[u8]),
) {
    loader::each_loaded(&mut |library| {
        // SAFETY: the loader's records point to that many program headers.
        let segments =
            unsafe { std::slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()) };
        let is_mapped = |offset: u64| {
            segments.iter().any(|segment| {
                segment.p_type == PT_LOAD && offset.wrapping_sub(segment.p_vaddr) < segment.p_memsz
            })
        };
        if !(address.addr() as u64)
            .checked_sub(library.dlpi_addr)
            .is_some_and(is_mapped)
        {
            return false;
        }
        for segment in segments {
            if wanted(segment, segments) && is_mapped(segment.p_vaddr) {
                let start = library.dlpi_addr.wrapping_add(segment.p_vaddr) as *const u8;
                // SAFETY: the segment is mapped and holds constants, and the loader unloads nothing
                // while it shows us its libraries.
                read(unsafe { std::slice::from_raw_parts(start, segment.p_filesz as usize) });
            }
        }
        true
    });
}

/// Constants have segments of their own, or with some linkers share that of the code.
fn holds_constants(segment: &Elf64_Phdr, all: &[Elf64_Phdr]) -> bool {
    let is_read_only = |one: &Elf64_Phdr| one.p_type == PT_LOAD && one.p_flags == PF_R;
    match all.iter().any(is_read_only) {
        true => is_read_only(segment),
        false => segment.p_type == PT_LOAD && segment.p_flags & (PF_R | PF_W) == PF_R,
    }
}

/// What follows the first `marker` in `bytes`. For a marker this short, `memchr` on its last byte
/// costs a fraction of `memmem`.
fn after<'a>(bytes: &'a [u8], marker: &[u8]) -> Option<&'a [u8]> {
    let (last, mut rest) = (*marker.last()?, bytes);
    loop {
        // SAFETY: the length is that of the slice.
        let found = unsafe { libc::memchr(rest.as_ptr().cast(), last.into(), rest.len()) };
        // Null, for none, lies below the slice.
        rest = rest.get(found.addr().checked_sub(rest.as_ptr().addr())? + 1..)?;
        if bytes[..bytes.len() - rest.len()].ends_with(marker) {
            return Some(rest);
        }
    }
}

/// The CUDA driver functions that the library at `address` names. This finds both the undefined
/// symbols of one that is linked to libcuda, and the names that another hands to `dlsym`.
pub fn driver_functions(address: *const c_void) -> Vec<CString> {
    let mut names = Vec::new();
    each_segment(address, holds_constants, &mut |bytes| {
        collect_driver_functions(bytes, &mut names)
    });
    names
}

/// The start of the name of the function by which memory from `cuMemMap` is recognised.
pub const RECOGNISES_VMM: &[u8] = b"cuMemRetainAllocationH";

/// Whether the library at `address` has `text` among its constants. The rarer the last byte of
/// `text`, the less this costs.
pub fn mentions(address: *const c_void, text: &[u8]) -> bool {
    let mut is_found = false;
    each_segment(address, holds_constants, &mut |bytes| {
        is_found = is_found || after(bytes, text).is_some()
    });
    is_found
}

/// Takes each whole string that is spelt like `cuMemAlloc_v2`.
fn collect_driver_functions(bytes: &[u8], names: &mut Vec<CString>) {
    const SHORTEST: usize = "cuInit".len();
    let mut rest = bytes;
    while let Some(tail) = after(rest, b"\0cu") {
        rest = tail;
        let string = &bytes[bytes.len() - tail.len() - "cu".len()..];
        let is_identifier = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        if tail.first().is_some_and(u8::is_ascii_uppercase)
            && let Ok(name) = CStr::from_bytes_until_nul(string)
            && name.count_bytes() >= SHORTEST
            && name.to_bytes().iter().all(is_identifier)
        {
            names.push(name.into());
        }
    }
}

/// The branches of kernel module that the libcuda at `address` declares that it can run on. They
/// are in its ELF note `.note.cuda.fwd_compatibility` (seen in 575.57.08).
pub fn supported_branches(address: *const c_void) -> Vec<u32> {
    let mut branches = Vec::new();
    each_segment(
        address,
        |segment, _| segment.p_type == PT_NOTE,
        &mut |note| branches.extend(branches_in(note).unwrap_or_default()),
    );
    branches
}

fn branches_in(note: &[u8]) -> Option<Vec<u32>> {
    let list = after(note, br#""driver":["#)?;
    let list = str::from_utf8(list.split(|byte| *byte == b']').next()?).ok()?;
    list.split(',')
        .map(|branch| branch.trim().parse().ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_function_names_count() {
        let mut names = Vec::new();
        let strings =
            b"\0cuInit\0cuMemAlloc_v2\0cuMemcpy failed\0cuda_get\0cuX\0our_cuInit\0cuUnfinished";
        collect_driver_functions(strings, &mut names);
        assert_eq!(names, [c"cuInit".into(), CString::from(c"cuMemAlloc_v2")]);
    }

    #[test]
    fn a_note_lists_branches_or_is_ignored() {
        let note = br#"{"format":1,"driver":[535, 550],"device":[1,2]}"#;
        assert_eq!(branches_in(note), Some(vec![535, 550]));
        assert_eq!(branches_in(br#"{"driver":["535"]}"#), None);
        assert_eq!(branches_in(b"GNU"), None);
    }
}
