//! What only a disposable process may find out, because finding out changes it.

use crate::driver;
use facts::{Driver, Facts, Outcome};
use loader::Library;
use std::ffi::{CString, c_int, c_uint};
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
    let files = pmls.chain(ucx.flatten()).chain(accelerator);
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
fn load(name: &str) -> Result<Option<&'static Library>, String> {
    let name = CString::new(name).map_err(|error| error.to_string())?;
    // SAFETY: Open MPI or UCX would load this library too, and this process is ours to spend.
    let library = unsafe { Library::open(&name, libc::RTLD_NOW) }?;
    Ok(library.map(|library| &*Box::leak(Box::new(library))))
}

fn initialised_driver() -> Driver {
    let library = match load(&driver::LIBRARY.to_string_lossy()) {
        Ok(library) => library,
        Err(message) => return Driver::Absent(message),
    };
    // SAFETY: the driver's documented signature; a second call is harmless.
    let status = library.and_then(|driver| unsafe {
        driver
            .function::<Option<unsafe extern "C" fn(c_uint) -> c_int>>(c"cuInit")
            .map(|init| init(0))
    });
    let mut driver = driver::look();
    if let (Driver::Loaded { state, .. }, Some(code)) =
        (&mut driver, status.filter(|code| *code != 0))
    {
        *state = driver::failure(code);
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
