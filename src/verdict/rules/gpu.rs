//! Is there a driver, and a GPU that this process may use?

use crate::{Answer, Code, Finding, Owner};
use facts::{Driver, DriverState, Facts, InitCause, ListedGpu, Mismatch, Nodes, driver_branch};

pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    let device = device_is_visible(facts);
    let driver = missing_driver(facts)
        .or_else(|| failed_driver(facts))
        .or_else(|| mismatched_driver(facts));
    let starts = match &driver {
        None => Answer::Yes,
        Some(finding) if finding.code == Code::GpuUndetermined => Answer::Unknown,
        Some(_) => Answer::No,
    };
    match device {
        Answer::No => findings.push(no_device(facts)),
        Answer::Unknown if starts == Answer::Yes => findings.push(doubtful_device(facts)),
        _ => {}
    }
    if is_amd_node(facts) {
        findings.push(Finding::new(
            Code::OtherVendorGpu,
            "this node has an AMD GPU (/dev/kfd), and only CUDA is judged here",
        ));
    }
    findings.extend(driver);
    device.and(starts)
}

fn is_amd_node(facts: &Facts) -> bool {
    facts.gpu.nodes == Nodes::Amd
        && facts.gpu.without_kernel_module.is_empty()
        && device_is_visible(facts) == Answer::No
}

/// There, the lack of NVIDIA's driver and devices is no fault of the node.
fn on_amd_node(finding: Finding) -> Finding {
    finding
        .advise("None is needed on a node with an AMD GPU: this verdict is on CUDA only.")
        .owned_by(Owner::Configuration)
}

fn driver_state(facts: &Facts) -> Option<DriverState> {
    match facts.gpu.driver {
        Driver::Loaded { state, .. } => Some(state),
        Driver::Absent(_) | Driver::NotLoaded => None,
    }
}

/// The finding for a process that has no real libcuda.
pub fn missing_driver(facts: &Facts) -> Option<Finding> {
    let finding = match &facts.gpu.driver {
        Driver::Absent(error) => Finding::new(
            Code::NoDriver,
            format!("the CUDA driver does not load ({error})"),
        ),
        Driver::Loaded {
            path,
            state: DriverState::Stub,
            ..
        } => Finding::new(
            Code::NoDriver,
            format!("{path} is the toolkit's stub, not a driver"),
        )
        .advise(
            "Take the stub's folder off LD_LIBRARY_PATH, and run on a node with the NVIDIA driver.",
        )
        .owned_by(Owner::Configuration),
        _ => return None,
    };
    Some(match is_amd_node(facts) {
        true => on_amd_node(finding),
        false => finding,
    })
}

fn failed_driver(facts: &Facts) -> Option<Finding> {
    let Driver::Loaded {
        path,
        state: DriverState::Failed(failure),
        ..
    } = &facts.gpu.driver
    else {
        return None;
    };
    let meaning = match failure.cause {
        InitCause::RepeatedDevice => return None,
        InitCause::VersionMismatch => ": the library does not match the kernel module",
        InitCause::NoForwardCompatibility => {
            ": the library does not match the kernel module, and this GPU has no forward compatibility"
        }
        InitCause::NoFabricManager => ": the fabric manager is not running",
        InitCause::Other => "",
    };
    Some(Finding::new(
        Code::DriverInitFailed,
        format!("{path} fails to start with error {failure}{meaning}"),
    ))
}

/// Foretells `cuInit`, where nobody has got it to succeed.
fn mismatched_driver(facts: &Facts) -> Option<Finding> {
    let module = &facts.gpu.kernel_module;
    let mismatch = module.mismatch.as_ref()?;
    driver_state(facts).filter(|state| *state == DriverState::Uninitialised)?;
    let (code, consequence) = match runs_on_other_module(mismatch, &module.gpus) {
        Answer::Yes => return None,
        Answer::Unknown => (Code::GpuUndetermined, "may"),
        Answer::No => (Code::DriverInitFailed, "will"),
    };
    let message = format!(
        "libcuda {} does not match the kernel module {}, so cuInit {consequence} fail",
        mismatch.library, mismatch.module
    );
    Some(Finding::new(code, message))
}

/// NVIDIA's forward compatibility lets a library run on a module of an older branch, if it
/// declares that branch and the GPU is made for data centres. It never runs on a newer branch.
fn runs_on_other_module(mismatch: &Mismatch, gpus: &[ListedGpu]) -> Answer {
    let (Some(library), Some(module)) = (
        driver_branch(&mismatch.library),
        driver_branch(&mismatch.module),
    ) else {
        return Answer::Unknown;
    };
    let declared = &mismatch.supported_branches;
    let branch_is_supported = if library < module {
        Answer::No
    } else if library == module || declared.is_empty() {
        Answer::Unknown
    } else {
        declared.contains(&module).into()
    };
    let usable = gpus.iter().filter(|gpu| gpu.usable);
    let models = usable.map(|gpu| has_forward_compatibility(&gpu.model));
    branch_is_supported.and(models.reduce(Answer::either).unwrap_or(Answer::Unknown))
}

/// Judges by names such as `Tesla T4`, `NVIDIA GH200 480GB` and `NVIDIA GeForce RTX 4090`. Only
/// some workstation GPUs have it.
fn has_forward_compatibility(model: &str) -> Answer {
    let name = model.strip_prefix("NVIDIA ").unwrap_or(model);
    let is_series = |letters: &&str| {
        name.strip_prefix(letters)
            .is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
    };
    if name.starts_with("Tesla ") || ["A", "B", "H", "L", "GB", "GH"].iter().any(is_series) {
        Answer::Yes
    } else if name.starts_with("GeForce ") || name.starts_with("TITAN ") {
        Answer::No
    } else {
        Answer::Unknown
    }
}

/// The driver's word where it has been initialised; else that of the device files.
pub fn device_is_visible(facts: &Facts) -> Answer {
    match driver_state(facts) {
        Some(DriverState::Devices(count)) => (count > 0).into(),
        Some(DriverState::Failed(failure)) if failure.cause == InitCause::RepeatedDevice => {
            Answer::No
        }
        _ => leaves_a_gpu_visible(facts).and(match facts.gpu.nodes {
            Nodes::None | Nodes::Denied | Nodes::Amd => Answer::No,
            Nodes::OnDemand | Nodes::Incomplete | Nodes::AnyVendor => Answer::Unknown,
            Nodes::Usable(_) | Nodes::Shared => Answer::Yes,
        }),
    }
}

/// What one entry of `CUDA_VISIBLE_DEVICES` names.
#[derive(PartialEq)]
enum Named<'a> {
    Index(u32),
    Uuid(&'a str),
    /// A UUID that can be neither found nor ruled out.
    Unconfirmed,
}

/// The driver reads `CUDA_VISIBLE_DEVICES` up to the first entry that names no GPU, and refuses a
/// list that names one twice.
fn leaves_a_gpu_visible(facts: &Facts) -> Answer {
    let setting = facts.setting("CUDA_VISIBLE_DEVICES");
    if !setting.is_set() {
        return Answer::Yes;
    }
    let mut named = Vec::new();
    for entry in setting.value.split(',') {
        match resolve(facts, entry.trim()) {
            None => break,
            Some(Named::Unconfirmed) if named.is_empty() => return Answer::Unknown,
            Some(Named::Unconfirmed) => break,
            Some(gpu) if named.contains(&gpu) => return Answer::No,
            Some(gpu) => named.push(gpu),
        }
    }
    (!named.is_empty()).into()
}

fn resolve<'a>(facts: &'a Facts, entry: &str) -> Option<Named<'a>> {
    let module = &facts.gpu.kernel_module;
    if let Some(instance) = entry.strip_prefix("MIG-") {
        // The older form is MIG-GPU-UUID/INSTANCE/INSTANCE. The newer has a UUID of its own.
        if let Some((parent, _)) = instance.split_once('/') {
            resolve_uuid(&module.gpus, parent)?;
        }
        return (module.has_mig_instances != Some(false)).then_some(Named::Unconfirmed);
    }
    if entry.starts_with("GPU-") {
        return resolve_uuid(&module.gpus, entry);
    }
    let mut numbers = entry
        .trim_start_matches('+')
        .split(|c: char| !c.is_ascii_digit());
    let index = numbers.next()?.parse().ok()?;
    let is_beyond = matches!(facts.gpu.nodes, Nodes::Usable(count) if index >= count);
    (!is_beyond).then_some(Named::Index(index))
}

/// The driver takes any beginning of a UUID that only one GPU has.
fn resolve_uuid<'a>(gpus: &'a [ListedGpu], prefix: &str) -> Option<Named<'a>> {
    let usable = || gpus.iter().filter(|gpu| gpu.usable);
    let begins = |uuid: &&str| {
        let start = uuid.get(..prefix.len());
        prefix != "GPU-" && start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    let mut matches = usable().filter_map(|gpu| gpu.uuid.as_deref().filter(begins));
    let all_known = !gpus.is_empty() && usable().all(|gpu| gpu.uuid.is_some());
    match (matches.next(), matches.next()) {
        (Some(uuid), None) => Some(Named::Uuid(uuid)),
        (None, _) if all_known => None,
        _ => Some(Named::Unconfirmed),
    }
}

fn doubtful_device(facts: &Facts) -> Finding {
    let finding = |message: &str| Finding::new(Code::GpuUndetermined, message);
    let visible = facts.setting("CUDA_VISIBLE_DEVICES");
    match facts.gpu.nodes {
        Nodes::OnDemand => finding("the kernel module is loaded, but there are no device files yet")
            .advise("Initialise CUDA before MPI_Init, or have nvidia-persistenced run on the node."),
        Nodes::Incomplete => finding("/dev/nvidia-uvm or /dev/nvidiactl is missing, and there is no nvidia-modprobe to create it")
            .advise("Pass both device files to the container, or ask the administrator to install nvidia-modprobe."),
        Nodes::AnyVendor => finding("WSL provides a GPU through /dev/dxg, but nothing shows that it is NVIDIA's"),
        _ => finding(&format!("the kernel module does not show whether {visible} names a GPU of this node")).because(&visible),
    }
}

fn no_device(facts: &Facts) -> Finding {
    let visible = facts.setting("CUDA_VISIBLE_DEVICES");
    let unloaded = &facts.gpu.without_kernel_module;
    match facts.gpu.nodes {
        Nodes::None | Nodes::Amd if !unloaded.is_empty() => {
            Finding::new(Code::KernelModuleNotLoaded, format!("there is an NVIDIA GPU at PCI {}, but the nvidia kernel module is not loaded", unloaded.join(", ")))
        }
        Nodes::None => Finding::new(Code::NoDevice, "no NVIDIA GPU is in sight"),
        Nodes::Amd => on_amd_node(Finding::new(Code::NoDevice, "no NVIDIA GPU is in sight")),
        Nodes::Denied => Finding::new(Code::NoDevice, "this node has GPUs, but this process may not open /dev/nvidia*")
            .advise("Ask the scheduler for a GPU (Slurm: --gres=gpu:1), or check the permissions of the device files.")
            .owned_by(Owner::Configuration),
        _ if visible.is_set() => Finding::new(Code::NoDevice, format!("{visible} hides every GPU"))
            .because(&visible)
            .advise("Unset CUDA_VISIBLE_DEVICES, or name a GPU that this job has.")
            .unset(&visible),
        _ => Finding::new(Code::NoDevice, "the driver reports no GPU"),
    }
}
