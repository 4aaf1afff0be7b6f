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
    /// Whether the PML moves contiguous device buffers.
    pub p2p: Answer,
    /// Whether windows in host memory go to the same osc component as those in device memory.
    pub one_osc_for_all_windows: bool,
}

pub struct Exception {
    pub code: Code,
    pub calls: Calls,
    /// A short name for those functions, to begin a phrase.
    pub subject: &'static str,
    /// Which of their uses it concerns, to follow the subject. Empty if it concerns all.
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

    /// Such as "MPI_Reduce_scatter_block in place".
    pub fn description(&self) -> String {
        let mut text = String::new();
        self.describe_in(&mut text);
        text
    }

    pub(crate) fn describe_in(&self, text: &mut String) {
        *text += self.subject;
        if !self.condition.is_empty() {
            *text += " ";
            *text += self.condition;
        }
    }
}

const SENDS_AND_RECEIVES: Calls = Calls::of_class(Class::P2p).except(Calls::of(&[BufferAttach]));
const COLLECTIVES: Calls = Calls::of_class(Class::Coll);
const REDUCTIONS: Calls = Calls::of_class(Class::Reduce);
const REDUCE_SCATTER: Calls = Calls::of(&[ReduceScatter]).only(Form::Blocking);
const SCATTERED_REDUCTIONS: Calls =
    Calls::of(&[ReduceScatter, ReduceScatterBlock]).only(Form::Blocking);
const FILE_ACCESS: Calls = Calls::of_class(Class::Io);
const PUT_AND_GET: Calls = Calls::of(&[Put, Get]);

/// The collectives in which a rank may send its own block to itself through the PML.
const SEND_TO_SELF: Calls = Calls::of(&[
    Alltoall,
    Alltoallv,
    Alltoallw,
    NeighborAllgather,
    NeighborAllgatherv,
    NeighborAlltoall,
    NeighborAlltoallv,
    NeighborAlltoallw,
]);

/// Those that give wrong data come first.
pub const EXCEPTIONS: &[Exception] = &[
    // It stages one block of the buffer (coll_cuda_reduce_scatter_block.c, 4.1.6 and 5.0.10).
    Exception {
        code: Code::GapReduceScatter,
        calls: Calls::of(&[ReduceScatterBlock]).only(Form::Blocking),
        subject: "MPI_Reduce_scatter_block",
        condition: "in place",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.in_place && with.peer != Peer::Own,
        holds: |job| !job.facts.has(Quirk::CollAccelerator),
    },
    // It takes the input's size for one block's span times the ranks, which leaves out the padding
    // at the end of each block (the same file, and coll_accelerator_reduce_scatter_block.c in 6.0).
    Exception {
        code: Code::GapReduceScatter,
        calls: Calls::of(&[ReduceScatterBlock]).only(Form::Blocking),
        subject: "MPI_Reduce_scatter_block",
        condition: "with a padded datatype such as MPI_DOUBLE_INT",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| {
            with.layout.padded && with.source == Place::Device && with.peer != Peer::Own
        },
        holds: |_| true,
    },
    // Each staged reduction copies the span from the buffer's address, not from its lower bound
    // (coll_cuda_allreduce.c and its neighbours, 4.1.6 and 5.0.10; the same in 6.0).
    Exception {
        code: Code::GapReduceLowerBound,
        calls: REDUCTIONS.except(REDUCE_SCATTER),
        subject: "reductions",
        condition: "with a datatype whose lower bound is not zero",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.layout.offset && !with.layout.absolute,
        holds: |_| true,
    },
    // Only coll/accelerator stages this one (coll_accelerator_reduce_scatter.c, 6.0).
    Exception {
        code: Code::GapReduceLowerBound,
        calls: REDUCE_SCATTER,
        subject: "MPI_Reduce_scatter",
        condition: "with such a datatype",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.layout.offset && !with.layout.absolute,
        holds: |job| job.facts.has(Quirk::CollAccelerator),
    },
    // io/ompio stages by the buffer argument alone (common_ompio_buffer.c, 4.1.6 and 5.0.10). The
    // read or write then fails with EFAULT, which the blocking calls of 4.1 do not pass on.
    Exception {
        code: Code::GapBottom,
        calls: FILE_ACCESS.only(Form::Blocking),
        subject: "blocking MPI-IO",
        condition: "with MPI_BOTTOM",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.layout.absolute,
        holds: |job| !job.facts.has(Quirk::AcceleratorFramework),
    },
    // Once ob1 has copied the message to the attached buffer, it sends that copy at each later start
    // (pml_ob1_start.c and pml_base_bsend.c, 4.1.6 and 5.0.10). Small host messages escape that.
    Exception {
        code: Code::GapBsend,
        calls: Calls::of(&[Bsend]).only(Form::Persistent),
        subject: "MPI_Bsend_init",
        condition: "when it is started again",
        failure: Failure::WrongData,
        certain: false,
        arguments: |_, with| with.source == Place::Device,
        holds: |job| job.facts.won("ob1") && job.cuda_support != Answer::No,
    },
    // ompi_mtl_ofi_mrecv_callback does not unpack the bounce buffer (mtl_ofi.h, 5.0.10 and 6.0).
    Exception {
        code: Code::GapMatchedReceive,
        calls: Calls::of(&[Mrecv]),
        subject: "MPI_Mrecv and MPI_Imrecv",
        condition: "",
        failure: Failure::WrongData,
        certain: true,
        arguments: |_, with| with.target == Place::Device,
        holds: |job| {
            let stages = |mtl: &facts::Mtl| mtl.name == "ofi" && !mtl.direct && !mtl.unclassified;
            job.facts.mtl.as_ref().is_some_and(stages)
        },
    },
    // A convertor classifies only the buffer argument (opal_convertor.c, 5.0.10, and
    // opal_datatype_cuda.c, 4.1.6), as does coll/cuda.
    Exception {
        code: Code::GapBottom,
        calls: SENDS_AND_RECEIVES
            .and(COLLECTIVES)
            .and(REDUCTIONS.except(SCATTERED_REDUCTIONS))
            .and(Calls::of(&[Pack, Unpack])),
        subject: "nearly any call",
        condition: "with MPI_BOTTOM",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, with| with.layout.absolute,
        holds: |job| job.cuda_support != Answer::No,
    },
    // So does ompio (common_ompio_buffer.c, 4.1.6 and 5.0.10). The fallback does not stage these.
    Exception {
        code: Code::GapBottom,
        calls: FILE_ACCESS,
        subject: "MPI-IO",
        condition: "with MPI_BOTTOM",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, with| with.layout.absolute,
        holds: |job| job.cuda_support != Answer::No,
    },
    // The convertor is prepared on the unpacked buffer, and copies with memcpy if that is host
    // memory (pack.c and unpack.c, 4.1.6 and 5.0.10).
    Exception {
        code: Code::GapPack,
        calls: Calls::of(&[Pack, Unpack]),
        subject: "MPI_Pack and MPI_Unpack",
        condition: "with only the packed buffer on the device",
        failure: Failure::Crash,
        certain: true,
        arguments: |call, with| match call.operation {
            Pack => with.source == Place::Host,
            _ => with.target == Place::Host,
        },
        holds: |_| true,
    },
    // A rank's own block is packed or unpacked in the same way (ompi_datatype_sndrcv.c, 5.0.10).
    Exception {
        code: Code::GapPack,
        calls: COLLECTIVES.except(Calls::of(&[Bcast])),
        subject: "collectives",
        condition: "with MPI_PACKED on the device and another datatype on the host",
        failure: Failure::Crash,
        certain: false,
        arguments: |_, with| with.layout.packed && with.source != with.target,
        holds: |_| true,
    },
    // The conversion to external32 swaps bytes on the CPU (opal_copy_functions_heterogeneous.c,
    // 4.1.6 and 5.0.10).
    Exception {
        code: Code::GapPack,
        calls: Calls::of(&[PackExternal, UnpackExternal]),
        subject: "MPI_Pack_external and MPI_Unpack_external",
        condition: "",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, _| true,
        holds: |_| true,
    },
    // The allocator keeps its headers in the attached buffer (pml_base_bsend.c, 4.1.6 and 5.0.10).
    Exception {
        code: Code::GapPack,
        calls: Calls::of(&[BufferAttach]),
        subject: "MPI_Buffer_attach",
        condition: "",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, _| true,
        holds: |_| true,
    },
    // Past the eager limit, ob1 fetches a contiguous host buffer with the BTL's get, whatever the
    // receive buffer is (pml_ob1_recvreq.c and btl_self.c, 5.0.10). MPI_Sendrecv_replace sends
    // from a host copy of its buffer (sendrecv_replace.c, 5.0.10).
    Exception {
        code: Code::GapHostToOwnDevice,
        calls: SENDS_AND_RECEIVES.and(SEND_TO_SELF),
        subject: "sends and all-to-all calls",
        condition: "from a rank's host memory to its own device memory",
        failure: Failure::Crash,
        certain: false,
        arguments: |call, with| match (call.operation, with.peer) {
            (SendrecvReplace | Bsend, Peer::Own) => with.target == Place::Device,
            (_, Peer::Own) => with.is_host_to_device(),
            (_, Peer::Other) => with.is_host_to_device() && SEND_TO_SELF.contains(call),
            (_, Peer::RemoteGroup) => false,
        },
        holds: |job| job.facts.won("ob1") && job.facts.has(Quirk::AcceleratorFramework),
    },
    // That get is a memcpy between ranks too where btl/sm has smsc/xpmem (btl_sm_get.c and
    // smsc_xpmem_module.c, 5.0.10).
    Exception {
        code: Code::GapHostToOwnDevice,
        calls: SENDS_AND_RECEIVES.and(COLLECTIVES),
        subject: "sends and collectives",
        condition: "from host memory to another rank's device memory over XPMEM",
        failure: Failure::Crash,
        certain: false,
        arguments: |call, with| match (call.operation, with.peer) {
            (_, Peer::Own) => false,
            (SendrecvReplace | Bsend, _) => with.target == Place::Device,
            _ => with.is_host_to_device(),
        },
        holds: |job| job.facts.won("ob1") && job.facts.smsc.as_deref() == Some("xpmem"),
    },
    // Both first pack the message into host memory (pml_ucx.c and sendrecv_replace.c, 5.0.10).
    Exception {
        code: Code::GapBsend,
        calls: Calls::of(&[Bsend, SendrecvReplace]),
        subject: "MPI_Bsend and MPI_Sendrecv_replace",
        condition: "",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, with| with.source == Place::Device,
        holds: |job| job.cuda_support == Answer::No,
    },
    Exception {
        code: Code::GapBsend,
        calls: Calls::of(&[Bsend]),
        subject: "MPI_Bsend",
        condition: "with a small message",
        failure: Failure::Crash,
        certain: false,
        arguments: |_, with| with.source == Place::Device,
        holds: |job| job.facts.won("ob1") && job.facts.has(Quirk::AcceleratorRefusesEmptyCopy),
    },
    Exception {
        code: Code::GapReduceLocal,
        calls: Calls::of(&[ReduceLocal]),
        subject: "MPI_Reduce_local",
        condition: "",
        failure: Failure::Crash,
        certain: true,
        arguments: |_, _| true,
        holds: |job| !job.facts.has(Quirk::CollCudaStagesReduceLocal),
    },
    // The algorithms that first copy the input to a host buffer work, and the others do not
    // (coll_base_reduce_scatter.c, 4.1.6 and 5.0.10).
    Exception {
        code: Code::GapReduceScatter,
        calls: REDUCE_SCATTER,
        subject: "MPI_Reduce_scatter",
        condition: "",
        failure: Failure::Crash,
        certain: false,
        arguments: |_, _| true,
        holds: |job| !job.facts.has(Quirk::CollAccelerator),
    },
    // coll/cuda stages the result only where the rank equals `root`, which MPI_ROOT never does, so
    // the PML receives into the device buffer (coll_cuda_reduce.c, 4.1.6 and 5.0.10).
    Exception {
        code: Code::GapIntercommReduce,
        calls: Calls::of(&[Reduce]).only(Form::Blocking),
        subject: "MPI_Reduce",
        condition: "on an inter-communicator",
        failure: Failure::Crash,
        certain: false,
        arguments: |_, with| with.peer == Peer::RemoteGroup && with.target == Place::Device,
        holds: |job| job.p2p != Answer::Yes,
    },
    // osc/rdma declines only a window that MPI_Win_create makes over device memory, and each rank
    // decides alone (osc_rdma_component.c, 4.1.6 and 5.0.10).
    Exception {
        code: Code::GapWindows,
        calls: Calls::of_class(Class::Rma),
        subject: "one-sided calls",
        condition: "with a window that is dynamic, or is not device memory on every rank",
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
        holds: |job| !job.one_osc_for_all_windows,
    },
    // Some of their algorithms and components first copy the data to the host in a way that works.
    Exception {
        code: Code::GapBottom,
        calls: SCATTERED_REDUCTIONS,
        subject: "MPI_Reduce_scatter(_block)",
        condition: "with MPI_BOTTOM",
        failure: Failure::Crash,
        certain: false,
        arguments: |_, with| with.layout.absolute,
        holds: |_| true,
    },
    Exception {
        code: Code::GapBottom,
        calls: PUT_AND_GET,
        subject: "MPI_Put and MPI_Get",
        condition: "with MPI_BOTTOM",
        failure: Failure::Crash,
        certain: false,
        arguments: |_, with| with.layout.absolute,
        holds: |_| true,
    },
];
