//! Does UCX recognise device pointers?

use crate::{Answer, Code, Finding};
use facts::{Facts, List, Quirk, Setting, Ucx, UcxContext, Version};

/// The names by which `UCX_TLS` selects a transport (`ucp_context.c`, UCX 1.19).
const CUDA_COPY: [&str; 4] = ["cuda_copy", "\\cuda_copy", "cuda", "all"];
pub(super) const CUDA_IPC: [&str; 4] = ["cuda_ipc", "\\cuda_ipc", "cuda", "all"];

/// The names by which `UCX_ACC_DEVICES` and `UCX_SHM_DEVICES` select those transports' device.
pub(super) const CUDA_DEVICE: [&str; 2] = ["cuda", "all"];

/// Earlier releases miss allocations made through a statically linked CUDA runtime, nvcc's default
/// (`src/ucm/cuda/cudamem.c`, UCX 1.11 and 1.12).
const HOOKS_THE_DRIVER: Version = Version(1, 12, 0);

/// From this release on, UCX_PROTO_ENABLE is on by default.
const NEW_PROTOCOLS: Version = Version(1, 16, 0);

/// Unknown when pml/ucx made no context to look at.
pub(super) fn sees_cuda(facts: &Facts) -> Answer {
    let Some((ucx, context)) = facts.ucx.as_ref().zip(facts.ucx_context()) else {
        return Answer::Unknown;
    };
    Answer::from(knows_cuda(context)).and(would_use_cuda(facts, ucx, context))
}

/// All that it takes beside the CUDA transports.
fn would_use_cuda(facts: &Facts, ucx: &Ucx, context: &UcxContext) -> Answer {
    match copies_are_off(facts, ucx).or_else(|| restricted_protocols(facts, ucx)) {
        Some(_) => cache_is_sound(facts, ucx, context).and(Answer::Unknown),
        None => cache_is_sound(facts, ucx, context),
    }
}

fn copies_are_off(facts: &Facts, ucx: &Ucx) -> Option<Setting> {
    Some(facts.setting("UCX_MEMTYPE_COPY_ENABLE"))
        .filter(|switch| ucx.version >= Version(1, 19, 0) && switch.flag() == Some(false))
}

/// Device memory needs protocols that host memory can do without, and which ones depends on the
/// network and the size of the message.
fn restricted_protocols(facts: &Facts, ucx: &Ucx) -> Option<Setting> {
    Some(facts.setting("UCX_PROTOS")).filter(|list| {
        list.is_set()
            && !["all", "*"].contains(&list.value.as_str())
            && has_new_protocols(facts, ucx)
    })
}

fn has_new_protocols(facts: &Facts, ucx: &Ucx) -> bool {
    let switch = facts.setting("UCX_PROTO_ENABLE").flag();
    switch.unwrap_or(ucx.version >= NEW_PROTOCOLS)
}

/// The finding for a UCX that only `UCX_TLS` keeps from device memory, whether or not it won.
pub(super) fn excluded_by_tls(facts: &Facts) -> Option<Finding> {
    let (ucx, context) = facts.ucx.as_ref().zip(facts.ucx_context())?;
    let is_able = context.cuda_module_loaded && would_use_cuda(facts, ucx, context) == Answer::Yes;
    filtered_transports(facts, &ucx.to_string()).filter(|_| is_able && !knows_cuda(context))
}

/// Whether Put and Get work, if UCX sees CUDA. Its old protocols do them on device memory only over
/// a transport that reaches it directly, which shows when the window is made.
pub(super) fn one_sided(facts: &Facts) -> Answer {
    if refuses_windows(facts) {
        return Answer::No;
    }
    match facts
        .ucx
        .as_ref()
        .is_some_and(|ucx| has_new_protocols(facts, ucx))
        || facts.setting("UCX_PROTO_ENABLE").flag() == Some(true)
    {
        true => Answer::Yes,
        false => Answer::Unknown,
    }
}

/// 4.x's osc/ucx bids with a single-threaded UCX too, and then fails to make the window
/// (`osc_ucx_component.c`, 4.1.6).
pub(super) fn refuses_windows(facts: &Facts) -> bool {
    let threads = facts.ucx.as_ref().and_then(|ucx| ucx.multi_threaded);
    facts.has(Quirk::OscUcxBidsWithoutThreadSupport)
        && facts.job.thread_multiple
        && threads == Some(false)
}

fn knows_cuda(context: &UcxContext) -> bool {
    context
        .cuda_memory
        .unwrap_or_else(|| context.has("cuda_copy"))
}

fn cache_is_sound(facts: &Facts, ucx: &Ucx, context: &UcxContext) -> Answer {
    // The other modes miss some allocations or all, depending on how and when they are made.
    let mode = facts.setting("UCX_MEM_CUDA_HOOK_MODE");
    let sees_all = ucx.version >= HOOKS_THE_DRIVER
        && (!mode.is_set() || mode.value.to_ascii_lowercase().contains("bistro"));
    match context.cache_hooks_loaded {
        _ if !context.uses_cache => Answer::Yes,
        Some(true) if sees_all => Answer::Yes,
        Some(false) => Answer::No,
        None if context.cache_hooks_file.is_none() => Answer::No,
        _ => Answer::Unknown,
    }
}

/// Says why a UCX that won does not recognise device memory. Without a GPU, what merely follows from that is left out.
pub(super) fn explain(facts: &Facts, gpu: Answer, findings: &mut Vec<Finding>) {
    let Some((ucx, context)) = facts.ucx.as_ref().zip(facts.ucx_context()) else {
        return findings.push(Finding::new(
            Code::PmlUnknown,
            "pml/ucx won, but its context could not be read",
        ));
    };
    let name = ucx.to_string();
    if !knows_cuda(context) {
        let mut filters = Vec::from_iter(filtered_transports(facts, &name));
        filters.extend(filtered_devices(facts, &name));
        let unexplained = gpu != Answer::No;
        findings.extend(match &context.cuda_module_file {
            _ if context.cuda_module_loaded => (unexplained && filters.is_empty()).then(|| {
                Finding::new(
                    Code::UcxNoCudaDevice,
                    format!("{name} loaded its CUDA module, which found no device"),
                )
            }),
            Some(file) => filtered_modules(facts, &name).or_else(|| {
                let message = format!("{name} could not load {file}");
                unexplained.then(|| {
                    Finding::new(Code::UcxCudaModuleNotLoaded, message).with_load_error(facts, file)
                })
            }),
            None => return findings.push(without_cuda_module(ucx, context)),
        });
        findings.append(&mut filters);
    }
    if context.cuda_module_loaded {
        findings.extend(unsound_cache(facts, ucx, context, &name));
        findings.extend(copies_are_off(facts, ucx).map(|switch| {
            let message =
                format!("{switch} keeps {name} from copying device data through the host");
            Finding::new(Code::UcxMemtypeCopyOff, message)
                .because(&switch)
                .set(&switch, "y")
        }));
        findings.extend(restricted_protocols(facts, ucx).map(|list| {
            let message = format!("{list} may leave {name} no protocol that can copy device data");
            Finding::new(Code::UcxMemtypeCopyOff, message)
                .because(&list)
                .set(&list, "all")
        }));
    }
}

/// The nearest value of one of UCX's lists that admits a thing with these names.
pub(super) fn admitting(setting: &Setting, aliases: &[&str]) -> String {
    spell(setting.tidied().list().admitting(aliases))
}

/// The nearest value of `UCX_TLS` that leaves out cuda_ipc, and keeps the rest.
pub(super) fn excluding_cuda_ipc(setting: &Setting) -> String {
    let mut list = setting.list();
    if !list.negated {
        if list.names.contains(&"all") {
            list.names.clear();
        }
        // The alias also stands for gdr_copy, but UCX warns of that name where it lacks the transport.
        if list.names.contains(&"cuda") {
            list = list.admitting(&["cuda_copy"]);
        }
        list.names.retain(|name| !CUDA_IPC.contains(name));
    }
    list.excluding("cuda_ipc").to_string()
}

/// UCX refuses an empty list, and spells "everything" as `all`.
fn spell(list: List) -> String {
    if list.names.is_empty() {
        "all".into()
    } else {
        list.to_string()
    }
}

fn filtered_transports(facts: &Facts, name: &str) -> Option<Finding> {
    let setting = facts.setting("UCX_TLS");
    if setting.list().admits_any(&CUDA_COPY) {
        return None;
    }
    let tidied = setting.tidied();
    let list = tidied.list();
    let fixed = if list.negated || facts.cuda_ipc.error().is_some() {
        list.admitting(&CUDA_COPY)
    } else {
        list.admitting(&CUDA_COPY).admitting(&CUDA_IPC)
    };
    let message =
        format!("{setting} leaves out cuda_copy, so {name} takes every pointer for host memory");
    Some(
        Finding::new(Code::UcxTlsExcludesCuda, message)
            .because_of_list(&setting)
            .set(&setting, spell(fixed)),
    )
}

fn filtered_devices(facts: &Facts, name: &str) -> Option<Finding> {
    let setting = facts.setting("UCX_ACC_DEVICES");
    let is_empty = setting.is_set() && setting.value.is_empty();
    (is_empty || !setting.list().admits_any(&CUDA_DEVICE)).then(|| {
        let message = format!("{setting} leaves out the device of cuda_copy, so {name} takes every pointer for host memory");
        Finding::new(Code::UcxTlsExcludesCuda, message)
            .because_of_list(&setting)
            .set(&setting, admitting(&setting, &CUDA_DEVICE))
    })
}

fn without_cuda_module(ucx: &Ucx, context: &UcxContext) -> Finding {
    let finding = Finding::new(
        Code::UcxBuiltWithoutCuda,
        format!("{ucx} has no CUDA module"),
    );
    match context.from_easybuild {
        true => finding.advise(easybuild_advice(ucx)),
        false => finding,
    }
}

/// EasyBuild builds UCX without CUDA, and adds the CUDA modules through `UCX_MODULE_DIR` and the
/// `EB_UCX_*` variables, which its UCX-CUDA module sets.
pub(super) fn easybuild_advice(ucx: &Ucx) -> String {
    format!(
        "EasyBuild installs UCX's CUDA support apart: on every node, load the module UCX-CUDA/{} of the same toolchain (see module avail UCX-CUDA).",
        ucx.version
    )
}

fn filtered_modules(facts: &Facts, name: &str) -> Option<Finding> {
    let setting: Setting = facts.setting("UCX_MODULES");
    // The names are glob patterns (`src/ucs/sys/module.c`, UCX 1.19).
    let tidied = setting.tidied();
    let list = tidied.list();
    let matches = |pattern: &&str| {
        pattern.split_once('*').is_some_and(|(head, tail)| {
            "cuda".starts_with(head) && "cuda".ends_with(tail.trim_end_matches('*'))
        })
    };
    let aliases: Vec<&str> = ["cuda", "all"]
        .into_iter()
        .chain(list.names.iter().copied().filter(matches))
        .collect();
    (!setting.list().admits_any(&aliases)).then(|| {
        let message = format!("{setting} keeps {name} from loading its CUDA module");
        Finding::new(Code::UcxModulesExcludeCuda, message)
            .because_of_list(&setting)
            .set(&setting, spell(list.admitting(&aliases)))
    })
}

fn unsound_cache(facts: &Facts, ucx: &Ucx, context: &UcxContext, name: &str) -> Option<Finding> {
    let finding = match cache_is_sound(facts, ucx, context) {
        Answer::Yes => return None,
        Answer::No => {
            // The filter stops libucm_cuda, while another module may still drag libuct_cuda in.
            if let Some(filtered) = filtered_modules(facts, name) {
                return Some(filtered);
            }
            let message = format!(
                "{name} trusts a memory-type cache that stays empty, because libucm_cuda did not load"
            );
            Finding::new(Code::UcxMemtypeCacheEmpty, message).with_load_error(
                facts,
                context.cache_hooks_file.as_deref().unwrap_or_default(),
            )
        }
        Answer::Unknown => Finding::new(
            Code::UcxMemtypeCacheUnproven,
            format!("{name} trusts a memory-type cache that may miss device allocations"),
        ),
    };
    let cache = facts.setting("UCX_MEMTYPE_CACHE");
    let mode = facts.setting("UCX_MEM_CUDA_HOOK_MODE");
    let is_cause = mode.is_set() && finding.code == Code::UcxMemtypeCacheUnproven;
    let cause = if is_cause { &mode } else { &cache };
    Some(finding.because(cause).set(&cache, "n"))
}
