//! The man pages of section 7, for the plugin's parameters and for the findings.

use clap_mangen::roff::{Roff, bold, roman};
use strum::IntoEnumIterator;
use verdict::{Code, manual};

/// Each paragraph describes the parameter on its last line, which is commented out.
const SAMPLE_PARAMETER_FILE: &str = include_str!("../../config/openmpi-mca-params.conf");

/// The name and the contents of each file.
pub fn section_7() -> [(&'static str, String); 2] {
    [
        ("ompi-cuda-aware-parameters.7", parameters()),
        ("ompi-cuda-aware-findings.7", findings()),
    ]
}

fn begin(name: &str, summary: &str, description: &str) -> Roff {
    let mut page = Roff::new();
    page.control("TH", [&name.to_uppercase(), "7"])
        .control("SH", ["NAME"])
        .text([roman(format!("{name} - {summary}"))])
        .control("SH", ["DESCRIPTION"])
        .text([roman(description)]);
    page
}

fn end(mut page: Roff) -> String {
    page.control("SH", ["SEE ALSO"])
        .text([bold("ompi-cuda-info"), roman("(1)")])
        .render()
}

fn parameters() -> String {
    let mut page = begin(
        "ompi-cuda-aware-parameters",
        "the MCA parameters of the ompi-cuda-aware plugin",
        "Set them in a parameter file, as OMPI_MCA_NAME in the environment, or with mpirun --mca. \
         The plugin's own parameters are shown at their defaults.",
    );
    for paragraph in SAMPLE_PARAMETER_FILE.split("\n\n").skip(1) {
        let mut lines: Vec<&str> = paragraph
            .lines()
            .map(|line| line.trim_start_matches('#'))
            .collect();
        page.control("TP", [])
            .text([bold(lines.pop().unwrap_or_default())]);
        for line in lines {
            // A line that is still indented then starts a line of its own.
            page.text([roman(line.strip_prefix(' ').unwrap_or(line))]);
        }
    }
    end(page)
}

fn findings() -> String {
    let mut page = begin(
        "ompi-cuda-aware-findings",
        "why CUDA device buffers fail in Open MPI, by finding code",
        "These codes appear in the report of ompi-cuda-info and in mpi_runtime_cuda_reason.",
    );
    let text: String = Code::iter().map(manual::code_page).collect();
    for line in text.lines().filter(|line| !line.is_empty()) {
        match line.strip_prefix("## ") {
            Some(code) => page.control("SS", [code]),
            None => page.control("PP", []).text([roman(line)]),
        };
    }
    end(page)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_parameter_and_each_code_has_its_entry() {
        assert!(parameters().contains(".TP\n\\fBmpi_require_cuda_support = false\\fR\nStop a job"));
        assert_eq!(findings().matches("\n.SS ").count(), Code::iter().count());
    }
}
