//! The command lines and the report that the manual shows.

use std::fs;

use super::portable;
use support::{CONDA_4, Job, root};

/// The lines of a page's shell blocks that use the product, rather than build or test it.
fn command_lines(page: &str) -> Vec<&str> {
    let blocks = page.split("```sh\n").skip(1);
    let lines = blocks.flat_map(|block| block.lines().take_while(|line| *line != "```"));
    let ours = ["ompi-cuda-info", "eval ", "mpirun ", "export "];
    lines
        .filter(|line| ours.iter().any(|start| line.starts_with(start)))
        .collect()
}

#[test]
fn every_command_line_succeeds_on_a_healthy_setup() {
    let Some(job) = Job::new(CONDA_4, "opal_cuda_support=1") else {
        return;
    };
    let probe = job.compile("tests/programs/probe.c", &[]);
    fs::copy(probe, job.home().join("app")).unwrap();
    let docs = fs::read_dir(root().join("docs")).unwrap();
    let pages = docs
        .map(|entry| entry.unwrap().path())
        .chain([root().join("README.md")])
        .filter(|path| path.is_file());
    let mut script = String::from(
        "set -exo pipefail
         mpirun() { command mpirun --allow-run-as-root --host localhost:2 --bind-to none \"$@\"; }\n",
    );
    for page in pages {
        for line in command_lines(&fs::read_to_string(page).unwrap()) {
            // Scaled down, and kept from changing the build that other tests use.
            script += &line
                .replace("-n 64", "-n 2")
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

#[test]
fn the_readme_opens_with_a_real_report() {
    let Some(job) = Job::new(CONDA_4, "+no-plugin +two-devices") else {
        return;
    };
    let report = portable(&job, &job.command(&[]))
        .replace("PREFIX", "/opt/conda")
        .replace("DRIVER", "/usr/lib64");
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    assert!(
        readme.contains(&format!("$ ompi-cuda-info\n{report}```")),
        "{report}"
    );
}
