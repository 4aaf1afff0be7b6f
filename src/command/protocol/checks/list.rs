//! The checks, made from the table of calls. Nothing here depends on a job or on its verdict.

use std::sync::LazyLock;

use verdict::Class::{self, Accumulate, Coll, Datatype, Io, Ireduce, P2p, Reduce, Rma};
use verdict::MemoryKind;
use verdict::calls::Place::{Device, Host};
use verdict::calls::{Call, EXCEPTIONS, Failure, Form, Operation, Peer};

use super::check::{Check, SIZES, Shape, Side, Windows};

/// In the order of running: the classes, the exceptions that corrupt data, the other kinds of
/// memory, and what `--gaps` adds.
pub static CHECKS: LazyLock<Vec<Check>> = LazyLock::new(list);

/// Those that most often end the job come last.
const ORDER: [Class; 8] = [P2p, Datatype, Coll, Reduce, Ireduce, Accumulate, Rma, Io];

/// Tried by default and with large blocks too. Between them they take each path that depends on size.
/// The first of each class here is the first to run.
#[rustfmt::skip]
const MAIN: &[&str] = &[
    "send", "isend", "send_to_self", "host_to_device", "device_to_host",
    "vector_to_vector", "vector_to_contiguous", "contiguous_to_vector", "isend_derived",
    "bcast", "ibcast", "gather", "scatter", "allgather", "alltoall", "alltoall_in_place",
    "allreduce", "reduce", "reduce_scatter_block",
    "iallreduce", "accumulate", "put", "get",
    "write_at", "read_at", "write_at_all", "read_at_all",
];

/// Tried by default, beside each function's plainest use and the collectives in place.
#[rustfmt::skip]
const FURTHER: &[&str] = &[
    "isend_to_self", "isend_offset", "isend_double_int", "isend_resized",
    "pack_vector_device_to_host", "unpack_vector_host_to_device",
    "bcast_vector", "allgather_vector", "allgather_device_to_host", "allreduce_double_int", "allreduce_vector",
];

/// Calls that people often make, so that `--gaps` gives their own result whatever their class does.
#[rustfmt::skip]
const STANDING_ALONE: &[&str] = &[
    "host_to_own_device", "reduce_local", "reduce_scatter", "bsend", "reduce_scatter_block_in_place",
];

/// Tried again on each kind of memory that is not plain. The kind matters to how a pointer is
/// classified and registered, and not to which function has it.
#[rustfmt::skip]
const ON_EVERY_KIND: &[&str] = &[
    "send", "send_to_self", "host_to_device", "device_to_host", "vector_to_contiguous", "allgather", "allreduce",
];

fn list() -> Vec<Check> {
    let mut checks: Vec<Check> = Call::all().flat_map(uses).map(classify).collect();
    let corrupting = EXCEPTIONS
        .iter()
        .filter(|exception| exception.failure == Failure::WrongData);
    for exception in corrupting {
        let mut tried = Vec::new();
        for check in &mut checks {
            // Each MPI-IO check opens a file, so one of them stands for the rest.
            let function = (check.call.class() != Io).then_some(check.call);
            if !tried.contains(&function) && check.is_under(exception) {
                tried.push(function);
                check.by_default = true;
            }
        }
    }
    checks.sort_by_cached_key(|check| {
        let class = ORDER
            .iter()
            .position(|class| *class == check.nearest_class());
        let main = MAIN.iter().position(|name| *name == check.name);
        (
            !check.by_default,
            check.class.is_none(),
            class,
            main.unwrap_or(MAIN.len()),
        )
    });
    for class in ORDER {
        if let Some(first) = checks.iter_mut().find(|check| check.class == Some(class)) {
            first.leads = true;
        }
    }
    let end = checks.partition_point(|check| check.by_default);
    checks.splice(end..end, on_other_kinds(&checks));
    checks
}

/// Managed memory comes first, as it is the least likely to end the job.
fn on_other_kinds(checks: &[Check]) -> Vec<Check> {
    let mut repeated = Vec::new();
    for memory in [MemoryKind::Managed, MemoryKind::Pool, MemoryKind::Vmm] {
        let repeat = |model: &Check| Check {
            name: format!("{}_{memory}", model.name),
            memory,
            sizes: match model.nearest_class() {
                P2p => &SIZES,
                _ => &SIZES[..2],
            },
            class: None,
            leads: false,
            ..model.clone()
        };
        let is_model = |check: &&Check| ON_EVERY_KIND.contains(&check.name.as_str());
        repeated.extend(checks.iter().filter(is_model).map(repeat));
        // Here the sender can offer CUDA IPC, which the receiver may be unable to take up.
        repeated.extend((memory != MemoryKind::Managed).then(|| Check {
            name: format!("plain_to_{memory}"),
            from_plain: true,
            ..repeat(&checks[0])
        }));
    }
    repeated
}

/// Gives a check its name, its sizes and its class.
fn classify(mut check: Check) -> Check {
    let described = check.describe();
    check.name = match (described.as_str(), check.contiguous) {
        ("isend_vector", None) => "vector_to_vector".into(),
        ("isend_vector", Some(Side::Target)) => "vector_to_contiguous".into(),
        ("isend_vector", Some(Side::Source)) => "contiguous_to_vector".into(),
        ("isend_host_to_device", _) => "host_to_device".into(),
        ("isend_device_to_host", _) => "device_to_host".into(),
        ("isend_host_to_device_to_self", _) => "host_to_own_device".into(),
        _ => described,
    };
    let is_in = |names: &[&str]| names.contains(&check.name.as_str());
    let (is_main, is_further, stands_alone) = (is_in(MAIN), is_in(FURTHER), is_in(STANDING_ALONE));
    let reduces = matches!(check.call.class(), Reduce | Ireduce);
    if is_main || stands_alone {
        check.sizes = &SIZES;
    } else if is_atomic(check.call) || reduces && check.arguments(0).layout.offset {
        // With such a type, Open MPI's ring Allreduce overruns the heap from about 4 kB, on host
        // memory too (5.0.10 coll_base_allreduce.c, which sizes `inbuf` without the lower bound).
        check.sizes = &SIZES[..1];
    } else if check.call.class() == Io
        || check.call.class() != P2p && check.call.form != Form::Blocking
    {
        // These move their data by sends or by file access, of which other checks try each size.
        check.sizes = &SIZES[1..2];
    }
    if !EXCEPTIONS.iter().any(|exception| check.is_under(exception)) {
        check.class = Some(check.nearest_class());
    }
    let is_simple = Check {
        in_place: false,
        ..check.clone()
    }
    .is_plainest();
    // Each persistent collective has the schedule of its non-blocking form, and the second half of
    // a split collective runs in the check of the first.
    let repeats = match check.call.form {
        Form::Persistent => check.in_place,
        form => form == Form::SplitEnd,
    };
    check.by_default = is_main || check.class.is_some() && (is_further || is_simple && !repeats);
    check.stands_alone = stands_alone;
    check
}

/// The uses of `call`, the plainest first: each way to depart from that, and the pairs of
/// departures that meet in the same code.
fn uses(call: Call) -> Vec<Check> {
    let plain = Check::of(call);
    let (shapes, peers) = (shapes(call), peers(call));
    let has_two_places = call.class() != Io
        && !matches!(
            call.operation,
            Operation::SendrecvReplace
                | Operation::BufferAttach
                | Operation::WinCreate
                | Operation::WinAttach
        );
    let mixes = [(Host, Device), (Device, Host)]
        .into_iter()
        .filter(|_| has_two_places);
    let mut uses = vec![plain.clone()];
    let mut add = |change: &dyn Fn(&mut Check)| {
        let mut check = plain.clone();
        change(&mut check);
        uses.push(check);
    };
    let in_place = takes_in_place(call);
    if in_place {
        add(&|check| check.in_place = true);
    }
    for &shape in shapes {
        // A reduction has one datatype, which cannot hold the addresses of two buffers.
        if shape != Shape::Bottom || !matches!(call.class(), Reduce | Ireduce) {
            add(&|check| check.shape = shape);
        }
        if in_place {
            add(&|check| (check.shape, check.in_place) = (shape, true));
        }
    }
    if call == Call::new(Operation::Send, Form::NonBlocking) {
        add(&|check| check.shape = Shape::Derived);
        for side in [Side::Source, Side::Target] {
            add(&|check| (check.shape, check.contiguous) = (Shape::Vector, Some(side)));
        }
    }
    for &peer in peers {
        add(&|check| check.peer = peer);
        if !shapes.is_empty() {
            add(&|check| (check.peer, check.shape) = (peer, Shape::Vector));
        }
    }
    for (source, target) in mixes {
        add(&|check| (check.source, check.target) = (source, target));
        if !shapes.is_empty() {
            add(&|check| {
                (check.source, check.target, check.shape) = (source, target, Shape::Vector)
            });
        }
        if call.class() == Coll && call.operation != Operation::Bcast {
            let on_host = if source == Host {
                Side::Source
            } else {
                Side::Target
            };
            add(&|check| {
                (check.source, check.target) = (source, target);
                (check.shape, check.contiguous) = (Shape::Packed, Some(on_host));
            });
        }
        if peers.contains(&Peer::Own) {
            add(&|check| (check.source, check.target, check.peer) = (source, target, Peer::Own));
        }
    }
    if plain.uses_window() {
        for windows in [Windows::Host, Windows::Empty] {
            add(&|check| check.windows = windows);
        }
    }
    uses
}

/// Whether it works on one element of a predefined type.
fn is_atomic(call: Call) -> bool {
    matches!(
        call.operation,
        Operation::FetchAndOp | Operation::CompareAndSwap
    )
}

/// The datatypes to try beside a contiguous one.
fn shapes(call: Call) -> &'static [Shape] {
    use Operation::*;
    use Shape::*;
    match call.operation {
        FetchAndOp | CompareAndSwap | BufferAttach | WinCreate | WinAttach => &[],
        // The external form of a pair is not that of three integers, which is all that we compute.
        PackExternal | UnpackExternal => &[Vector, Resized, Offset, Bottom],
        _ => &[Vector, DoubleInt, Resized, Offset, Bottom],
    }
}

/// The peers to try beside another rank.
fn peers(call: Call) -> &'static [Peer] {
    use Operation::*;
    match (call.class(), call.operation) {
        (Datatype | Io, _) | (_, ReduceLocal | BufferAttach | WinCreate | WinAttach) => &[],
        (Rma | Class::Accumulate, _) | (_, Scan | Exscan) => &[Peer::Own],
        _ if Check::of(call).has_neighbours() => &[Peer::Own],
        _ => &[Peer::Own, Peer::RemoteGroup],
    }
}

fn takes_in_place(call: Call) -> bool {
    matches!(call.class(), Coll | Reduce | Ireduce)
        && !matches!(call.operation, Operation::Bcast | Operation::ReduceLocal)
        && !Check::of(call).has_neighbours()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn names_are_unique_and_each_listed_name_is_a_check() {
        let names: HashSet<_> = CHECKS.iter().map(|check| check.name.as_str()).collect();
        assert_eq!(names.len(), CHECKS.len());
        for name in [MAIN, FURTHER, STANDING_ALONE, ON_EVERY_KIND].concat() {
            assert!(names.contains(name), "{name}");
        }
    }

    #[test]
    fn each_class_and_each_exception_that_corrupts_data_is_tried_by_default() {
        let usual = || CHECKS.iter().filter(|check| check.by_default);
        for class in Class::ALL {
            assert!(usual().any(|check| check.class == Some(class)), "{class}");
        }
        for exception in EXCEPTIONS {
            let (code, condition) = (exception.code, exception.condition);
            let mut checks = CHECKS.iter().filter(|check| check.is_under(exception));
            let corrupts = exception.failure == Failure::WrongData;
            assert!(
                checks.any(|check| check.by_default || !corrupts),
                "{code} {condition}"
            );
        }
    }
}
