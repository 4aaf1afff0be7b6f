//! `ompi-cuda-info install` and `uninstall`. None of these writes to a build's own folders.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;

use super::{HEALTHY, assert_refused, write_script};
use support::{Build, CONDA_4, CONDA_5, DEBIAN, Job};

const NAMES: [&str; 3] = [
    "libompi_cuda_aware_fallback.so",
    "mca_hook_cuda_aware.so",
    "mca_reachable_cuda_aware.so",
];

fn files(job: &Job) -> String {
    job.shell("find . -mindepth 1 | sort").stdout
}

fn user_folder(job: &Job) -> PathBuf {
    job.home().join(".openmpi/components")
}

/// A prefix `fake` with the build's launcher and library, whose `ompi_info` is this script around the real one, `$real`.
fn fake_prefix(job: &Job, script: &str) {
    let prefix = job.home().join("fake");
    write_script(&prefix.join("bin/mpirun"), "exit 1");
    write_script(
        &prefix.join("bin/ompi_info"),
        &format!(
            "real='{}'\n{script}",
            job.build.program("ompi_info").display()
        ),
    );
    symlink(job.build.prefix.join("lib"), prefix.join("lib")).unwrap();
}

#[test]
fn a_user_install_gives_jobs_their_verdict_and_uninstall_leaves_no_trace() {
    for build in [CONDA_4, CONDA_5] {
        let Some(job) = Job::new(build, HEALTHY) else {
            return;
        };
        fs::remove_dir_all(job.home().join(".openmpi")).unwrap();
        job.shell("umask 077; ompi-cuda-info install --user")
            .expect_success();
        for (name, links) in NAMES.into_iter().zip([1, 2, 2]) {
            let file = user_folder(&job).join(name).metadata().unwrap();
            assert_eq!((file.mode() & 0o777, file.nlink()), (0o755, links));
        }
        assert_eq!(fs::read_dir(user_folder(&job)).unwrap().count(), 3);
        assert_eq!(job.probe().variable("p2p"), "yes");
        job.command(&["uninstall", "--user"]).expect_success();
        assert_eq!(files(&job), "");
        assert!(
            job.command(&["uninstall", "--user"])
                .expect_success()
                .stdout
                .contains("is not in")
        );
    }
}

#[test]
fn where_mpirun_hides_the_plugin_it_says_so_with_a_fix_that_works() {
    let Some(job) = Job::new(CONDA_5, HEALTHY) else {
        return;
    };
    let install = || job.command(&["install", "--user"]).expect_success().stderr;
    assert_eq!(install(), "");

    job.shell("mkdir .pmix empty; echo mca_base_component_path=$HOME/empty >.pmix/mca-params.conf")
        .expect_success();
    let warning = install();
    assert!(
        warning.contains("jobs will not load the plugin"),
        "{warning}"
    );
    let loads = |fix: &str| {
        let script = format!("{fix}\nmpirun --allow-run-as-root -n 1 ompi_info");
        let output = job.shell(&script).expect_success();
        assert_eq!(output.stderr, "");
        output.stdout.contains("cuda_aware")
    };
    assert!(!loads(""));
    assert!(loads(warning.lines().last().unwrap()));
}

#[test]
fn a_staged_install_uses_the_real_component_folder() {
    for build in [DEBIAN, CONDA_5] {
        let Some(job) = Job::new(build, "+no-plugin") else {
            return;
        };
        let options = [
            "--prefix",
            job.build.prefix.to_str().unwrap(),
            "--destdir",
            "stage area",
        ];
        let folder = job
            .home()
            .join("stage area")
            .join(job.build.component_folder().strip_prefix("/").unwrap());
        job.command(&[&["install"], &options[..]].concat())
            .expect_success();
        assert!(
            NAMES.iter().all(|name| folder.join(name).is_file()),
            "{}",
            files(&job)
        );
        job.command(&[&["uninstall"], &options[..]].concat())
            .expect_success();
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
    }
}

#[test]
fn several_prefixes_get_it_all_or_none_and_a_dry_run_changes_nothing() {
    let (Some(job), Some(other)) = (Job::new(CONDA_4, "+no-plugin"), Build::find(DEBIAN)) else {
        return;
    };
    let run = |words: &str| {
        let [first, second] = [&job.build, &other].map(|build| build.prefix.display());
        job.shell(&format!(
            "ompi-cuda-info --prefix '{first}' {words} --prefix '{second}' --destdir staged"
        ))
    };
    let empty = files(&job);
    let planned = run("install --dry-run").expect_success().stdout;
    assert_refused(&run("install --prefix /nonexistent"), "no Open MPI in");
    assert_eq!(files(&job), empty);

    let folder = other.component_folder();
    let obstacle = job
        .home()
        .join(format!("staged{}/{}", folder.display(), NAMES[2]));
    fs::create_dir_all(&obstacle).unwrap();
    let before = files(&job);
    assert_refused(&run("install"), "cannot replace");
    assert_eq!(files(&job), before);
    fs::remove_dir(obstacle).unwrap();

    let installed = run("install").expect_success().stdout;
    assert_eq!(installed, planned.replace("Would install", "Installed"));
    run("uninstall --dry-run").expect_success();
    assert_eq!(files(&job).matches(".so\n").count(), 2 * NAMES.len());
    run("uninstall").expect_success();
    assert_eq!(files(&job).matches(".so\n").count(), 0);
}

#[test]
fn with_no_option_it_uses_open_mpis_folder_if_it_may_and_else_the_users() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin +two-devices") else {
        return;
    };
    let folder = job.build.component_folder();
    // These mounts exist only inside the job's sandbox.
    let listing = |options: &str| {
        let script = format!(
            "set -e; folder='{}'; mount -t tmpfs -o {options} tmpfs \"$folder\"
             ompi-cuda-info install; ompi-cuda-info uninstall; ls -A \"$folder\"",
            folder.display()
        );
        job.shell(&script).expect_success().stdout
    };
    for (options, expected) in [("rw", folder.clone()), ("ro", user_folder(&job))] {
        let lines = |verb| {
            NAMES
                .map(|name| format!("{verb} {}\n", expected.join(name).display()))
                .concat()
        };
        assert_eq!(listing(options), lines("Installed") + &lines("Removed"));
    }
}

#[test]
fn a_reinstall_leaves_the_file_of_a_running_job_whole() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin") else {
        return;
    };
    let installed = user_folder(&job).join(NAMES[1]);
    fs::write(&installed, "the old plugin").unwrap();
    let mapped = fs::File::open(&installed).unwrap();
    job.command(&["install", "--user"]).expect_success();
    assert_eq!(std::io::read_to_string(mapped).unwrap(), "the old plugin");
    assert!(fs::read(installed).unwrap().starts_with(b"\x7fELF"));
}

#[test]
fn a_failure_half_way_leaves_things_as_they_were() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin") else {
        return;
    };
    fs::write(user_folder(&job).join(NAMES[1]), "the old plugin").unwrap();
    fs::create_dir(user_folder(&job).join(NAMES[2])).unwrap();
    let before = files(&job);
    for (verb, cause) in [
        ("install", "cannot replace mca_reachable"),
        ("uninstall", "cannot remove mca_reachable"),
    ] {
        assert_refused(&job.command(&[verb, "--user"]), cause);
        assert_eq!(files(&job), before);
        assert_eq!(
            fs::read(user_folder(&job).join(NAMES[1])).unwrap(),
            b"the old plugin"
        );
    }
}

#[test]
fn nothing_is_installed_where_it_would_not_load() {
    for (settings, ompi_info, cause) in [
        (
            "",
            r#""$real" "$@" | sed s/dlopen:yes/dlopen:no/"#,
            "--disable-dlopen",
        ),
        (
            "",
            r#""$real" "$@" | grep -v cuda_aware"#,
            "does not load the plugin",
        ),
        (
            "mca_base_component_disable_dlopen=1",
            r#""$real" "$@""#,
            "mca_base_component_disable_dlopen",
        ),
        (
            "mca_base_component_path=/elsewhere",
            r#""$real" "$@""#,
            "mca_base_component_path",
        ),
    ] {
        let Some(job) = Job::new(CONDA_4, &format!("+no-plugin {settings}")) else {
            return;
        };
        fs::remove_dir_all(job.home().join(".openmpi")).unwrap();
        fake_prefix(&job, ompi_info);
        let before = files(&job);
        assert_refused(
            &job.shell("PATH=~/fake/bin:$PATH ompi-cuda-info install --user"),
            cause,
        );
        assert_eq!(files(&job), before);
    }
}

#[test]
fn unpack_writes_every_file_of_a_package_readable_by_all() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin") else {
        return;
    };
    let script = "set -e; umask 077; ompi-cuda-info unpack out >list; bash -n out/share/bash-completion/*/*; LC_ALL=C sort list | xargs stat -c '%a %n'";
    insta::assert_snapshot!("package_files", job.shell(script).expect_success().stdout);
}
