//! What holds for any verdict.

use super::fixtures::*;

#[test]
fn a_healthy_job_has_only_notes() {
    for (major, winner, path) in [
        (4, "ob1", "ob1/smcuda"),
        (5, "ob1", "ob1/smcuda"),
        (5, "ucx", "ucx/cuda_copy,cuda_ipc"),
    ] {
        let verdict = judged(major, winner, |_| {});
        assert_eq!(
            (
                &verdict.letters()[..7],
                &*verdict.path,
                verdict.problems().count()
            ),
            ("yyyynyn", path, 0)
        );
    }
}

#[test]
fn an_unknown_library_is_unknown_throughout() {
    let verdict = decide(&Facts {
        library: "Open MPI v9.0.0".into(),
        ..Facts::default()
    });
    assert_eq!(verdict.letters(), "????????");
    assert!(
        verdict
            .finding(Code::UnsupportedOpenMpi)
            .message
            .contains("v9.0.0")
    );
}

#[test]
fn a_code_is_spelt_the_same_in_json_and_in_text() {
    for code in Code::iter() {
        assert_eq!(serde_json::to_value(code).unwrap(), code.to_string());
    }
}
