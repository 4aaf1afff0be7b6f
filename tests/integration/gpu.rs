//! The driver and the devices, as the plugin and the command see them.

use std::path::Path;

use support::{CONDA_4, CONDA_5, DEBIAN, Job};

/// One rank with CUDA support on, whose program leaves the driver alone.
fn idle(settings: &str) -> Option<Job> {
    Job::new(
        CONDA_4,
        &format!("opal_cuda_support=1 --ranks=1 --ctx-never {settings}"),
    )
}

/// The plugin's answer and its weightiest finding, unless that answer is yes.
#[track_caller]
fn plugin_says(job: &Job) -> String {
    let probe = job.probe();
    match probe.info("support") {
        "true" => "true".into(),
        other => format!("{other} {}", probe.reasons()[0]),
    }
}

/// The command's finding with that code, in a report whose answer is no.
#[track_caller]
fn command_finds(job: &Job, code: &str) -> serde_json::Value {
    let output = job.command(&["--json"]);
    assert_eq!(output.status, 1, "{output}");
    let report = output.json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|finding| finding["code"] == code);
    found
        .unwrap_or_else(|| panic!("no {code}: {output}"))
        .clone()
}

#[test]
fn the_kernel_module_foretells_a_failing_cu_init() {
    for (settings, expected) in [
        ("+driver-mismatch", "false driver-init-failed"),
        ("+kernel-module=535.104.05", "unknown gpu-undetermined"),
        ("+two-devices CUDA_VISIBLE_DEVICES=GPU-a1", "true"),
        (
            "+two-devices CUDA_VISIBLE_DEVICES=GPU-a2",
            "false no-device",
        ),
        (
            "+two-devices CUDA_VISIBLE_DEVICES=MIG-a1",
            "false no-device",
        ),
    ] {
        let Some(job) = idle(settings) else { continue };
        assert_eq!(plugin_says(&job), expected, "{settings}");
        assert_eq!(job.driver_calls(), [], "{settings}");
    }
}

#[test]
fn a_uuid_that_cannot_be_checked_or_used_is_no_yes() {
    let Some(mut job) = idle("+two-devices CUDA_VISIBLE_DEVICES=MIG-a1") else {
        return;
    };
    job.put("/proc/driver/nvidia/capabilities/gpu0/mig/gi1/access", "");
    assert_eq!(plugin_says(&job), "unknown gpu-undetermined");
    job.set("CUDA_VISIBLE_DEVICES", "GPU-a1");
    job.hide("/dev/nvidia1");
    assert_eq!(plugin_says(&job), "false no-device");
}

#[test]
fn a_gpu_without_the_uvm_device_is_no_yes() {
    let Some(mut job) = idle("+two-devices") else {
        return;
    };
    job.hide("/dev/nvidia-uvm");
    job.hide("/usr/bin/nvidia-modprobe");
    assert_eq!(plugin_says(&job), "unknown gpu-undetermined");
}

#[test]
fn a_wsl_container_has_the_driver_store_but_not_the_library_folder() {
    let Some(mut job) = idle("+wsl") else { return };
    assert_eq!(plugin_says(&job), "unknown gpu-undetermined");
    job.put("/usr/lib/wsl/drivers/nv_dispi.inf_amd64/libcuda.so.1.1", "");
    assert_eq!(plugin_says(&job), "true");
}

#[test]
fn an_amd_node_hears_that_only_cuda_is_judged() {
    let Some(job) = idle("+amd") else { return };
    assert_eq!(plugin_says(&job), "false other-vendor-gpu");
    let advice = &command_finds(&job, "no-driver")["fix"]["text"];
    assert!(advice.as_str().unwrap().contains("CUDA only"), "{advice}");
}

#[test]
fn nvidias_own_driver_without_a_gpu_is_a_plain_no() {
    let had_control_node = Path::new("/dev/nvidiactl").exists();
    for build in [CONDA_4, CONDA_5] {
        let settings = "opal_cuda_support=1 +real-driver +zero-devices";
        let Some(job) = Job::new(build, settings) else {
            continue;
        };
        // Any function that we wrongly took Open MPI to need would show as a further error.
        let probe = job.probe();
        assert_eq!(probe.info("support"), "false");
        assert_eq!(probe.reasons()[0], "no-device");
        assert!(!probe.reasons().contains(&"driver-too-old"));
        command_finds(&job, "no-device");
    }
    assert_eq!(Path::new("/dev/nvidiactl").exists(), had_control_node);
}

#[test]
fn nvidias_own_driver_declares_the_kernel_modules_that_it_runs_on() {
    for (module, expected) in [
        ("575.57.08", "true"),
        ("550.54.15", "true"),
        ("545.23.08", "false driver-init-failed"),
    ] {
        let Some(job) = idle(&format!("+real-driver +kernel-module={module}")) else {
            return;
        };
        assert_eq!(plugin_says(&job), expected, "{module}");
    }
}

#[test]
fn a_build_needs_the_driver_functions_that_it_names_and_no_others() {
    for (build, lacking, expected) in [
        (CONDA_4, "cuIpcOpenMemHandle", "false driver-too-old"),
        (CONDA_4, "cuIpcOpenMemHandle_v2", "true"),
        (CONDA_5, "cuMemcpy", "true"),
    ] {
        let settings = format!("opal_cuda_support=1 pml=ob1 --ranks=1 --ctx-never +no-{lacking}");
        let Some(job) = Job::new(build, &settings) else {
            continue;
        };
        assert_eq!(plugin_says(&job), expected, "{build} {lacking}");
    }
}

#[test]
fn a_missing_rcache_file_is_named() {
    for build in [CONDA_4, CONDA_5] {
        let settings = "opal_cuda_support=1 pml=ob1 +without=mca_rcache_rgpusm.so";
        let Some(job) = Job::new(build, settings) else {
            continue;
        };
        let finding = command_finds(&job, "smcuda-incomplete");
        let message = finding["message"].as_str().unwrap();
        assert!(message.contains("rgpusm.so is not installed"), "{message}");
        assert_eq!(
            finding["fix"]["env"]["OMPI_MCA_btl_smcuda_use_cuda_ipc"],
            "0"
        );
    }
}

#[test]
fn demanding_cuda_of_a_build_without_it_has_a_finding_and_a_fix() {
    for (settings, fix) in [
        (
            "opal_cuda_support=1",
            r#"{"OMPI_MCA_opal_cuda_support":null}"#,
        ),
        (
            "mpi_cuda_support=true",
            r#"{"OMPI_MCA_mpi_cuda_support":null}"#,
        ),
        (
            "user:opal_cuda_support=1",
            r#"{"OMPI_MCA_opal_cuda_support":"0"}"#,
        ),
    ] {
        let Some(job) = Job::new(DEBIAN, settings) else {
            return;
        };
        let finding = command_finds(&job, "ompi-built-without-cuda");
        assert_eq!(finding["fix"]["env"].to_string(), fix, "{settings}");
    }
}
