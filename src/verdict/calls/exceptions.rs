//! The calls and arguments that fail although their class works.

use super::arguments::{Arguments, Peer, Place};
use super::functions::Operation::*;
use super::functions::{Call, Calls, Form};
use crate::{Answer, Class, Code};
use facts::{Facts, Quirk};

/// How a call fails, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// It returns `MPI_SUCCESS`, and the data is wrong.
    WrongData,
    /// It crashes, aborts or hangs.
    Crash,
}

/// What decides whether an exception holds in a job.
pub struct Setup<'a> {
    pub facts: &'a Facts,
    /// Whether Open MPI's own CUDA support is on.
    pub cuda_support: Answer,
}

pub struct Exception {
    pub code: Code,
    pub calls: Calls,
    /// Which of their uses it concerns, to follow their names in a sentence.
    pub condition: &'static str,
    pub failure: Failure,
    /// False where the outcome also depends on the algorithm or protocol that Open MPI picks.
    pub certain: bool,
    pub(super) arguments: fn(Call, &Arguments) -> bool,
    pub(super) holds: fn(&Setup) -> bool,
}

impl Exception {
    /// Whether it is about this use of this function, in the jobs where it holds.
    pub fn concerns(&self, call: Call, arguments: &Arguments) -> bool {
        self.calls.contains(call) && (self.arguments)(call, arguments)
    }
}

pub const EXCEPTIONS: &[Exception] = &[
    Exception {
        code: Code::GapReduceScatter,
        calls: Calls::of(&[ReduceScatterBlock]).only(Form::Blocking),
        condition: "in place",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.in_place,
        holds: |job| !job.facts.has(Quirk::CollAccelerator),
    },
    Exception {
        code: Code::GapReduceScatter,
        calls: Calls::of(&[ReduceScatterBlock]).only(Form::Blocking),
        condition: "with a padded datatype",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.layout.padded,
        holds: |_| true,
    },
    Exception {
        code: Code::GapReduceLowerBound,
        calls: Calls::of_class(Class::Reduce),
        condition: "with a datatype whose lower bound is not zero",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.layout.offset,
        holds: |_| true,
    },
    Exception {
        code: Code::GapMatchedReceive,
        calls: Calls::of(&[Mrecv]),
        condition: "",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.target == Place::Device,
        holds: |job| job.facts.mtl.as_ref().is_some_and(|mtl| !mtl.direct),
    },
    Exception {
        code: Code::GapBottom,
        calls: Calls::of_class(Class::P2p)
            .and(Calls::of_class(Class::Datatype))
            .and(Calls::of_class(Class::Coll))
            .and(Calls::of_class(Class::Reduce)),
        condition: "with MPI_BOTTOM",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, with| with.layout.absolute,
        holds: |_| true,
    },
    Exception {
        code: Code::GapPack,
        calls: Calls::of(&[Pack, Unpack]),
        condition: "with only the packed buffer on the device",
        failure: Failure::Crash,
        certain: true,
        arguments: |call, with| match call.operation {
            Pack => with.source == Place::Host,
            _ => with.target == Place::Host,
        },
        holds: |_| true,
    },
    Exception {
        code: Code::GapPack,
        calls: Calls::of(&[PackExternal, UnpackExternal, BufferAttach]),
        condition: "",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, _| true,
        holds: |_| true,
    },
    Exception {
        code: Code::GapHostToOwnDevice,
        calls: Calls::of_class(Class::P2p).and(Calls::of_class(Class::Coll)),
        condition: "from a rank's host memory to its own device memory",
        failure: Failure::Crash,
        certain: false,
        arguments: |call, with| match call.operation {
            SendrecvReplace => with.peer == Peer::Own,
            _ => {
                with.is_host_to_device() && (with.peer == Peer::Own || call.class() == Class::Coll)
            }
        },
        holds: |job| job.facts.won("ob1") && job.facts.has(Quirk::AcceleratorFramework),
    },
    Exception {
        code: Code::GapBsend,
        calls: Calls::of(&[Bsend, SendrecvReplace]),
        condition: "",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, with| with.source == Place::Device,
        holds: |job| job.cuda_support == Answer::No,
    },
    Exception {
        code: Code::GapBsend,
        calls: Calls::of(&[Bsend]),
        condition: "with a small message",
        failure: Failure::Crash,
        certain: false,
        arguments: |_, with| with.source == Place::Device,
        holds: |job| job.facts.won("ob1") && job.facts.has(Quirk::AcceleratorRefusesEmptyCopy),
    },
    Exception {
        code: Code::GapReduceLocal,
        calls: Calls::of(&[ReduceLocal]),
        condition: "",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, _| true,
        holds: |job| !job.facts.has(Quirk::CollCudaStagesReduceLocal),
    },
    Exception {
        code: Code::GapReduceScatter,
        calls: Calls::of(&[ReduceScatter]).only(Form::Blocking),
        condition: "",
        failure: Failure::Crash,
        certain: false,
        arguments: |_, _| true,
        holds: |job| !job.facts.has(Quirk::CollAccelerator),
    },
    Exception {
        code: Code::GapWindows,
        calls: Calls::of_class(Class::Rma),
        condition: "unless every rank's window is device memory given to MPI_Win_create",
        failure: Failure::Crash,
        certain: false,
        arguments: |call, with| {
            let window = if call.operation == Get {
                with.source
            } else {
                with.target
            };
            call.operation == WinAttach || with.mixed_windows || window == Place::Host
        },
        holds: |_| true,
    },
];
