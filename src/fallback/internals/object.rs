//! What Open MPI's `OBJ_*` macros do (opal/class/opal_object.h, 4.1.6 and 5.0.10).

use super::confirm::internals;
use ompi::abi::*;
use std::ffi::c_void;
use std::sync::atomic::{AtomicI32, Ordering};

type Method = Option<unsafe extern "C" fn(*mut c_void)>;

fn header(object: *mut c_void) -> *mut oca_object {
    let magic_number = if internals().is_debug_build { 8 } else { 0 };
    object.wrapping_byte_add(magic_number).cast()
}

/// # Safety
/// `object` is live for as long as the result is used.
unsafe fn references<'a>(object: *mut c_void) -> &'a AtomicI32 {
    // SAFETY: Open MPI changes the count atomically wherever there are threads.
    unsafe { AtomicI32::from_ptr(&raw mut (*header(object)).references) }
}

/// # Safety
/// `methods` is a class's list of constructors or destructors, and they may run on `object`.
unsafe fn run(methods: *mut c_void, object: *mut c_void) {
    let mut next = methods.cast::<Method>();
    // SAFETY: the list ends with a null pointer.
    unsafe {
        while let Some(method) = next.read() {
            method(object);
            next = next.add(1);
        }
    }
}

/// # Safety
/// `object` is live.
pub unsafe fn class_of(object: *mut c_void) -> *const oca_class {
    // SAFETY: the caller vouches for the object.
    unsafe { (*header(object)).class_ }
}

/// Makes an object with one reference, and runs no constructor.
///
/// # Safety
/// `object` is writable for the size of an object's header.
pub unsafe fn write_header(object: *mut c_void, class: *const oca_class) {
    let half = u64::from(OCA_OBJECT_MAGIC_HALF);
    // SAFETY: both writes lie in the header.
    unsafe {
        if internals().is_debug_build {
            object.cast::<u64>().write(half << 32 | half);
        }
        header(object).write(oca_object {
            class_: class,
            references: 1,
        });
    }
}

/// # Safety
/// `class` is one of Open MPI's, and `object` is writable for its size.
pub unsafe fn construct(object: *mut c_void, class: *mut oca_class) {
    // SAFETY: initialising a class again does nothing, and gives it its list of constructors.
    unsafe {
        (internals().initialize_class)(class);
        write_header(object, class);
        run((*class).constructors, object);
    }
}

/// # Safety
/// `object` is live.
pub unsafe fn retain(object: *mut c_void) {
    // SAFETY: the caller vouches for the object.
    unsafe { references(object) }.fetch_add(1, Ordering::Relaxed);
}

/// # Safety
/// The caller owns a reference to `object`, which came from `malloc`.
pub unsafe fn release(object: *mut c_void) {
    // SAFETY: whoever gives up the last reference destroys the object.
    unsafe {
        if references(object).fetch_sub(1, Ordering::AcqRel) == 1 {
            run((*class_of(object)).destructors, object);
            libc::free(object);
        }
    }
}

/// What `opal_list_append` does (opal/class/opal_list.h, 4.1.6 and 5.0.10).
///
/// # Safety
/// `list` is a list that no other thread uses, and `item` a list item that is on no list.
pub unsafe fn append_to_list(list: *mut c_void, item: *mut c_void) {
    let host = internals().host;
    let links = |item: *mut c_void| {
        item.wrapping_byte_add(host.object_size)
            .cast::<oca_list_links>()
    };
    // SAFETY: a list is a header, a sentinel item and a length. Only a debug build's items have the
    // last two links.
    unsafe {
        let sentinel = list.byte_add(host.object_size);
        let last = (*links(sentinel)).previous;
        (*links(item)).previous = last;
        (*links(item)).next = sentinel;
        (*links(last)).next = item;
        (*links(sentinel)).previous = item;
        *sentinel.byte_add(host.item_size).cast::<usize>() += 1;
        if internals().is_debug_build {
            (*links(item)).lists = 1;
            (*links(item)).list = list;
        }
    }
}
