//! The ReFrame example, under the real ReFrame.

use std::fs;

use crate::{fetch, job};
use support::{CONDA_4, root};

fn site(launcher: &str) -> String {
    let partition = serde_json::json!({
        "name": "gpu", "scheduler": "local", "launcher": launcher, "features": ["gpu"], "environs": ["builtin"],
    });
    serde_json::json!({"systems": [{"name": "site", "hostnames": [".*"], "partitions": [partition]}]})
        .to_string()
}

#[test]
fn the_example_passes_where_device_buffers_work_and_elsewhere_names_the_cause() {
    let reframe = fetch("reframe").join("bin/reframe");
    let example = root().join("docs/examples/reframe_check.py");
    for launcher in ["local", "mpirun"] {
        for (cuda, status, text) in [
            (1, 0, "Ran 1/1 test case(s) from 1 check(s) (0 failure(s)"),
            (0, 1, "could not be tried: ompi-cuda-disabled"),
        ] {
            let as_root = "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1";
            let settings = format!("opal_cuda_support={cuda} rmaps_base_oversubscribe=1 {as_root}");
            let mut job = job(CONDA_4, &settings);
            job.set("PYTHONDONTWRITEBYTECODE", "1");
            fs::write(job.home().join("site.json"), site(launcher)).unwrap();
            let arguments = ["-C", "site.json", "-c", example.to_str().unwrap(), "-r"];
            let output = job.run(&reframe, &arguments);
            assert_eq!(output.status, status, "{output}");
            assert!(output.stdout.contains(text), "{output}");
        }
    }
}
