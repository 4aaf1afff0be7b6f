//! The answer for one call with its arguments.

use super::arguments::{Arguments, Peer, Place};
use super::exceptions::{EXCEPTIONS, Exception, Setup};
use super::functions::Operation::*;
use super::functions::{Call, Calls};
use crate::{Answer, Class, MemoryKind};
use serde::{Deserialize, Serialize};
use strum::EnumCount;

/// Which calls take device buffers in one process. It holds no pointer, so that the plugin can hand
/// it to the fallback.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[repr(C)]
pub struct Coverage {
    classes: [Answer; Class::COUNT],
    /// Whether Open MPI's own CUDA support is on, which some calls need less than their class does.
    cuda_support: Answer,
    /// Whether the core classes work on each kind of memory.
    pub(crate) memory: [Answer; MemoryKind::COUNT],
    /// A bit for each of [`EXCEPTIONS`] that holds.
    exceptions: u64,
}

const _: () = assert!(EXCEPTIONS.len() <= u64::BITS as usize);

/// The collectives in which every rank copies its own block, whatever the algorithm.
const COPY_OWN_BLOCK: Calls = Calls::of(&[Allgather, Allgatherv]);

#[derive(Clone, Copy)]
pub struct Judgement {
    pub answer: Answer,
    pub class: Class,
    /// Why the answer is worse than that of the class.
    pub exception: Option<&'static Exception>,
}

impl Coverage {
    pub const UNKNOWN: Self = Self {
        classes: [Answer::Unknown; Class::COUNT],
        cuda_support: Answer::Unknown,
        memory: [Answer::Unknown; _],
        exceptions: 0,
    };

    pub(crate) fn new(classes: [Answer; Class::COUNT], setup: &Setup) -> Self {
        let mut may_work = Calls::NONE;
        for class in Class::ALL
            .into_iter()
            .filter(|class| classes[*class as usize] != Answer::No)
        {
            may_work = may_work.and(Calls::of_class(class));
        }
        if setup.cuda_support != Answer::No {
            may_work = may_work.and(Calls::of(&[Pack, Unpack]));
        }
        let bit = |(index, exception): (usize, &Exception)| {
            let matters = !exception.calls.intersection(may_work).is_empty();
            u64::from(matters && (exception.holds)(setup)) << index
        };
        Self {
            classes,
            cuda_support: setup.cuda_support,
            memory: [Answer::Unknown; _],
            exceptions: EXCEPTIONS.iter().enumerate().map(bit).sum(),
        }
    }

    /// Takes away the exceptions that staging cures, which are all but those about `not_staged`.
    pub(crate) fn staged(mut self, packs: Answer, not_staged: Calls) -> Self {
        for (index, exception) in EXCEPTIONS.iter().enumerate() {
            let is_cured = exception.calls.intersection(not_staged).is_empty();
            self.exceptions &= !(u64::from(is_cured) << index);
        }
        Self {
            cuda_support: packs,
            memory: [packs; _],
            ..self
        }
    }

    /// Takes back a yes for `class`.
    pub(crate) fn doubt(&mut self, class: Class) {
        self.classes[class as usize] = self.class(class).and(Answer::Unknown);
    }

    pub fn class(&self, class: Class) -> Answer {
        self.classes[class as usize]
    }

    /// The exceptions that hold where their class works or may work, those that give wrong data first.
    pub fn exceptions(&self) -> impl Iterator<Item = &'static Exception> + use<> {
        let bits = self.exceptions;
        let numbered = EXCEPTIONS.iter().enumerate();
        numbered.filter_map(move |(index, exception)| (bits >> index & 1 != 0).then_some(exception))
    }

    /// A class is no if any of its calls fails, so a single call can do better than its class.
    fn before_exceptions(&self, call: Call, with: &Arguments) -> Answer {
        let (class, answer) = (with.class(call), self.class(with.class(call)));
        if matches!(call.operation, Pack | Unpack) {
            return self.cuda_support;
        }
        if answer != Answer::No {
            return answer;
        }
        let (packs, sends) = (
            self.cuda_support != Answer::No,
            self.class(Class::P2p) != Answer::No,
        );
        let is_alone = with.peer == Peer::Own;
        let may_work = match class {
            // The PML then sees only the host memory that Open MPI has packed the data into.
            Class::P2p => packs && call.operation == Bsend,
            Class::Datatype => packs,
            Class::Coll => {
                let copies_own_block = COPY_OWN_BLOCK.contains(call)
                    && !with.in_place
                    && with.peer != Peer::RemoteGroup;
                let needs_packing = with.layout.needs_packing();
                (packs && (needs_packing || is_alone))
                    || (sends && !needs_packing && !copies_own_block)
                    || (is_alone && (with.in_place || call.operation == Bcast))
            }
            Class::Reduce | Class::Ireduce => {
                // One rank has no arithmetic to do, and some algorithms do theirs on a host copy.
                let has_nothing_to_copy = with.in_place || call.operation == Exscan;
                let may_copy_first = matches!(call.operation, ReduceScatter | ReduceScatterBlock)
                    || with.source != with.target
                    || with.peer == Peer::RemoteGroup;
                call.operation != ReduceLocal
                    && ((is_alone && (packs || has_nothing_to_copy)) || (packs && may_copy_first))
            }
            Class::Rma | Class::Accumulate | Class::Io => false,
        };
        if may_work {
            Answer::Unknown
        } else {
            Answer::No
        }
    }

    /// The answer for one call on any kind of memory. What is wrong with a kind shows in only some
    /// calls, so by itself it never makes the answer no.
    pub fn judge_on(&self, kind: MemoryKind, call: Call, arguments: &Arguments) -> Judgement {
        let plain = self.judge(call, arguments);
        let of_kind = self.memory[kind as usize].max(Answer::Unknown);
        let only_sends = Class::CORE.contains(&plain.class) || plain.class == Class::Ireduce;
        let answer = match kind {
            MemoryKind::Plain => plain.answer,
            MemoryKind::Pool | MemoryKind::Vmm => plain.answer.and(of_kind),
            // The CPU can reach it, but Open MPI's CUDA support miscopies it as it does the rest.
            MemoryKind::Managed if only_sends && plain.exception.is_none() => of_kind,
            MemoryKind::Managed => plain.answer.max(Answer::Unknown).and(of_kind),
        };
        Judgement { answer, ..plain }
    }

    /// The answer for one call. No means that it fails for certain, on memory from `cudaMalloc`.
    pub fn judge(&self, call: Call, arguments: &Arguments) -> Judgement {
        let class = arguments.class(call);
        let mut judgement = Judgement {
            answer: self.before_exceptions(call, arguments),
            class,
            exception: None,
        };
        if (arguments.source, arguments.target) == (Place::Host, Place::Host)
            && !arguments.mixed_windows
        {
            return Judgement {
                answer: Answer::Yes,
                ..judgement
            };
        }
        for exception in self
            .exceptions()
            .filter(|exception| exception.concerns(call, arguments))
        {
            // A library that we cannot see into may not have the fault.
            let is_certain = exception.certain && self.class(class) != Answer::Unknown;
            let answer = if is_certain {
                Answer::No
            } else {
                Answer::Unknown
            };
            if answer < judgement.answer {
                (judgement.answer, judgement.exception) = (answer, Some(exception));
            }
        }
        judgement
    }
}
