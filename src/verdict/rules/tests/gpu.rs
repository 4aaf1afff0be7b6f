//! The driver, the devices and Open MPI's own CUDA support.

use super::fixtures::*;

#[test]
fn cuda_visible_devices_is_read_as_the_driver_reads_it() {
    let visible =
        |value: &str| judged(5, "ob1", |facts| facts.set("CUDA_VISIBLE_DEVICES", value)).support();
    for value in ["0", "1,0", " 1 ", "1,7", "GPU-8932f937", "MIG-1", "0,-1"] {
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
    assert_eq!(with(DriverState::Failed(803), Nodes::Usable(1)), Answer::No);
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
    assert!(verdict.problems().all(|finding| finding.fix.env.is_empty()));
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
fn a_tcp_without_interfaces_may_still_have_started_the_engine() {
    let verdict = judged(4, "ob1", |facts| {
        facts.only_btls("self,vader,tcp");
        facts.btls.pop();
        facts.ucx = None;
    });
    assert_eq!(&verdict.letters()[..4], "????");
    verdict.finding(Code::CudaBtlClosed);
}
