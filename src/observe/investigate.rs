//! What only a disposable process may find out, because finding out changes it.

use crate::driver;
use facts::{Driver, Facts, IpcCause, Outcome};
use loader::Library;
use std::ffi::CString;
use std::path::Path;

const NVIDIA: &str = "0x10de";
const DISPLAY_CONTROLLER: &str = "0x03";

/// Initialises CUDA, retries the libraries that did not load, and looks at the PCI bus.
pub fn investigate(facts: &mut Facts) {
    facts.gpu.driver = initialised_driver();
    if !Path::new("/sys/module/nvidia").exists() {
        facts.gpu.without_kernel_module = gpus_on_the_bus();
    }
    if let Some(ucx) = &mut facts.ucx {
        ucx.library = in_real_folder(&ucx.library).unwrap_or(ucx.library.clone());
    }
    let pmls = facts
        .candidates
        .iter()
        .filter_map(|pml| match &pml.outcome {
            Outcome::LoadFailed(file) => Some(file.clone()),
            _ => None,
        });
    let ucx = facts
        .ucx_context()
        .into_iter()
        .flat_map(|ucx| [ucx.cuda_module_file.clone(), ucx.cache_hooks_file.clone()]);
    let accelerator = facts.cuda_support.accelerator_file.clone();
    let accelerator = accelerator.filter(|file| Path::new(file).exists());
    let faults = facts.cuda_support.ipc_faults.iter();
    let rcaches = faults.filter_map(|fault| match &fault.cause {
        IpcCause::NotLoaded(file) => file.clone(),
        IpcCause::MissingFunctions(_) => None,
    });
    let files = pmls.chain(ucx.flatten()).chain(accelerator).chain(rcaches);
    facts.load_errors = files
        .filter_map(|file| Some((load(&file).err()?, file)))
        .map(|(error, file)| (file, error))
        .collect();
}

/// The loader keeps a path as it was searched, such as `lib/openmpi/../libucp.so.0`.
fn in_real_folder(path: &str) -> Option<String> {
    let path = Path::new(path);
    let real = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
    Some(real.display().to_string())
}

/// Loads a library for good: unloading one that has hooked itself in is not safe.
fn load(name: &str) -> Result<(), String> {
    let name = CString::new(name).map_err(|error| error.to_string())?;
    // SAFETY: Open MPI or UCX would load this library too, and this process is disposable.
    unsafe { Library::open(&name, libc::RTLD_NOW) }.map(std::mem::forget)
}

fn initialised_driver() -> Driver {
    let status = match cuda::Driver::load() {
        // SAFETY: the flags must be zero; a second call is harmless.
        Ok(driver) => unsafe { driver.cuInit(0) },
        Err(message) => return Driver::Absent(message),
    };
    let mut driver = driver::look();
    if let (Driver::Loaded { state, .. }, Err(error)) = (&mut driver, status) {
        *state = driver::failure(error);
    }
    driver
}

fn gpus_on_the_bus() -> Vec<String> {
    let devices = std::fs::read_dir("/sys/bus/pci/devices")
        .into_iter()
        .flatten()
        .flatten();
    let gpus = devices.filter(|device| {
        let starts = |file: &str, prefix: &str| {
            std::fs::read_to_string(device.path().join(file))
                .is_ok_and(|text| text.starts_with(prefix))
        };
        starts("vendor", NVIDIA) && starts("class", DISPLAY_CONTROLLER)
    });
    let mut addresses: Vec<String> = gpus
        .map(|device| device.file_name().to_string_lossy().into())
        .collect();
    addresses.sort_unstable();
    addresses
}
