//! `ompi-cuda-info run`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use support::{CONDA_4, CONDA_5, Cluster, DEBIAN, Job, Output, plugin, root};

use super::{HEALTHY, assert_refused, without_particulars};

const APPLICATION: &str = "tests/programs/application.c";
const TITLE: &str = "\nompi-cuda-info: report on this job\n";

/// A job in whose scripts `$RUN` writes its report to a file, `$MPIRUN` starts two ranks, and
/// `$APP` is `tests/programs/application.c`.
fn job(build: &str, settings: &str) -> Option<Job> {
    let mut job = Job::new(build, settings)?;
    let mpirun = job.build.program("mpirun");
    let options = "--allow-run-as-root --oversubscribe --bind-to none -n 2";
    job.set("MPIRUN", format!("{} {options}", mpirun.display()));
    job.set("APP", job.compile(APPLICATION, &[]));
    job.set("RUN", "ompi-cuda-info run --report report.json");
    job.set("OMPI_MCA_odls_base_sigkill_timeout", "0");
    Some(job)
}

#[track_caller]
fn run(job: &Job, script: &str) -> (Output, Value) {
    let output = job.shell(script);
    let report = report_of(job, &output);
    (output, report)
}

#[track_caller]
fn report_of(job: &Job, output: &Output) -> Value {
    let file = fs::read(job.home().join("report.json")).unwrap_or_default();
    serde_json::from_slice(&file).unwrap_or_else(|error| panic!("{error}: {output}"))
}

fn codes(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|it| it["code"].as_str().unwrap()).collect()
}

/// What the cache folder holds, without the hash in the libraries' name.
fn cached(job: &Job) -> Vec<String> {
    let entries = fs::read_dir(job.home().join(".cache/ompi-cuda-info")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    (names.map(|name| name.rsplit_once('-').unwrap().0.into())).collect()
}

#[test]
fn a_healthy_job_keeps_its_streams_and_gets_a_few_lines() {
    let Some(job) = job(CONDA_4, HEALTHY) else {
        return;
    };
    let (output, report) = run(&job, "echo typed | $RUN -- $MPIRUN $APP send echo");
    assert_eq!((output.status, &*output.stdout), (0, "typed\n"), "{output}");
    insta::assert_snapshot!("healthy", without_particulars(&job, &output.stderr));
    assert_eq!(report["support"], true);
    let call = |name, rank| json!({ "call": name, "memory": "plain", "class": "p2p", "exception": null, "works": "yes", "staged": false, "ranks": [rank] });
    assert_eq!(
        report["run"]["calls"],
        json!([call("MPI_Send", 0), call("MPI_Recv", 1)])
    );
    assert_eq!(cached(&job), [env!("CARGO_PKG_VERSION")]);

    let keys = |object: &Value| {
        object
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    let mut usual = job.command(&["--json"]).json();
    usual["run"] = Value::Null;
    assert_eq!(keys(&report), keys(&usual));
    let manual = fs::read_to_string(root().join("docs/run.md")).unwrap();
    for key in keys(&report["run"]) {
        assert!(manual.contains(&format!("`{key}`")), "{key}");
    }
    let (_, without_ranks) = run(&job, "$RUN true");
    assert_eq!(keys(&without_ranks), keys(&report));
    assert_eq!(keys(&without_ranks["run"]), keys(&report["run"]));
}

#[test]
fn open_mpi_5_prints_nothing_more_and_its_components_are_still_found() {
    let Some(job) = job(CONDA_5, "+no-plugin pml=ob1") else {
        return;
    };
    let (output, report) = run(&job, "$RUN -v $MPIRUN $APP");
    assert!(
        output.status == 0 && output.stderr.starts_with(TITLE),
        "{output}"
    );
    let errors = report["findings"].as_array().unwrap().iter();
    let errors = errors.filter(|finding| finding["severity"] == "error");
    let errors: Vec<_> = errors.map(|finding| &finding["code"]).collect();
    assert_eq!(errors, ["ompi-cuda-disabled"], "{output}");
}

#[test]
fn a_call_that_would_crash_is_named_with_only_its_own_finding() {
    let Some(job) = job(CONDA_4, HEALTHY) else {
        return;
    };
    let (output, report) = run(&job, "$RUN $MPIRUN $APP send iallreduce after");
    assert!(output.status != 0 && output.stdout.is_empty(), "{output}");
    assert_eq!(report["run"]["status"], output.status);
    assert_eq!(codes(&report), ["ireduce-unsupported"], "{output}");
    let text = output.stderr.split_once(TITLE).unwrap().1;
    insta::assert_snapshot!("stopped", without_particulars(&job, text));

    let (output, report) = run(&job, "$RUN $MPIRUN $APP reduce-local");
    assert_eq!(codes(&report), ["gap-reduce-local"], "{output}");
}

#[test]
fn staging_gets_a_job_through_and_the_users_own_choice_stands() {
    for (settings, option, is_staged) in [
        ("", "--stage", true),
        ("user:mpi_cuda_fallback=stage", "", true),
        ("mpi_cuda_fallback=off", "", false),
    ] {
        let Some(job) = job(DEBIAN, &format!("+no-plugin {settings}")) else {
            return;
        };
        let steps = if is_staged {
            "send bcast-pool iallreduce"
        } else {
            ""
        };
        let (output, report) = run(&job, &format!("$RUN {option} $MPIRUN $APP {steps} after"));
        assert_eq!((output.status, &*output.stdout), (0, "after\n"), "{output}");
        assert_eq!(report["run"]["calls_watched"], is_staged, "{output}");
        let row = "staged      MPI_Send, MPI_Recv, MPI_Iallreduce on plain memory; MPI_Bcast on pool memory";
        assert_eq!(output.stderr.contains(row), is_staged, "{output}");
        assert_eq!(report["support"], is_staged, "{output}");
    }
}

#[test]
fn a_call_that_is_not_staged_or_not_watched_is_not_said_to_work() {
    let Some(job) = job(DEBIAN, "+no-plugin") else {
        return;
    };
    let (output, report) = run(&job, "$RUN --stage $MPIRUN $APP pack-external");
    assert!(codes(&report).contains(&"gap-pack"), "{output}");
    assert!(
        output.stderr.contains("\nNO  MPI_Pack_external got"),
        "{output}"
    );
    assert!(!output.stderr.contains("run --stage"), "{output}");

    let (output, report) = run(&job, "$RUN $MPIRUN $APP put");
    assert_eq!(codes(&report), ["ompi-built-without-cuda"], "{output}");

    let (output, _) = run(&job, "$RUN --stage $MPIRUN $APP put");
    assert!(
        output.stderr.contains("\nUNKNOWN  The job failed")
            && output.stderr.contains("fail here in rma"),
        "{output}"
    );
}

#[test]
fn one_gpu_for_each_task_gets_a_warning_until_cuda_ipc_is_off() {
    let Some(job) = job(CONDA_4, &format!("{HEALTHY} +two-devices")) else {
        return;
    };
    let bound = "sh -c 'CUDA_VISIBLE_DEVICES=$OMPI_COMM_WORLD_RANK exec $APP send'";
    for (options, warnings) in [("", 1), ("--mca btl_smcuda_use_cuda_ipc 0", 0)] {
        let (output, _) = run(&job, &format!("$RUN -- $MPIRUN {options} {bound}"));
        let count = output.stderr.matches("see different GPUs").count();
        assert_eq!((output.status, count), (0, warnings), "{output}");
    }
}

#[test]
fn the_report_follows_a_killed_rank_and_a_hang() {
    let Some(job) = job(CONDA_4, HEALTHY) else {
        return;
    };
    let stop_hang =
        "mkfifo out; $RUN $MPIRUN $APP send hang >out & exec <out; read; kill $!; wait $!";
    for script in ["$RUN $MPIRUN $APP send kill", stop_hang] {
        let (output, report) = run(&job, script);
        assert!(
            output.status != 0 && report["run"]["status"] == output.status,
            "{output}"
        );
        assert!(
            output.stderr.contains("works       MPI_Send, MPI_Recv"),
            "{output}"
        );
    }
}

#[test]
fn a_start_that_fails_is_explained() {
    let Some(job) = job(CONDA_4, &format!("{HEALTHY} pml=misspelt")) else {
        return;
    };
    let (output, report) = run(&job, "$RUN $APP");
    assert_eq!(report["run"]["unfinished_ranks"], json!([0]), "{output}");
    assert!(codes(&report).contains(&"no-pml"), "{output}");
}

#[test]
fn signals_and_the_exit_status_are_the_jobs() {
    let Some(job) = job(CONDA_4, HEALTHY) else {
        return;
    };
    let script = r#"
        $RUN sh -c 'exit 42'; echo $?
        $RUN no-such-program; echo $?
        perl -e 'system @ARGV; print "signal ", $? & 127, "\n"' $RUN sh -c 'kill -USR1 $$'
        signals='grep -E ^Sig(Blk|Ign) /proc/self/status'
        cmp <($signals) <(trap - INT QUIT; $RUN $signals) && echo same dispositions

        # Ctrl-C on a terminal arrives once.
        mkfifo ready
        count='$SIG{INT} = sub { $n++ }; open F, ">ready"; close F; sleep 9 until $n; sleep 1; print "\ngot $n\n"'
        export count SHELL=/bin/bash
        { cat ready; printf '\003'; } | script -qec 'exec $RUN perl -e "$count"' /dev/null | grep -o 'got .'

        # The next run clears away what a killed one has left.
        $RUN sh -c 'kill -KILL $PPID'
        ls .cache/ompi-cuda-info | wc -l
        $RUN true"#;
    let output = job.shell(script);
    let expected = "42\n127\nsignal 10\nsame dispositions\ngot 1\n2\n";
    assert_eq!(output.stdout, expected, "{output}");
    assert_eq!(cached(&job), [env!("CARGO_PKG_VERSION")]);
}

#[test]
fn misuse_is_refused_before_the_job_starts() {
    let Some(job) = job(CONDA_4, HEALTHY) else {
        return;
    };
    for (script, cause) in [
        (
            "ompi-cuda-info run --report no/such/file echo started",
            "cannot write the report",
        ),
        (
            "$MPIRUN ompi-cuda-info run echo started 2>&1 | grep -m1 info: >&2; exit 2",
            "in front of the launcher",
        ),
    ] {
        let output = job.shell(script);
        assert_refused(&output, cause);
        assert!(!output.stdout.contains("started"), "{output}");
    }
}

#[test]
fn the_users_component_path_stays_in_force_beside_an_installed_plugin() {
    let Some(job) = job(CONDA_4, HEALTHY) else {
        return;
    };
    // Without btl/smcuda, and with a plugin that knows nothing of this run.
    let own = job.home().join("own");
    fs::create_dir(&own).unwrap();
    for file in fs::read_dir(job.build.component_folder())
        .unwrap()
        .flatten()
    {
        if file.file_name() != "mca_btl_smcuda.so" {
            symlink(file.path(), own.join(file.file_name())).unwrap();
        }
    }
    fs::copy(plugin(), own.join("mca_hook_cuda_aware.so")).unwrap();
    for script in [
        "OMPI_MCA_mca_base_component_path=~/own:/missing $RUN $MPIRUN -x HOME $APP",
        "$RUN $MPIRUN --mca mca_base_component_path ~/own --mca mca_base_env_list A=1 $APP",
        "echo mca_base_component_path = ~/own >.openmpi/mca-params.conf; $RUN $MPIRUN $APP",
    ] {
        let (output, report) = run(&job, script);
        assert!(
            output.status == 0 && output.stderr.starts_with(TITLE),
            "{output}"
        );
        assert_eq!(report["pml"], "ob1", "{output}");
        assert!(
            !report["path"].as_str().unwrap().contains("smcuda"),
            "{output}"
        );
    }
}

#[test]
fn it_works_without_a_home_and_a_rank_that_cannot_write_goes_on() {
    let Some(job) = job(CONDA_4, HEALTHY) else {
        return;
    };
    let (output, report) = run(
        &job,
        "env -u HOME $RUN $MPIRUN $APP send; ls $TMPDIR | grep cuda",
    );
    assert!(
        report["support"] == true && output.stdout.is_empty(),
        "{output}"
    );

    let spoil = "env OMPI_MCA_cuda_aware_run_folder=/proc/nowhere";
    let (output, report) = run(
        &job,
        &format!("$RUN $MPIRUN $APP send after : -n 1 {spoil} $APP send after"),
    );
    assert_eq!((output.status, &*output.stdout), (0, "after\n"), "{output}");
    assert_eq!(report["run"]["unreached_ranks"], json!([2]), "{output}");
    assert!(report["support"].is_null(), "{output}");
}

#[test]
fn another_mpi_or_another_installation_is_named() {
    let (Some(job), Some(debian)) = (job(CONDA_4, HEALTHY), job(DEBIAN, "")) else {
        return;
    };
    let source = root().join(APPLICATION);
    let script = format!("mpicc.mpich {source:?} -o app && $RUN mpirun.mpich -n 2 ./app linger");
    let (output, report) = run(&job, &script);
    assert!(
        output.status == 0 && report["support"].is_null(),
        "{output}"
    );
    assert_eq!(report["run"]["loaded_mpi"]["name"], "MPICH", "{output}");
    assert!(
        output.stderr.contains("no rank started Open MPI"),
        "{output}"
    );

    // Called by its full path, mpirun would put its own libraries first.
    let foreign = debian.compile(APPLICATION, &[]);
    let (output, report) = run(
        &job,
        &format!("OMPI_MCA_opal_cuda_support=0 $RUN ${{MPIRUN##*/}} {foreign:?}"),
    );
    let warning = report["run"]["warnings"][0].as_str().unwrap_or_default();
    assert!(
        warning.starts_with("ranks 0-1 loaded /usr/lib/"),
        "{output}"
    );
    assert!(
        output.stderr.contains(warning) && report["support"] == false,
        "{output}"
    );
}

#[test]
fn hosts_that_do_not_share_the_cache_are_named_and_run_as_before() {
    let common = format!("{HEALTHY} pml=ob1 btl=self,tcp --ranks=1");
    let Some(cluster) = Cluster::new(CONDA_4, &common, &["", "", ""]) else {
        return;
    };
    let application = cluster.head().compile(APPLICATION, &[]);
    let cache = cluster.head().home().join(".cache");
    let unshare = format!(
        "-c '[[ $HOSTNAME != node3 ]] || mount -t tmpfs tmpfs {cache:?}; exec {application:?} send after'"
    );
    let output = cluster.launch_under("ompi-cuda-info run --report report.json", "bash", &unshare);
    assert_eq!((output.status, &*output.stdout), (0, "after\n"), "{output}");
    let report = report_of(cluster.head(), &output);
    assert_eq!(
        report["groups"][0]["hosts"],
        json!(["node1", "node2"]),
        "{output}"
    );
    assert!(
        output.stderr.contains("there is no record from rank 2,"),
        "{output}"
    );
}

#[test]
fn ranks_that_disagree_under_ucx_hang_and_the_fix_cures_it() {
    let cluster = |settings| {
        let common = format!("{HEALTHY} --ranks=1 {settings}");
        Cluster::new(CONDA_4, &common, &["", "+no-driver"])
    };
    let Some(mixed) = cluster("+ucx") else {
        return;
    };
    let application = mixed.head().compile(APPLICATION, &[]);
    let run = "ompi-cuda-info run --report report.json";
    // The clock starts when both ranks are about to call MPI_Send and MPI_Recv.
    let output = mixed.launch_under(run, &application, "before alarm send after");
    assert!(
        output.stdout.starts_with("before\n") && !output.stdout.contains("after"),
        "{output}"
    );
    assert!(output.stderr.contains("Alarm clock"), "{output}");
    let report = report_of(mixed.head(), &output);
    assert_eq!(codes(&report), ["ranks-disagree"], "{output}");
    let fix = json!({ "OMPI_MCA_pml": "ob1" });
    assert_eq!(report["findings"][0]["fix"]["env"], fix, "{output}");

    let joined = mixed.launch(support::command(), "--json");
    assert!(
        codes(&joined.json()).contains(&"ranks-disagree"),
        "{joined}"
    );

    let fixed = cluster("+ucx pml=ob1").unwrap();
    let output = fixed.launch_under(run, &application, "send after");
    assert_eq!((output.status, &*output.stdout), (0, "after\n"), "{output}");
    let report = report_of(fixed.head(), &output);
    assert!(!codes(&report).contains(&"ranks-disagree"), "{output}");
    assert!(output.stderr.contains("\nYES  This job's"), "{output}");
}
