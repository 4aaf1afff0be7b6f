//! Tries CUDA IPC between the ranks of a host, straight on the driver.

use anyhow::Result;
use cuda::sys::{CUdevice, CUipcMem_flags, CUipcMemHandle};
use facts::{CudaIpc, Facts};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use verdict::MemoryKind;

use super::gpu::Gpu;
use super::mpi::{Comm, Mpi};

/// The driver shares whole blocks of this size.
const BUFFER_BYTES: usize = 2 << 20;

/// Holds the JSON of an [`Exported`] or of an error.
const MESSAGE_BYTES: usize = 512;

#[derive(Serialize, Deserialize)]
struct Exported {
    /// As the exporter numbers its GPUs.
    device: CUdevice,
    /// Or the driver's error.
    handle: Result<Vec<std::ffi::c_char>, String>,
}

/// Whether the ranks of this host talk through something that uses CUDA IPC, or could be set to.
pub fn is_relevant(facts: &Facts) -> bool {
    let has_shared_memory = ["smcuda", "sm", "vader"]
        .iter()
        .any(|name| facts.btl(name).is_some());
    let has_cuda_module = facts
        .ucx_context()
        .is_some_and(|ucx| ucx.cuda_module_loaded);
    facts.job.shares_host()
        && (facts.won("ob1") && facts.cuda_support.built && has_shared_memory
            || facts.won("ucx") && has_cuda_module)
}

/// Each rank opens the handle of the next on its host, and all of the host get the worst result.
/// Every rank of the job must call this. One without `gpu` only passes messages.
pub fn try_on_host(mpi: &Mpi, gpu: Option<&Gpu>) -> Result<CudaIpc> {
    let (host, place) = mpi.same_host()?;
    let exported = exchange(mpi, host, &gpu.and_then(export))?;
    let mut others = exported
        .iter()
        .cycle()
        .skip(place + 1)
        .take(exported.len() - 1)
        .flatten();
    let own = gpu.and_then(|gpu| {
        let peer = others.find(|peer| is_offered_ipc(gpu, peer.device))?;
        Some(match &peer.handle {
            Ok(handle) => open(gpu, handle).map_or_else(CudaIpc::OpenFails, |()| CudaIpc::Works),
            Err(error) => CudaIpc::ExportFails(error.clone()),
        })
    });
    let results = exchange(mpi, host, &own)?.into_iter().flatten();
    Ok(results
        .min_by_key(|result| result.error().is_none())
        .unwrap_or_default())
}

/// `None` if the GPU has no memory to spare, which says nothing about IPC.
fn export(gpu: &Gpu) -> Option<Exported> {
    let buffer = gpu.allocate(MemoryKind::Plain, BUFFER_BYTES).ok()?;
    let mut handle = CUipcMemHandle { reserved: [0; _] };
    // SAFETY: the call stores one handle, and the buffer is never freed.
    let status = unsafe { gpu.driver.cuIpcGetMemHandle(&mut handle, buffer) };
    Some(Exported {
        device: gpu.device,
        handle: status
            .map(|()| handle.reserved.into())
            .map_err(|error| error.to_string()),
    })
}

/// Between GPUs without peer access, IPC fails and nobody uses it. btl/smcuda takes the peer's
/// device number for one of its own, so ranks that each see only their own GPU seem to share one
/// (`btl_smcuda_component.c`, 4.1.6 and 5.0.10).
fn is_offered_ipc(gpu: &Gpu, peer: CUdevice) -> bool {
    if peer == gpu.device {
        let switch = ompi::vars::mca("btl_smcuda_use_cuda_ipc_same_gpu");
        return switch.is_none_or(|switch| switch.flag() != Some(false));
    }
    let mut has_access = 0;
    // SAFETY: the call stores one integer, and checks the device numbers.
    unsafe {
        gpu.driver
            .cuDeviceCanAccessPeer(&mut has_access, gpu.device, peer)
    }
    .is_ok()
        && has_access != 0
}

fn open(gpu: &Gpu, handle: &[std::ffi::c_char]) -> Result<(), String> {
    let reserved = handle
        .try_into()
        .map_err(|_| "the handle arrived garbled")?;
    let (mut mapped, flags) = (0, CUipcMem_flags::CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS as u32);
    // SAFETY: the first call stores the pointer that the second takes.
    let status = unsafe {
        (gpu.driver
            .cuIpcOpenMemHandle_v2(&mut mapped, CUipcMemHandle { reserved }, flags))
        .and_then(|()| gpu.driver.cuIpcCloseMemHandle(mapped))
    };
    status.map_err(|error| error.to_string())
}

fn exchange<T: Serialize + DeserializeOwned>(mpi: &Mpi, host: Comm, own: &T) -> Result<Vec<T>> {
    let mut message = [b' '; MESSAGE_BYTES];
    serde_json::to_writer(&mut message[..], own)?;
    let all = mpi.allgather(host, message)?;
    all.iter()
        .map(|message| Ok(serde_json::from_slice(message)?))
        .collect()
}
