//! `ompi-cuda-info explain`, and the help. Neither needs an Open MPI.

use std::process::Command;

use support::command;

fn run(arguments: &[&str]) -> (i32, String) {
    let output = Command::new(command())
        .args(arguments)
        .env_clear()
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn every_listed_code_has_a_page() {
    let (status, list) = run(&["explain"]);
    assert!(status == 0 && list.contains("no-driver "), "{list}");
    for code in list.lines().map(|line| line.split(' ').next().unwrap()) {
        let (status, page) = run(&["explain", code]);
        assert!(
            status == 0 && page.starts_with(code) && page.contains("\nFix: "),
            "{page}"
        );
    }
}

#[test]
fn a_published_list_gives_each_page() {
    let pages = ["no-driver", "ucx-excluded"].map(|code| run(&["explain", code]).1);
    assert_eq!(
        run(&["explain", "no-driver,ucx-excluded"]),
        (0, pages.join("\n"))
    );
}

#[test]
fn a_code_may_be_typed_loosely_or_pasted_from_a_report() {
    for typed in [
        " No_Driver ",
        "no driver",
        "[no-driver]",
        "error[no-driver]",
    ] {
        assert_eq!(
            run(&["explain", typed]),
            run(&["explain", "no-driver"]),
            "{typed}"
        );
    }
}

#[test]
fn a_class_a_function_or_a_pasted_error_leads_to_its_causes() {
    for (typed, expected) in [
        ("ireduce", "MPI_Iallreduce"),
        ("MPI_Mrecv", "[gap-matched-receive]"),
        ("Bad address", "[ompi-built-without-cuda]"),
        ("errno = 14", "[ucx-tls-excludes-cuda]"),
        ("cuIpcGetMemHandle failed", "[cuda-ipc-unavailable]"),
        (
            "invalid permissions for mapped object",
            "[ireduce-unsupported]",
        ),
        ("wrong results", "cudaStreamSynchronize"),
    ] {
        let (status, page) = run(&["explain", typed]);
        assert!(status == 0 && page.contains(expected), "{typed}: {page}");
    }
}

#[test]
fn an_unknown_code_points_to_the_list() {
    let (status, message) = run(&["explain", "no-such"]);
    assert!(
        status == 2 && message.contains("ompi-cuda-info explain"),
        "{message}"
    );
}

#[test]
fn the_manual_names_every_option_in_the_help() {
    let manual = super::manual_of_the_command();
    insta::assert_snapshot!("help", run(&["-h"]).1);
    for subcommand in ["verify", "install"] {
        for option in run(&[subcommand, "-h"])
            .1
            .split_whitespace()
            .filter(|word| word.starts_with("--") && *word != "--help")
        {
            assert!(manual.contains(option.trim_end_matches(',')), "{option}");
        }
    }
}

#[test]
fn a_subcommands_help_has_only_its_own_options_and_wraps() {
    for (subcommand, expected) in [
        ("explain", "--help --json"),
        (
            "env",
            "--context --help --mca --prefix --thread-level --timeout",
        ),
        (
            "install",
            "--destdir --dry-run --help --prefix --timeout --user",
        ),
        ("run", "--help --report --stage -v,"),
        ("uninstall", "--destdir --dry-run --help --prefix --user"),
        ("unpack", "--help"),
    ] {
        let help = run(&[subcommand, "-h"]).1;
        let lines = help
            .lines()
            .map(|line| line.trim().trim_start_matches("-h, "));
        let mut options: Vec<_> = lines
            .filter_map(|line| line.split(' ').next().filter(|word| word.starts_with('-')))
            .collect();
        options.sort();
        assert_eq!(options.join(" "), expected);
        assert!(help.lines().all(|line| line.len() <= 100), "{help}");
    }
}
