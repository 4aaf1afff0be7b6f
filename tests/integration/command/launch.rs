//! Finding Open MPI and starting a job, in odd situations.

use std::fs;
use std::os::unix::fs::symlink;

use super::{HEALTHY, LEFTOVERS, assert_refused, sabotaged, write_script};
use support::{Build, CONDA_4, CONDA_5, DEBIAN, Job};

#[test]
fn with_no_open_mpi_it_says_so_also_in_json() {
    let Some(mut job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    job.set("PATH", "/nonexistent");
    assert_refused(&job.command(&[]), "no mpirun on PATH");
    assert_refused(
        &job.command(&["--prefix", "/nonexistent"]),
        "no Open MPI in /nonexistent",
    );
    let report = job.command(&["--json"]).json();
    assert_eq!(report["schema"], 1);
    assert!(report["support"].is_null());
    assert_eq!(report["operations"]["p2p"], "unknown");
    assert!(
        report["error"]
            .as_str()
            .unwrap()
            .contains("no mpirun on PATH")
    );
}

#[test]
fn mpich_in_its_place_is_named() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    let (hydra, intel) = (job.home().join("hydra"), job.home().join("intel"));
    write_script(&hydra.join("bin/mpiexec.hydra"), "exit 1");
    symlink("mpiexec.hydra", hydra.join("bin/mpirun")).unwrap();
    write_script(&intel.join("bin/mpirun"), "exit 1");
    write_script(&intel.join("lib/libmpi.so.12"), "");
    assert_refused(
        &job.shell("PATH=~/hydra/bin:$PATH ompi-cuda-info"),
        "belongs to MPICH",
    );
    assert_refused(&job.command(&["--prefix", "intel"]), "belongs to MPICH");
}

#[test]
fn a_prefix_beats_the_path() {
    let (Some(job), Some(other)) = (Job::new(DEBIAN, HEALTHY), Build::find(CONDA_4)) else {
        return;
    };
    let output = job.command(&["--json", "--prefix", other.prefix.to_str().unwrap()]);
    assert_eq!(output.json()["open_mpi"]["version"], "4.1.6", "{output}");
}

#[test]
fn a_library_from_another_installation_than_mpirun_is_named() {
    let (Some(job), Some(other)) = (Job::new(CONDA_4, HEALTHY), Build::find(CONDA_5)) else {
        return;
    };
    fs::create_dir(job.home().join("other")).unwrap();
    symlink(
        other.library("libmpi.so.40"),
        job.home().join("other/libmpi.so.40"),
    )
    .unwrap();
    let output = job
        .shell("LD_LIBRARY_PATH=~/other:$LD_LIBRARY_PATH ompi-cuda-info")
        .expect_success();
    assert!(output.stderr.contains("other/libmpi.so.40"), "{output}");
    assert!(output.stderr.contains("another installation"), "{output}");
}

#[test]
fn a_wrapper_script_for_mpirun_works_with_the_library_on_the_library_path() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    let mpirun = job.build.program("mpirun");
    write_script(
        &job.home().join("site/bin/mpirun"),
        &format!("exec '{}' \"$@\"", mpirun.display()),
    );
    assert_refused(&job.command(&["--prefix", "site"]), "no libmpi beside it");
    let libraries = job.build.prefix.join("lib");
    job.shell(&format!(
        "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:'{}' ompi-cuda-info --prefix site",
        libraries.display()
    ))
    .expect_success();
}

#[test]
fn a_wrapper_script_for_mpirun_works_with_a_wrapped_ompi_info_or_mpicc() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    for neighbour in ["ompi_info", "mpicc"] {
        for name in ["mpirun", neighbour] {
            let script = format!("exec '{}' \"$@\"", job.build.program(name).display());
            write_script(&job.home().join(neighbour).join("bin").join(name), &script);
        }
        job.command(&["--prefix", neighbour]).expect_success();
    }
}

#[test]
fn the_library_may_have_another_number() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    let script = format!("exec '{}' \"$@\"", job.build.program("mpirun").display());
    write_script(&job.home().join("next/bin/mpirun"), &script);
    fs::create_dir(job.home().join("next/lib")).unwrap();
    let library = job.home().join("next/lib/libmpi.so.80");
    let real = job.build.library("libmpi.so.40");
    symlink(&real, &library).unwrap();
    let folder = real.parent().unwrap().display();
    let script = format!(
        "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:'{folder}' ompi-cuda-info --json --prefix ~/next"
    );
    let report = job.shell(&script).expect_success().json();
    assert_eq!(report["open_mpi"]["library"], library.to_str().unwrap());
}

#[test]
fn one_core_no_ssh_and_a_scheduler_allocation_do_not_stop_it() {
    for build in [CONDA_4, CONDA_5] {
        let allocation =
            "SLURM_JOBID=7 SLURM_JOB_ID=7 SLURM_NODELIST=elsewhere SLURM_TASKS_PER_NODE=1";
        let Some(job) = Job::new(build, &format!("{HEALTHY} {allocation}")) else {
            return;
        };
        let core = "$(sed -n 's/^Cpus_allowed_list:\\s*\\([0-9]*\\).*/\\1/p' /proc/self/status)";
        let path = job.build.prefix.join("bin");
        job.shell(&format!(
            "taskset -c {core} env PATH='{}' \"$(command -v ompi-cuda-info)\" verify",
            path.display()
        ))
        .expect_success();
    }
}

#[test]
fn a_hostfile_and_a_mapping_policy_do_not_take_it_off_this_host() {
    for build in [CONDA_4, CONDA_5] {
        let hostfiles = "orte_default_hostfile=hosts PRTE_MCA_prte_default_hostfile=hosts";
        let policy =
            "rmaps_base_mapping_policy=ppr:1:node PRTE_MCA_rmaps_default_mapping_policy=ppr:1:node";
        let Some(job) = Job::new(
            build,
            &format!("{HEALTHY} +two-devices {hostfiles} {policy}"),
        ) else {
            return;
        };
        fs::write(job.home().join("hosts"), "192.0.2.9 slots=4\n").unwrap();
        job.command(&[]).expect_success();
    }
}

#[test]
fn mca_options_count_on_both_sides_of_a_subcommand() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin") else {
        return;
    };
    let report = job
        .command(&[
            "--mca",
            "opal_cuda_support",
            "1",
            "verify",
            "--mca",
            "coll",
            "^cuda",
            "--json",
        ])
        .json();
    assert_eq!(
        [&report["measured"]["p2p"], &report["measured"]["reduce"]],
        ["works", "fails"]
    );
}

#[test]
fn under_nohup_a_hangup_does_not_end_it() {
    let Some(job) = sabotaged("SABOTAGE_INIT=hang") else {
        return;
    };
    let output = job.shell("nohup ompi-cuda-info --timeout 2 & until [ -e sabotaged ]; do sleep 0.05; done; kill -HUP $!; wait $!");
    assert_refused(&output, "MPI_Init hung");
}

#[test]
fn a_launcher_that_fails_is_quoted_and_one_that_hangs_is_stopped() {
    let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} +two-devices")) else {
        return;
    };
    let mpirun = job.home().join("odd/bin/mpirun");
    write_script(&mpirun, r"printf 'no \033[31mlicence\n' >&2; exit 1");
    symlink(job.build.prefix.join("lib"), job.home().join("odd/lib")).unwrap();
    let output = job.command(&["--prefix", "odd"]);
    assert_refused(&output, "mpirun failed");
    assert!(
        output.stderr.contains("licence") && !output.stderr.contains('\x1b'),
        "{output}"
    );

    write_script(&mpirun, "trap '' TERM; exec sleep 1000");
    let output = job.shell(
        "ompi-cuda-info --prefix odd --timeout 0.5; status=$?; cat /proc/[0-9]*/comm; exit $status",
    );
    assert_refused(&output, "mpirun hung");
    assert!(!output.stdout.contains("sleep"), "{output}");
}

#[test]
fn an_mpi_init_that_hangs_or_is_killed_is_reported_and_leaves_nothing() {
    for (how, cause) in [("hang", "MPI_Init hung"), ("kill", "signal 9")] {
        let Some(job) = sabotaged(&format!("SABOTAGE_INIT={how}")) else {
            return;
        };
        let output = job.shell(&format!(
            "ompi-cuda-info --timeout 3; status=$?; {LEFTOVERS} exit $status"
        ));
        assert_refused(&output, cause);
        assert!(output.stdout.ends_with("leftovers:\n"), "{output}");
    }
}

#[test]
fn an_mpi_init_that_aborts_is_quoted() {
    let Some(job) = Job::new(CONDA_5, HEALTHY) else {
        return;
    };
    assert_refused(&job.command(&["--mca", "btl", "misspelt"]), "misspelt");
}

#[test]
fn settings_for_placing_ranks_do_not_keep_its_job_from_starting() {
    for setting in [
        "hwloc_base_cpu_list=0",
        "hwloc_base_cpu_set=0",
        "user:hwloc_base_cpu_list=0",
        "rmaps_base_mapping_policy=ppr:1:node",
    ] {
        let Some(job) = Job::new(CONDA_4, &format!("{HEALTHY} {setting}")) else {
            return;
        };
        job.command(&[]).expect_success();
    }
}

#[test]
fn mpichs_launcher_is_named() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    let output = job.shell("PMI_RANK=0 MPI_LOCALNRANKS=1 ompi-cuda-info");
    assert!(
        output.stderr.contains("the launcher is MPICH's"),
        "{output}"
    );
}

#[test]
fn a_signal_ends_it_at_once_and_leaves_nothing() {
    for (signal, status, stage) in [("INT", 130, "COPY"), ("TERM", 143, "INIT")] {
        let Some(job) = sabotaged(&format!("SABOTAGE_{stage}=hang")) else {
            return;
        };
        let output = job.shell(&format!(
            "ompi-cuda-info verify --hang-after 1000 --timeout 1000 &
             until [ -e sabotaged ]; do sleep 0.05; done
             kill -{signal} $!; wait $!; status=$?; {LEFTOVERS} exit $status"
        ));
        assert_eq!(
            (output.status, output.stdout.as_str()),
            (status, "leftovers:\n"),
            "{output}"
        );
    }
}

#[test]
fn its_ranks_end_even_when_it_is_killed_outright() {
    let Some(job) = sabotaged("SABOTAGE_COPY=hang") else {
        return;
    };
    job.shell(
        "ompi-cuda-info verify --hang-after 1000 &
         until [ -e sabotaged ]; do sleep 0.05; done
         kill -KILL $!
         while cat /proc/[0-9]*/cmdline | tr '\\0' '\\n' | grep -aqxE 'mpirun|rank'; do sleep 0.05; done",
    )
    .expect_success();
}

#[test]
fn a_closed_pipe_keeps_the_status_and_a_full_disk_is_named() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin") else {
        return;
    };
    let output = job.shell("ompi-cuda-info | true; exit ${PIPESTATUS[0]}");
    assert_eq!((output.status, output.stderr.as_str()), (1, ""), "{output}");
    assert_refused(&job.shell("ompi-cuda-info >/dev/full"), "No space left");
}

#[test]
fn bad_usage_exits_with_2_and_names_the_good_values() {
    let Some(job) = Job::new(CONDA_4, HEALTHY) else {
        return;
    };
    for (arguments, cause) in [
        (&["--thread-level", "many"][..], "serialized"),
        (&["--mca", "pml"], "2 values"),
        (
            &["--mca", "pml=ob1", "x"],
            "not the name of an MCA parameter",
        ),
        (&["--timeout", "0"], "seconds"),
        (&["--require", "p2p,windows"], "rma, accumulate"),
        (&["--format", "xml"], "prometheus"),
        (&["--format", "line", "verify"], "does not take --format"),
        (&["env", "--json"], "env does not take --json"),
        (&["--json", "install"], "install does not take --json"),
        (&["--prefix", "a", "env", "--prefix", "b"], "more than one"),
        (&["verify", "--ranks", "1"], "2..=256"),
        (
            &["install", "--user", "--prefix", "/"],
            "cannot be used with",
        ),
    ] {
        assert_refused(&job.command(arguments), cause);
    }
}
