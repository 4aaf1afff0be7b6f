//! Is there a driver, and a GPU that this process may use?

use crate::{Answer, Code, Finding};
use facts::{Driver, DriverState, Facts, Nodes};

/// `CUDA_ERROR_INVALID_DEVICE`, which `cuInit` gives when `CUDA_VISIBLE_DEVICES` repeats a GPU.
const INVALID_DEVICE: i32 = 101;

pub(super) fn judge(facts: &Facts, findings: &mut Vec<Finding>) -> Answer {
    let broken = missing_driver(facts).or_else(|| faulty_driver(facts));
    let device = device_is_visible(facts);
    match device {
        Answer::No => findings.push(no_device(facts)),
        Answer::Unknown => findings.push(Finding::new(
            Code::GpuUndetermined,
            "the kernel module is loaded, but there are no device files yet",
        )),
        Answer::Yes => {}
    }
    let answer = device.and(broken.is_none().into());
    findings.extend(broken);
    answer
}

/// The finding for a process that has no real libcuda.
pub fn missing_driver(facts: &Facts) -> Option<Finding> {
    match &facts.gpu.driver {
        Driver::Absent(error) => Some(Finding::new(Code::NoDriver, format!("the CUDA driver does not load ({error})"))),
        Driver::Loaded { path, state: DriverState::Stub, .. } => Some(
            Finding::new(Code::NoDriver, format!("{path} is the toolkit's stub, not a driver"))
                .advise("Take the stub's folder off LD_LIBRARY_PATH, and run on a node with the NVIDIA driver."),
        ),
        _ => None,
    }
}

fn faulty_driver(facts: &Facts) -> Option<Finding> {
    let Driver::Loaded {
        path,
        state: DriverState::Failed(code),
        ..
    } = &facts.gpu.driver
    else {
        return None;
    };
    let meaning = match *code {
        INVALID_DEVICE => return None,
        35 | 803 | 804 => ": the library does not match the kernel module",
        802 => ": the fabric manager is not running",
        _ => "",
    };
    Some(Finding::new(
        Code::DriverInitFailed,
        format!("{path} fails to start with error {code}{meaning}"),
    ))
}

/// The driver's word where it has been initialised; else that of the device files.
pub fn device_is_visible(facts: &Facts) -> Answer {
    match facts.gpu.driver {
        Driver::Loaded {
            state: DriverState::Devices(count),
            ..
        } => (count > 0).into(),
        Driver::Loaded {
            state: DriverState::Failed(INVALID_DEVICE),
            ..
        } => Answer::No,
        _ if is_hidden(facts) => Answer::No,
        _ => match facts.gpu.nodes {
            Nodes::None | Nodes::Denied => Answer::No,
            Nodes::OnDemand => Answer::Unknown,
            Nodes::Usable(_) | Nodes::Shared => Answer::Yes,
        },
    }
}

/// The driver reads `CUDA_VISIBLE_DEVICES` up to the first entry that names no GPU, and refuses a
/// list that names one twice.
fn is_hidden(facts: &Facts) -> bool {
    let setting = facts.setting("CUDA_VISIBLE_DEVICES");
    let count = if let Nodes::Usable(count) = facts.gpu.nodes {
        count
    } else {
        u32::MAX
    };
    let index = |entry: &str| {
        let digits = entry
            .trim()
            .trim_start_matches('+')
            .split(|c: char| !c.is_ascii_digit())
            .next()?;
        digits.parse::<u32>().ok().filter(|index| *index < count)
    };
    let mut indices: Vec<u32> = setting.value.split(',').map_while(index).collect();
    indices.sort_unstable();
    let by_uuid = ["GPU-", "MIG-"]
        .iter()
        .any(|prefix| setting.value.trim().starts_with(prefix));
    setting.is_set()
        && !by_uuid
        && (indices.is_empty() || indices.windows(2).any(|pair| pair[0] == pair[1]))
}

fn no_device(facts: &Facts) -> Finding {
    let visible = facts.setting("CUDA_VISIBLE_DEVICES");
    let unloaded = &facts.gpu.without_kernel_module;
    match facts.gpu.nodes {
        Nodes::None if !unloaded.is_empty() => {
            Finding::new(Code::KernelModuleNotLoaded, format!("there is an NVIDIA GPU at PCI {}, but the nvidia kernel module is not loaded", unloaded.join(", ")))
        }
        Nodes::None => Finding::new(Code::NoDevice, "no NVIDIA GPU is in sight"),
        Nodes::Denied => Finding::new(Code::NoDevice, "this node has GPUs, but this process may not open /dev/nvidia*")
            .advise("Ask the scheduler for a GPU (Slurm: --gres=gpu:1), or check the permissions of the device files."),
        _ if visible.is_set() => Finding::new(Code::NoDevice, format!("{visible} hides every GPU"))
            .because(&visible)
            .advise("Unset CUDA_VISIBLE_DEVICES, or name a GPU that this job has.")
            .unset(&visible),
        _ => Finding::new(Code::NoDevice, "the driver reports no GPU"),
    }
}
