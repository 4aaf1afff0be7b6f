//! The command lines and the report that the manual shows.

use std::fs;

use super::without_particulars;
use support::{CONDA_4, DEBIAN, Job, root, write_script};

/// The lines of a page's shell blocks that use the product, rather than build or test it.
fn command_lines(page: &str) -> Vec<&str> {
    let blocks = page.split("```sh\n").skip(1);
    let lines = blocks.flat_map(|block| block.lines().take_while(|line| *line != "```"));
    let ours = ["ompi-cuda-info", "eval ", "mpirun ", "export "];
    lines
        .filter(|line| ours.iter().any(|start| line.starts_with(start)))
        .collect()
}

/// Lets Open MPI 4's `mpirun` work with no options, as the manual writes it, for root too and on one core.
fn allow_a_bare_mpirun(job: &mut Job) {
    job.set("OMPI_ALLOW_RUN_AS_ROOT", "1");
    job.set("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
    job.set("OMPI_MCA_rmaps_base_oversubscribe", "1");
}

#[test]
fn every_command_line_succeeds_on_a_healthy_setup() {
    let Some(mut job) = Job::new(CONDA_4, "opal_cuda_support=1") else {
        return;
    };
    allow_a_bare_mpirun(&mut job);
    let probe = job.compile("tests/programs/probe.c", &[]);
    fs::copy(probe, job.home().join("app")).unwrap();
    let docs = fs::read_dir(root().join("docs")).unwrap();
    let pages = docs
        .map(|entry| entry.unwrap().path())
        .chain([root().join("README.md")])
        .filter(|path| path.is_file());
    let mut script = String::from("set -exo pipefail\n");
    for page in pages {
        for line in command_lines(&fs::read_to_string(page).unwrap()) {
            // Scaled down, and kept from changing the build that other tests use.
            script += &line
                .replace("-n 64", "-n 2")
                .replace("-n 4", "-n 2")
                .replace("srun", "mpirun -n 2")
                .replace("python train.py", "./app")
                .replace("./program", "./app")
                .replace("info install", "info install --destdir staged")
                .replace("/opt/openmpi", job.build.prefix.to_str().unwrap());
            script += "\n";
        }
    }
    let output = job.shell(&script).expect_success();
    assert!(
        output.stderr.contains("+ ompi-cuda-info verify") && !output.stderr.contains("ld.so"),
        "{output}"
    );
}

/// `UPDATE=1` writes the output into the README.
#[test]
fn the_readme_opens_with_real_output() {
    let Some(mut job) = Job::new(
        DEBIAN,
        "+no-plugin +two-devices odls_base_sigkill_timeout=0",
    ) else {
        return;
    };
    allow_a_bare_mpirun(&mut job);
    let application = job.compile("tests/programs/application.c", &[]);
    write_script(
        &job.home().join("app"),
        &format!("exec {} send", application.display()),
    );

    let file = root().join("README.md");
    let readme = fs::read_to_string(&file).unwrap();
    let steps = regex::Regex::new(r"(?s)```console\n\$ ([^\n]*)\n.*?```").unwrap();
    assert_eq!(steps.find_iter(&readme).count(), 3);
    let real = steps.replace_all(&readme, |step: &regex::Captures| {
        let output = job.shell(&format!("{} 2>&1", &step[1]));
        // What the job itself prints before the report is left out.
        let (gap, report) = match output
            .stdout
            .split_once("ompi-cuda-info: report on this job\n")
        {
            Some((before, report)) => (
                if before.trim().is_empty() {
                    ""
                } else {
                    "...\n"
                },
                report,
            ),
            None => ("", &*output.stdout),
        };
        let report = without_particulars(&job, report)
            .replace(&format!("/{}-linux-gnu", std::env::consts::ARCH), "")
            .replace("PREFIX", "/usr")
            .replace("HOME", "~")
            .replace("HOST", "gpu01");
        format!("```console\n$ {}\n{gap}{report}```", &step[1])
    });
    if std::env::var_os("UPDATE").is_some() {
        return fs::write(file, &*real).unwrap();
    }
    assert!(real == readme, "the README should read:\n{real}");
}
