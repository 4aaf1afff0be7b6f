//! The driver, the devices and Open MPI's own CUDA support.

use super::fixtures::*;

#[test]
fn cuda_visible_devices_is_read_as_the_driver_reads_it() {
    let visible =
        |value: &str| judged(5, "ob1", |facts| facts.set("CUDA_VISIBLE_DEVICES", value)).support();
    for value in ["0", "1,0", " 1 ", "1,7", "0,-1"] {
        assert_eq!(visible(value), Answer::Yes, "{value}");
    }
    for value in ["", " ", "-1", "2", "7,1", "0,0", "NoDevFiles", "all"] {
        assert_eq!(visible(value), Answer::No, "{value}");
    }
}

#[test]
fn an_initialised_driver_outweighs_the_device_files() {
    let with = |state, nodes| {
        judged(5, "ob1", |facts| {
            (facts.gpu.driver, facts.gpu.nodes) = (driver(state), nodes)
        })
        .support()
    };
    assert_eq!(with(DriverState::Devices(1), Nodes::None), Answer::Yes);
    assert_eq!(with(DriverState::Devices(0), Nodes::Usable(1)), Answer::No);
    assert_eq!(with(DriverState::Stub, Nodes::Usable(1)), Answer::No);
    let mismatch = DriverState::Failed(InitFailure {
        code: 803,
        cause: InitCause::VersionMismatch,
    });
    assert_eq!(with(mismatch, Nodes::Usable(1)), Answer::No);
    assert_eq!(with(DriverState::Devices(1), Nodes::AnyVendor), Answer::Yes);
    assert_eq!(with(DriverState::Uninitialised, Nodes::Denied), Answer::No);
    assert_eq!(with(DriverState::Uninitialised, Nodes::Shared), Answer::Yes);
    assert_eq!(
        with(DriverState::Uninitialised, Nodes::OnDemand),
        Answer::Unknown
    );
}

#[test]
fn a_build_without_cuda_is_never_told_to_switch_it_on() {
    let verdict = judged(4, "ucx", |facts| {
        facts.cuda_support = CudaSupport::default()
    });
    assert_eq!(&verdict.letters()[..4], "ynnn");
    let mut variables = verdict
        .problems()
        .flat_map(|finding| finding.fix.env.keys());
    assert!(variables.all(|name| name == "OMPI_MCA_mpi_cuda_fallback"));
}

#[test]
fn the_override_file_is_not_fought_with_the_environment() {
    let verdict = judged(5, "ob1", |facts| {
        facts.switch_off();
        let setting = Setting::new(
            "opal_cuda_support",
            "false",
            Source::Override("/etc/override.conf:3".into()),
        );
        facts.settings.insert(setting.name.clone(), setting);
    });
    let finding = verdict.finding(Code::OmpiCudaDisabled);
    assert!(
        finding.fix.env.is_empty() && finding.fix.text.contains("/etc/override.conf:3"),
        "{finding:?}"
    );
}

#[test]
fn a_cause_behind_another_is_reported_too() {
    let verdict = judged(4, "ob1", |facts| {
        facts.switch_off();
        facts.only_btls("self,vader");
        facts.ucx = None;
        facts.set("coll", "^han,cuda");
        facts.coll.pop();
    });
    assert_eq!(verdict.fix(Code::OmpiCudaDisabled), "opal_cuda_support=1");
    assert_eq!(verdict.fix(Code::NoCudaBtl), "btl=self,vader,smcuda");
    assert_eq!(verdict.fix(Code::CollCudaExcluded), "coll=^han");
}

#[test]
fn a_tcp_without_interfaces_may_still_have_started_cuda_support() {
    let with = |started, driver: Driver| {
        judged(4, "ob1", |facts| {
            facts.only_btls("self,vader,tcp");
            facts.btls.pop();
            facts.ucx = None;
            (facts.cuda_support.started, facts.gpu.driver) = (started, driver);
        })
    };
    let loaded = || driver(DriverState::Devices(1));
    assert_eq!(with(Some(true), loaded()).support(), Answer::Yes);
    assert_eq!(
        with(Some(false), loaded()).fix(Code::NoCudaBtl),
        "btl=self,vader,tcp,smcuda"
    );
    for verdict in [with(None, loaded()), with(Some(true), Driver::NotLoaded)] {
        assert_eq!(&verdict.letters()[..4], "????");
        verdict.finding(Code::CudaBtlClosed);
    }
}

fn listed(model: &str, uuid: Option<&str>, usable: bool) -> ListedGpu {
    ListedGpu {
        model: model.into(),
        uuid: uuid.map(String::from),
        usable,
    }
}

#[test]
fn a_uuid_must_be_that_of_a_gpu_that_this_process_may_use() {
    use Answer::{No, Unknown, Yes};
    let gpu = |uuid, usable| listed("", Some(uuid), usable);
    let known = &[
        gpu("GPU-a1b2-0", true),
        gpu("GPU-a1c3-0", true),
        gpu("GPU-d4e5-0", false),
    ][..];
    let unstarted = &[gpu("GPU-a1b2-0", true), listed("", None, true)][..];
    for (value, gpus, has_mig_instances, expected) in [
        ("GPU-a1b2-0", known, None, Yes),
        (" GPU-A1C,GPU-ffff", known, None, Yes),
        ("0,GPU-ffff", known, None, Yes),
        ("GPU-ffff", known, None, No),
        ("GPU-ffff,0", known, None, No),
        ("GPU-d4e5", known, None, No),
        ("GPU-", known, None, No),
        ("GPU-a1b,GPU-a1b2", known, None, No),
        ("GPU-a1", known, None, Unknown),
        ("GPU-a1b2", unstarted, None, Yes),
        ("GPU-ffff", unstarted, None, Unknown),
        ("GPU-ffff", &[], None, Unknown),
        ("MIG-1234", known, Some(false), No),
        ("MIG-1234", known, Some(true), Unknown),
        ("MIG-1234", known, None, Unknown),
        ("MIG-GPU-a1b2-0/1/0", known, Some(true), Unknown),
        ("MIG-GPU-ffff-0/1/0", known, Some(true), No),
    ] {
        let verdict = judged(5, "ob1", |facts| {
            facts.set("CUDA_VISIBLE_DEVICES", value);
            facts.gpu.kernel_module.gpus = gpus.into();
            facts.gpu.kernel_module.has_mig_instances = has_mig_instances;
        });
        assert_eq!(verdict.support(), expected, "{value} {gpus:?}");
    }
}

#[test]
fn another_kernel_module_needs_forward_compatibility() {
    use Answer::{No, Unknown, Yes};
    let declared = &[535, 550, 575][..];
    for (module, branches, model, expected) in [
        ("580.65.06", declared, "NVIDIA H100 PCIe", No),
        ("535.104.05", declared, "NVIDIA A100-SXM4-40GB", Yes),
        ("535.104.05", declared, "NVIDIA GH200 480GB", Yes),
        ("535.104.05", declared, "Tesla T4", Yes),
        ("535.104.05", declared, "NVIDIA GeForce RTX 4090", No),
        ("535.104.05", declared, "NVIDIA RTX A6000", Unknown),
        ("535.104.05", &[], "Tesla T4", Unknown),
        ("545.23.08", declared, "Tesla T4", No),
        ("575.51.03", declared, "Tesla T4", Unknown),
        ("575.51.03", declared, "NVIDIA GeForce RTX 4090", No),
    ] {
        let with = |state| {
            judged(5, "ob1", |facts| {
                facts.gpu.driver = driver(state);
                facts.gpu.kernel_module.gpus = vec![listed(model, None, true)];
                facts.gpu.kernel_module.mismatch = Some(Mismatch {
                    library: "575.57.08".into(),
                    module: module.into(),
                    supported_branches: branches.into(),
                });
            })
            .support()
        };
        assert_eq!(
            with(DriverState::Uninitialised),
            expected,
            "{module} {model}"
        );
        assert_eq!(with(DriverState::Devices(1)), Yes, "{module} {model}");
    }
}

#[test]
fn an_amd_node_is_not_sent_for_the_nvidia_driver() {
    let with = |unloaded: &[&str]| {
        judged(5, "ob1", |facts| {
            facts.gpu.driver = Driver::Absent("not found".into());
            facts.gpu.nodes = Nodes::Amd;
            facts.gpu.without_kernel_module = unloaded.iter().map(|&bus| bus.into()).collect();
        })
    };
    let verdict = with(&[]);
    verdict.finding(Code::OtherVendorGpu);
    for code in [Code::NoDriver, Code::NoDevice] {
        assert!(verdict.finding(code).fix.text.contains("CUDA only"));
    }
    let beside_nvidia = with(&["0000:01:00.0"]);
    beside_nvidia.finding(Code::KernelModuleNotLoaded);
    let codes = beside_nvidia.findings.iter().map(|finding| finding.code);
    assert!(!codes.collect::<Vec<_>>().contains(&Code::OtherVendorGpu));
}

#[test]
fn rebuilding_open_mpi_5_needs_the_folder_of_libcuda() {
    for (major, expected) in [(4, false), (5, true)] {
        let verdict = judged(major, "ob1", |facts| {
            facts.cuda_support = CudaSupport::default()
        });
        let advice = &verdict.finding(Code::OmpiBuiltWithoutCuda).fix.text;
        assert_eq!(advice.contains("--with-cuda-libdir"), expected, "{advice}");
    }
}

#[test]
fn a_broken_rcache_component_matters_only_where_cuda_ipc_is_used() {
    let with = |component: &str, cause: IpcCause, change: fn(&mut Facts)| {
        judged(5, "ob1", |facts| {
            let component = component.into();
            facts.cuda_support.ipc_faults = vec![IpcFault { component, cause }];
            change(facts);
        })
    };
    let absent = || IpcCause::NotLoaded(None);
    let lacking = || IpcCause::MissingFunctions(vec!["cuIpcGetMemHandle".into()]);
    for verdict in [
        with(IPC_IMPORTER, absent(), |_| {}),
        with(IPC_EXPORTER, lacking(), |_| {}),
    ] {
        assert_eq!(&verdict.letters()[..4], "nnny");
        let fix = verdict.fix(Code::SmcudaIncomplete);
        assert_eq!(fix, "btl_smcuda_use_cuda_ipc=0");
    }
    let cases: [(fn(&mut Facts), _); 4] = [
        (
            |facts| facts.set("btl_smcuda_use_cuda_ipc", "0"),
            Answer::Yes,
        ),
        (|facts| facts.job.local_size = 1, Answer::Yes),
        (|facts| facts.btls[1].exclusivity = 0, Answer::Yes),
        (
            |facts| facts.set("btl_smcuda_use_cuda_ipc_same_gpu", "0"),
            Answer::Unknown,
        ),
    ];
    for (change, expected) in cases {
        assert_eq!(with(IPC_IMPORTER, absent(), change).support(), expected);
    }
    let bypassed = with(IPC_EXPORTER, absent(), |facts| facts.only_btls("self,sm"));
    assert_eq!(bypassed.support(), Answer::Yes);
    let finding = bypassed.finding(Code::SmcudaIncomplete);
    assert_eq!(finding.severity, Severity::Warning);
}

#[test]
fn an_excluded_rcache_component_is_reported_before_cuda_support_is_on() {
    let verdict = judged(5, "ob1", |facts| {
        facts.switch_off();
        facts.btls.remove(1);
        facts.set("rcache", "grdma");
    });
    assert_eq!(
        verdict.fix(Code::SmcudaIncomplete),
        "rcache=grdma,gpusm,rgpusm"
    );
}

#[test]
fn a_tcp_progress_thread_matters_only_where_tcp_carries_messages() {
    let with = |size| {
        judged(5, "ob1", |facts| {
            facts.set("btl_tcp_progress_thread", "1");
            facts.job.size = size;
        })
    };
    assert_eq!(with(2).support(), Answer::Yes);
    assert_eq!(&with(4).letters()[..4], "???y");
    let fix = with(4).fix(Code::UnsafeBtlSetting);
    assert_eq!(fix, "btl_tcp_progress_thread=0");
}

#[test]
fn smcuda_must_not_tie_with_another_shared_memory_btl() {
    let tied_with = |other: usize| {
        judged(4, "ob1", |facts| {
            facts.btls[other].exclusivity = facts.btls[1].exclusivity
        })
    };
    let (vader, tcp) = (tied_with(2), tied_with(3));
    assert_eq!(vader.answer(Class::P2p), Answer::Unknown);
    let fix = vader.fix(Code::UnsafeBtlSetting);
    assert_eq!(fix, "btl_smcuda_exclusivity=65538");
    assert_eq!(tcp.support(), Answer::Yes);
}
