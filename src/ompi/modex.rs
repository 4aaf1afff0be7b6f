//! Sends and receives strings in the modex, the exchange between ranks that start-up makes anyway.
//!
//! A plain get would wait for the key, on another host for ever, and a rank without the plugin
//! never puts one. So each get here says how far to look.
//!
//! Open MPI 4 reaches PMIx through a table of functions (opal/mca/pmix/pmix.h, 4.1.6), and 5 calls
//! it directly (opal/mca/pmix/pmix-internal.h, 5.0.10).

use crate::abi::*;
use crate::host::{self, Host, function};
use crate::phase::{AfterModex, BeforeModex, Runtime};
use facts::Quirk;
use loader::text;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{NonNull, null_mut};
use std::time::{Duration, Instant};

pub const HOST_NAME: &CStr = c"pmix.hname";

/// Takes what this host's PMIx server has.
const LOOK_HERE: [Directive; 1] = [Directive::Flag(c"pmix.immediate")];

/// Fetches all that the rank has put, whether or not the key is among it. Open MPI 5's daemons
/// can lack the values of other hosts even after an exchange that collected them.
const ASK_ITS_HOST: [Directive; 2] = [
    Directive::Flag(c"pmix.get.refresh"),
    Directive::Seconds(c"pmix.timeout", TIMEOUT),
];

/// After one answer that took anywhere near this long, a reader asks no other host.
const TIMEOUT: Duration = Duration::from_secs(10);

enum Directive {
    Flag(&'static CStr),
    Seconds(&'static CStr, Duration),
}

impl Directive {
    /// Key, type and value, given an interface's numbers for the two types.
    fn parts(&self, boolean: u32, integer: u32) -> (&'static CStr, u32, usize) {
        match *self {
            Self::Flag(key) => (key, boolean, 1),
            Self::Seconds(key, time) => (key, integer, time.as_secs() as usize),
        }
    }
}

/// Sends `value` to every rank.
pub fn send(host: &BeforeModex, key: &CStr, value: &str) -> Option<()> {
    let value = CString::new(value).ok()?;
    let data = value.as_ptr().expose_provenance();
    // SAFETY: each interface gets the value type of its series, and copies what it keeps.
    let status = unsafe {
        if host.has(Quirk::PmixFunctionTable) {
            let mut item = Object::value(host, key, OCA_OPAL_STRING, data)?;
            table()?.put?(OCA_PMIX_GLOBAL as _, item.address())
        } else {
            let mut value = oca_pmix_value {
                kind: OCA_PMIX_STRING as _,
                data: [data, 0, 0],
            };
            function::<oca_pmix_put_fn>(c"PMIx_Put")?(
                OCA_PMIX_GLOBAL as _,
                key.as_ptr(),
                &mut value,
            )
        }
    };
    (status == 0).then_some(())
}

/// Reads what a rank of this job sent, given its number and the key.
pub type Reader<'a> = Box<dyn FnMut(u32, &CStr) -> Option<String> + 'a>;

pub fn reader(host: &AfterModex) -> Option<Reader<'_>> {
    let with = |options: &[Directive]| match host.has(Quirk::PmixFunctionTable) {
        true => table_reader(host, options),
        false => direct_reader(options),
    };
    let (mut here, mut there) = (with(&LOOK_HERE)?, Some(with(&ASK_ITS_HOST)?));
    Some(Box::new(move |rank, key| {
        here(rank, key).or_else(|| {
            let start = Instant::now();
            let found = there.as_mut()?(rank, key);
            if start.elapsed() > TIMEOUT / 2 {
                there = None;
            }
            found
        })
    }))
}

fn direct_reader<'a>(directives: &[Directive]) -> Option<Reader<'a>> {
    // SAFETY: the types of 5 and later.
    let (get, info) = unsafe {
        (
            function::<oca_pmix_get_fn>(c"PMIx_Get")?,
            host::read::<oca_process_info_5>(c"opal_process_info")?,
        )
    };
    let option = |directive: &Directive| {
        let (name, kind, data) = directive.parts(OCA_PMIX_BOOL, OCA_PMIX_INT);
        oca_pmix_info {
            key: std::array::from_fn(|at| name.to_bytes().get(at).map_or(0, |c| *c as c_char)),
            flags: 0,
            value: oca_pmix_value {
                kind: kind as _,
                data: [data, 0, 0],
            },
        }
    };
    let options: Vec<_> = directives.iter().map(option).collect();
    Some(Box::new(move |rank, key| {
        let mut value = null_mut();
        // SAFETY: on success PMIx hands us an allocated value.
        unsafe {
            if get(
                &oca_pmix_proc { rank, ..info.proc_ },
                key.as_ptr(),
                options.as_ptr(),
                options.len(),
                &mut value,
            ) != 0
            {
                return None;
            }
            let found = value.as_ref()?;
            let string =
                (u32::from(found.kind) == OCA_PMIX_STRING).then(|| take_string(found.data[0]));
            libc::free(value.cast());
            string
        }
    }))
}

fn table() -> Option<oca_opal_pmix> {
    // SAFETY: 4.x's table begins with these members.
    unsafe { host::read(c"opal_pmix") }
}

fn table_reader<'a>(host: &'a Runtime, directives: &[Directive]) -> Option<Reader<'a>> {
    let (get, me) = (table()?.get?, host.process_name()?);
    let item = |directive: &Directive| {
        let (key, kind, data) = directive.parts(OCA_OPAL_BOOL, OCA_OPAL_INT);
        Object::value(host, key, kind, data)
    };
    let mut items: Vec<_> = directives.iter().map(item).collect::<Option<_>>()?;
    let mut options = Object::list_of(host, &mut items);
    Some(Box::new(move |rank, key| {
        let _linked_into_options = &items;
        let mut value = null_mut();
        // SAFETY: the list is only read. On success we are handed an allocated value, whose
        // destructor would free just its key and its string.
        unsafe {
            if get(
                &oca_process_name { rank, ..me },
                key.as_ptr(),
                options.address(),
                &mut value,
            ) != 0
            {
                return None;
            }
            let found = NonNull::new(value)?
                .byte_add(host.item_size)
                .cast::<oca_opal_value>()
                .read();
            libc::free(found.key.cast_mut().cast());
            libc::free(value);
            (u32::from(found.kind) == OCA_OPAL_STRING).then(|| take_string(found.data))
        }
    }))
}

/// # Safety
/// `address` is null, or an allocated string that nobody else will use.
unsafe fn take_string(address: usize) -> String {
    let pointer = std::ptr::with_exposed_provenance_mut::<c_char>(address);
    // SAFETY: the caller vouches for the string.
    unsafe {
        let string = text(pointer);
        libc::free(pointer.cast());
        string
    }
}

/// An object of 4.x, as words. It needs no class, since Open MPI only reads it.
struct Object(Vec<usize>);

const WORD: usize = size_of::<usize>();

impl Object {
    fn address(&mut self) -> *mut c_void {
        self.0.as_mut_ptr().cast()
    }

    /// The key must outlive the object.
    fn value(host: &Host, key: &CStr, kind: u32, data: usize) -> Option<Self> {
        let mut words = vec![0; host::class_size(c"opal_value_t_class")?.div_ceil(WORD)];
        let payload = words
            .get_mut(host.item_size / WORD..)?
            .get_mut(..size_of::<oca_opal_value>() / WORD)?;
        // SAFETY: the slice has the payload's size and alignment.
        unsafe {
            payload
                .as_mut_ptr()
                .cast::<oca_opal_value>()
                .write(oca_opal_value {
                    key: key.as_ptr(),
                    kind: kind as _,
                    data,
                })
        };
        Some(Self(words))
    }

    /// A list is an object, a sentinel item and a length; an item is an object and two links,
    /// to the next and to the previous one (opal/class/opal_list.h, 4.1.6).
    fn list_of(host: &Host, items: &mut [Self]) -> Self {
        let mut list = Self(vec![0; host.list_size / WORD]);
        let header = host.object_size / WORD;
        let sentinel = list.address().expose_provenance() + host.object_size;
        let mut ring = vec![sentinel];
        ring.extend(
            items
                .iter_mut()
                .map(|item| item.address().expose_provenance()),
        );
        ring.push(sentinel);
        for (item, around) in items.iter_mut().zip(ring.windows(3)) {
            item.0[header..][..2].copy_from_slice(&[around[2], around[0]]);
        }
        list.0[2 * header..][..2].copy_from_slice(&[ring[1], ring[items.len()]]);
        list.0[header + host.item_size / WORD] = items.len();
        list
    }
}
