//! The manual against the product.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use strum::IntoEnumIterator;
use verdict::manual::{self, SYMPTOMS};
use verdict::{Class, Code};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|kind| kind == "md"))
        .chain([root().join("README.md")])
        .collect()
}

/// Each page with each text that the pattern's first group matches in it.
fn mentions(pattern: &str) -> Vec<(PathBuf, String)> {
    let pattern = Regex::new(pattern).unwrap();
    let of_page = |page: PathBuf| {
        pattern
            .captures_iter(&read(&page))
            .map(|found| (page.clone(), found[1].to_owned()))
            .collect::<Vec<_>>()
    };
    let all: Vec<_> = pages().into_iter().flat_map(of_page).collect();
    assert!(!all.is_empty(), "{pattern} matches nothing");
    all
}

/// Everything in the page before its first section is written by hand. `UPDATE=1` rewrites the rest.
fn assert_sections(page: &str, sections: impl IntoIterator<Item = String>) {
    let code = Regex::new(r"(?m)^- \[([a-z0-9-]+)\]").unwrap();
    let mut expected = read(page).split("\n## ").next().unwrap().to_owned();
    for section in sections {
        expected += &format!(
            "\n{}",
            code.replace_all(&section, "- [$1](findings.md#$1):")
        );
    }
    if std::env::var_os("UPDATE").is_some() {
        fs::write(root().join(page), &expected).unwrap();
    }
    assert!(
        read(page) == expected,
        "{page} is stale: run UPDATE=1 cargo test --test docs"
    );
}

#[test]
fn the_reference_pages_say_what_explain_says() {
    let mut codes: Vec<Code> = Code::iter().collect();
    codes.sort_by_key(|code| code.page().severity);
    assert_sections("docs/findings.md", codes.into_iter().map(manual::code_page));
    assert_sections("docs/calls.md", Class::ALL.map(manual::class_page));
    assert_sections(
        "docs/troubleshooting.md",
        SYMPTOMS.iter().map(manual::symptom_page),
    );
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    for (page, target) in mentions(r"\]\(([^):#]+)(#[^)]*)?\)") {
        assert!(
            page.with_file_name(&target).exists(),
            "{target} in {}",
            page.display()
        );
    }
    for name in pages()
        .iter()
        .map(|page| page.file_name().unwrap().to_str().unwrap())
    {
        assert!(
            name == "README.md" || read("README.md").contains(&format!("(docs/{name})")),
            "{name}"
        );
    }
}

#[test]
fn the_paths_that_it_names_exist() {
    for (page, path) in mentions(r"(?m)(?:`|^)((?:src|tests|packaging|config|\.ci)/[\w./-]*\w)") {
        assert!(root().join(&path).exists(), "{path} in {}", page.display());
    }
}

#[test]
fn the_codes_that_it_shows_exist() {
    for (page, code) in
        mentions(r"[\[`]((?:no|ucx|gap|coll|rma|ompi-(?:built|cuda-dis)\w*)(?:-[a-z]+)*)[\]`]")
    {
        assert!(
            !code.contains('-') || code.parse::<Code>().is_ok(),
            "{code} in {}",
            page.display()
        );
    }
}

#[test]
fn it_names_every_variable_and_parameter_and_no_other() {
    let others = ["support", "memory", "functions", "pml", "path", "reason"].map(String::from);
    let variables = Class::iter()
        .map(|class| class.to_string())
        .chain(others)
        .map(|suffix| format!("mpi_runtime_cuda_{suffix}"));
    let sample = read("config/openmpi-mca-params.conf");
    let parameters = sample
        .lines()
        .filter_map(|line| Some(line.strip_prefix('#')?.split_once(" = ")?.0.to_owned()));
    let names: Vec<String> = variables
        .chain(parameters.filter(|name| name.contains("cuda")))
        .collect();
    for name in &names {
        assert!(
            read("docs/variables.md")
                .lines()
                .any(|line| line.split(" | ").next().is_some_and(
                    |cell| cell.starts_with("| ") && cell.contains(&format!("`{name}`"))
                )),
            "{name}"
        );
    }
    let counters = ["calls", "bytes"].map(|unit| format!("mpi_cuda_fallback_staged_{unit}"));
    for (page, name) in mentions(r"(?:\b|OMPI_MCA_)((?:mpi|hook)_\w*cuda\w*[a-z0-9])\b") {
        assert!(
            names.contains(&name) || counters.contains(&name),
            "{name} in {}",
            page.display()
        );
    }
}
