//! Stands in for the sends and receives of the PML that won.
//!
//! A staged message travels as its packed bytes, which is what the PML would have sent anyway.

use crate::accelerator::KnownHost;
use crate::failure::{Result, checked, to_mpi_code};
use crate::internals::{Communicator, Datatype, Request, internals};
use crate::memory::{Allocation, Direction};
use crate::pack;
use crate::policy::{self, Caller};
use crate::request::{self, Renew, Transfer, Work};
use crate::self_btl;
use crate::staging::{Block, StandIn};
use ompi::abi::*;
use std::ffi::{c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use verdict::calls::{Arguments, Call, Form, Operation, Peer, Place};

struct Original {
    transfers: oca_pml_transfers,
    add_comm: oca_pml_add_comm_fn,
}

/// Set before Open MPI can call us, and never freed.
static ORIGINAL: AtomicPtr<Original> = AtomicPtr::new(null_mut());

/// Whether a communicator has come by with no table of collectives yet.
static HAS_SEEN_NEW_COMMUNICATOR: AtomicBool = AtomicBool::new(false);

#[inline(always)]
fn original() -> &'static Original {
    // SAFETY: only the functions that `wrap` installs come here.
    unsafe { &*ORIGINAL.load(Ordering::Acquire) }
}

/// # Safety
/// A PML has been selected and is not wrapped, and no other thread uses it.
pub unsafe fn wrap() {
    let ompi = internals();
    // SAFETY: the size of `mca_pml` was confirmed.
    unsafe {
        let (transfers, add_comm) = (ompi.pml_transfers.read(), ompi.pml_add_comm.read());
        ORIGINAL.store(
            Box::into_raw(Box::new(Original {
                transfers,
                add_comm,
            })),
            Ordering::Release,
        );
        ompi.pml_add_comm.write(Some(add_communicator));
        ompi.pml_transfers.write(oca_pml_transfers {
            irecv_init: Some(recv::<PERSISTENT>),
            irecv: Some(recv::<NON_BLOCKING>),
            recv: Some(recv::<BLOCKING>),
            isend_init: Some(isend::<PERSISTENT>),
            isend: Some(isend::<NON_BLOCKING>),
            send: Some(send),
            start: Some(start),
            imrecv: Some(mrecv::<NON_BLOCKING>),
            mrecv: Some(mrecv::<BLOCKING>),
            ..transfers
        });
    }
}

/// # Safety
/// The PML is wrapped, no request of ours exists, and no other thread uses it.
pub unsafe fn unwrap() {
    // SAFETY: as in `wrap`.
    unsafe {
        internals().pml_transfers.write(original().transfers);
        internals().pml_add_comm.write(original().add_comm);
    }
}

/// True shows that Open MPI calls the PML through `mca_pml`, which a build with
/// `--enable-mca-direct` does not, and that a new communicator has null where we expect its table.
pub fn has_seen_new_communicator() -> bool {
    HAS_SEEN_NEW_COMMUNICATOR.load(Ordering::Relaxed)
}

/// Calls one of the PML's own functions.
macro_rules! pml {
    ($function:expr, $($argument:expr),*) => {
        match $function {
            Some(function) => function($($argument),*),
            None => OCA_MPI_ERR_INTERN as c_int,
        }
    };
}

unsafe extern "C" fn add_communicator(communicator: *mut c_void) -> c_int {
    // SAFETY: Open MPI meant to make this very call.
    unsafe {
        if Communicator(communicator).table().is_null() {
            HAS_SEEN_NEW_COMMUNICATOR.store(true, Ordering::Relaxed);
        }
        pml!(original().add_comm, communicator)
    }
}

const BLOCKING: usize = 0;
const NON_BLOCKING: usize = 1;
const PERSISTENT: usize = 2;
const FORMS: [Form; 3] = [Form::Blocking, Form::NonBlocking, Form::Persistent];

/// All of a call but its data.
struct Envelope {
    call: Call,
    work: Work,
    /// A matched receive is not told its communicator, source and tag.
    address: Option<(Communicator, c_int, c_int)>,
    /// The caller's request, or for a blocking receive its status.
    result: *mut c_void,
}

fn send_operation(mode: c_uint) -> Operation {
    match mode {
        OCA_SEND_SYNCHRONOUS => Operation::Ssend,
        OCA_SEND_BUFFERED => Operation::Bsend,
        OCA_SEND_READY => Operation::Rsend,
        _ => Operation::Send,
    }
}

unsafe extern "C" fn send(
    buffer: *mut c_void,
    count: usize,
    datatype: *mut c_void,
    peer: c_int,
    tag: c_int,
    mode: c_uint,
    communicator: *mut c_void,
) -> c_int {
    let envelope = move || Envelope {
        call: Call::new(send_operation(mode), Form::Blocking),
        work: Work::Send,
        address: Some((Communicator(communicator), peer, tag)),
        result: null_mut(),
    };
    // SAFETY: the arguments are Open MPI's, but for a stand-in of as many bytes.
    unsafe {
        carry(
            buffer,
            count,
            datatype,
            null_mut(),
            envelope,
            move |buffer, count, datatype, _| {
                pml!(
                    original().transfers.send,
                    buffer,
                    count,
                    datatype,
                    peer,
                    tag,
                    mode,
                    communicator
                )
            },
        )
    }
}

unsafe extern "C" fn isend<const FORM: usize>(
    buffer: *mut c_void,
    count: usize,
    datatype: *mut c_void,
    peer: c_int,
    tag: c_int,
    mode: c_uint,
    communicator: *mut c_void,
    result: *mut c_void,
) -> c_int {
    let envelope = move || Envelope {
        call: Call::new(send_operation(mode), FORMS[FORM]),
        work: Work::Send,
        address: Some((Communicator(communicator), peer, tag)),
        result,
    };
    let transfers = &original().transfers;
    let function = if FORM == PERSISTENT {
        transfers.isend_init
    } else {
        transfers.isend
    };
    // SAFETY: as in `send`.
    unsafe {
        carry(
            buffer,
            count,
            datatype,
            result,
            envelope,
            move |buffer, count, datatype, result| {
                pml!(
                    function,
                    buffer,
                    count,
                    datatype,
                    peer,
                    tag,
                    mode,
                    communicator,
                    result
                )
            },
        )
    }
}

unsafe extern "C" fn recv<const FORM: usize>(
    buffer: *mut c_void,
    count: usize,
    datatype: *mut c_void,
    peer: c_int,
    tag: c_int,
    communicator: *mut c_void,
    result: *mut c_void,
) -> c_int {
    let envelope = move || Envelope {
        call: Call::new(Operation::Recv, FORMS[FORM]),
        work: Work::Receive,
        address: Some((Communicator(communicator), peer, tag)),
        result,
    };
    let transfers = &original().transfers;
    let function = [transfers.recv, transfers.irecv, transfers.irecv_init][FORM];
    // SAFETY: as in `send`.
    unsafe {
        carry(
            buffer,
            count,
            datatype,
            result,
            envelope,
            move |buffer, count, datatype, result| {
                pml!(
                    function,
                    buffer,
                    count,
                    datatype,
                    peer,
                    tag,
                    communicator,
                    result
                )
            },
        )
    }
}

unsafe extern "C" fn mrecv<const FORM: usize>(
    buffer: *mut c_void,
    count: usize,
    datatype: *mut c_void,
    message: *mut c_void,
    result: *mut c_void,
) -> c_int {
    let envelope = move || Envelope {
        call: Call::new(Operation::Mrecv, FORMS[FORM]),
        work: Work::Receive,
        address: None,
        result,
    };
    let transfers = &original().transfers;
    let function = if FORM == BLOCKING {
        transfers.mrecv
    } else {
        transfers.imrecv
    };
    // SAFETY: as in `send`.
    unsafe {
        carry(
            buffer,
            count,
            datatype,
            result,
            envelope,
            move |buffer, count, datatype, result| {
                pml!(function, buffer, count, datatype, message, result)
            },
        )
    }
}

/// `MPI_Start` calls each request's own function, but the collectives and osc/pt2pt come here.
unsafe extern "C" fn start(count: usize, requests: *mut *mut c_void) -> c_int {
    // SAFETY: the caller passes that many requests, of which some may be null.
    to_mpi_code(|| unsafe {
        (0..count)
            .map(|index| requests.add(index))
            .try_for_each(|place| {
                checked(
                    match !(*place).is_null() && request::is_wrapper(Request(*place)) {
                        true => request::start(1, place),
                        false => pml!(original().transfers.start, 1, place),
                    },
                )
            })
    })
}

/// Calls the PML with a buffer, a count, a datatype and a place for the result.
trait Post: Fn(*mut c_void, usize, *mut c_void, *mut c_void) -> c_int {}
impl<F: Fn(*mut c_void, usize, *mut c_void, *mut c_void) -> c_int> Post for F {}

/// The path of a host message ends here, with no lock and no allocation.
///
/// # Safety
/// The arguments are those of a call of the PML, which `post` makes.
#[inline(always)]
unsafe fn carry(
    buffer: *mut c_void,
    count: usize,
    datatype: *mut c_void,
    result: *mut c_void,
    envelope: impl FnOnce() -> Envelope,
    post: impl Post,
) -> c_int {
    // SAFETY: the PML would read the datatype too.
    let block = Block::new(buffer, count, unsafe { Datatype::new(datatype) });
    if block.is_empty() && policy::hides_unused(block.buffer) {
        return post(std::ptr::null_mut(), count, datatype, result);
    }
    if block.is_plainly_on_host() {
        let _known = KnownHost::of(&block);
        return post(buffer, count, datatype, result);
    }
    // SAFETY: the caller vouches for the arguments.
    unsafe { carry_device_memory(block, &envelope(), &post) }
}

/// # Safety
/// As for [`carry`].
#[inline(never)]
unsafe fn carry_device_memory(block: Block, envelope: &Envelope, post: &dyn Post) -> c_int {
    let post = |block: Block, result| {
        post(
            block.buffer as *mut c_void,
            block.count,
            block.datatype.handle(),
            result,
        )
    };
    // SAFETY: the caller vouches for the arguments.
    to_mpi_code(|| unsafe {
        pack::take_failure()?;
        match block.device_memory()? {
            Some(memory) if must_stage(&block, envelope, &memory) => {
                stage(block, envelope, &memory, post)
            }
            _ => checked(post(block, envelope.result)),
        }
    })
}

/// # Safety
/// The envelope's communicator is live.
unsafe fn must_stage(block: &Block, envelope: &Envelope, memory: &Allocation) -> bool {
    let (mut is_own, mut is_wildcard) = (false, true);
    if let Some((communicator, peer, _)) = envelope.address {
        // SAFETY: the caller vouches for it, and no user's buffer comes before the first communicator.
        let ranks = unsafe { communicator.ranks() };
        (is_own, is_wildcard) = (
            !ranks.is_inter && peer == ranks.own,
            peer == OCA_MPI_ANY_SOURCE,
        );
    }
    // A receive cannot see what it is sent from, so it assumes the worse, which is host memory. Only
    // staging must also allow for a wildcard's message coming from this rank.
    let is_receive = envelope.work == Work::Receive;
    let fears_own = !self_btl::copies_to_device() && (is_own || (is_wildcard && policy::stages()));
    let is_own = if is_receive { fears_own } else { is_own };
    let arguments = Arguments {
        source: if is_receive {
            Place::Host
        } else {
            Place::Device
        },
        layout: block.layout(Some(memory), block.count > 1 || policy::packs_any_padding()),
        peer: if is_own { Peer::Own } else { Peer::Other },
        bytes: block.bytes(),
        ..Arguments::default()
    };
    // The collectives have the negative tags (ompi/mca/coll/base/coll_tags.h, 4.1.6 and 5.0.10).
    let caller = match envelope.address {
        Some((_, _, ..OCA_MPI_ANY_TAG)) => Caller::Collective,
        _ => Caller::Program,
    };
    policy::must_stage(envelope.call, &arguments, [Some(memory), None], caller)
}

/// # Safety
/// As for [`carry`].
unsafe fn stage(
    block: Block,
    envelope: &Envelope,
    memory: &Allocation,
    post: impl Fn(Block, *mut c_void) -> c_int,
) -> Result {
    let direction = if envelope.work == Work::Send {
        Direction::FromUser
    } else {
        Direction::ToUser
    };
    let stand_in = StandIn::packed(block, memory, direction)?;
    let bytes = Block::of_bytes(stand_in.argument, block.bytes());
    let transfer = Transfer {
        work: envelope.work,
        stand_ins: [Some(stand_in), None],
        renew: renewal(envelope, &bytes),
    };
    let post = |result| {
        let _known = KnownHost::of(&bytes);
        post(bytes, result)
    };
    if envelope.call.form != Form::Blocking {
        let (is_persistent, request) = (
            envelope.call.form == Form::Persistent,
            envelope.result.cast(),
        );
        let communicator = envelope.address.map(|(communicator, ..)| communicator);
        // SAFETY: the result of these forms is a request.
        return unsafe {
            request::post(transfer, is_persistent, communicator, request, |inner| {
                post(inner.cast())
            })
        };
    }
    // We need the size of the message even where the program ignores the status.
    let mut own_status = MaybeUninit::<oca_status>::zeroed();
    let status = if envelope.result.is_null() {
        own_status.as_mut_ptr()
    } else {
        envelope.result.cast()
    };
    // SAFETY: the status is writable, and the operation begins and ends here.
    unsafe {
        ((*status).bytes, (*status).cancelled) = (0, 0);
        transfer.begin()?;
        transfer.end(post(status.cast()), status)
    }
}

/// Once ob1 has copied a persistent buffered send to the attached buffer, it sends that copy at each
/// later start (pml_ob1_start.c and pml_base_bsend.c, 4.1.6 and 5.0.10). So each gets its own request.
fn renewal(envelope: &Envelope, bytes: &Block) -> Option<Renew> {
    let is_needed = envelope.call == Call::new(Operation::Bsend, Form::Persistent);
    let (communicator, peer, tag) = envelope.address.filter(|_| is_needed)?;
    let (buffer, count, communicator) = (bytes.buffer, bytes.count, communicator.0 as usize);
    Some(Box::new(move |request| {
        let (buffer, byte, communicator) = (
            buffer as *mut c_void,
            Datatype::byte().handle(),
            communicator as *mut c_void,
        );
        // SAFETY: this repeats the call that made the request in use, which holds the communicator.
        unsafe {
            pml!(
                original().transfers.isend_init,
                buffer,
                count,
                byte,
                peer,
                tag,
                OCA_SEND_BUFFERED,
                communicator,
                request.cast()
            )
        }
    }))
}
