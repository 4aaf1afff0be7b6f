//! Finds the pages for what somebody has typed or pasted.

use super::pages::{call_page, class_page, code_page, symptom_page};
use super::symptoms::{SYMPTOMS, Symptom};
use crate::calls::{Call, EXCEPTIONS};
use crate::{Class, Code, MemoryKind};
use strum::IntoEnumIterator;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Code(Code),
    Class(Class),
    Call(Call),
    Symptom(&'static Symptom),
}

impl Topic {
    /// Takes names joined by commas, as the plugin publishes its codes; or else any text, in which
    /// it looks for codes in brackets, for known error messages, and for MPI functions.
    pub fn find(text: &str) -> Vec<Self> {
        let names = text.split(',').filter(|name| !name.trim().is_empty());
        if let Some(topics) = names.map(Self::named).collect() {
            return topics;
        }
        let codes = Code::iter().filter(|code| text.contains(&format!("[{code}]")));
        let symptoms = SYMPTOMS.iter().filter(|symptom| symptom.is_in(text));
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let functions = words.filter(|word| word.to_ascii_uppercase().contains("MPI_"));
        let call = functions.filter_map(|word| word.parse().ok()).next();
        codes
            .map(Self::Code)
            .chain(symptoms.map(Self::Symptom))
            .chain(call.map(Self::Call))
            .collect()
    }

    /// A code may stand as in a report, such as `error[no-driver]`, and have any separators.
    fn named(name: &str) -> Option<Self> {
        let inner = name
            .rsplit('[')
            .next()?
            .split(|c: char| !c.is_alphanumeric());
        let code = inner
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-");
        let class = name.trim().trim_start_matches("mpi_runtime_cuda_");
        (code.parse().ok().map(Self::Code))
            .or_else(|| class.parse().ok().map(Self::Class))
            .or_else(|| name.parse().ok().map(Self::Call))
            .or_else(|| {
                let kind: MemoryKind = name.trim().parse().ok()?;
                matches!(kind, MemoryKind::Pool | MemoryKind::Vmm)
                    .then_some(Self::Code(Code::MemoryKindUnsupported))
            })
    }

    pub fn page(self) -> String {
        match self {
            Self::Code(code) => code_page(code),
            Self::Class(class) => class_page(class),
            Self::Call(call) => call_page(call),
            Self::Symptom(symptom) => symptom_page(symptom),
        }
    }

    /// Whether that finding can have to do with the topic.
    pub fn involves(self, code: Code) -> bool {
        let mut exceptions = EXCEPTIONS.iter().filter(|exception| exception.code == code);
        let affects = |class| code.page().affects.contains(&class);
        match self {
            Self::Code(own) => own == code,
            Self::Class(class) => {
                affects(class)
                    || exceptions
                        .any(|exception| exception.calls.iter().any(|call| call.class() == class))
            }
            Self::Call(call) => {
                affects(call.class()) || exceptions.any(|exception| exception.calls.contains(call))
            }
            Self::Symptom(symptom) => symptom.causes.contains(&code),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(text: &str) -> Vec<String> {
        let title = |topic: Topic| topic.page().lines().next().unwrap()[3..].to_owned();
        Topic::find(text).into_iter().map(title).collect()
    }

    #[test]
    fn names_and_pasted_errors_lead_to_their_pages() {
        for (text, expected) in [
            ("IREDUCE", &["ireduce"][..]),
            ("reduce, mpi_reduce", &["reduce", "MPI_Reduce"]),
            (
                "[n1:81] Read -1, expected 4194304, errno = 14\r\n",
                &["Bad address, or errno 14"],
            ),
            (" VMM", &["memory-kind-unsupported"]),
            ("errno=14", &["Bad address, or errno 14"]),
            (
                "The call to cuIpcGetMemHandle failed. This means",
                &["CUDA IPC errors"],
            ),
            (
                "Caught signal 11 (Segmentation fault: invalid permissions for mapped object)\n 4 libmpi.so.40(PMPI_Iallreduce+0x8f)",
                &["A segmentation fault in an MPI call", "MPI_Iallreduce"],
            ),
            ("Wrong Results", &["Wrong results"]),
            (
                "error[no-driver] the CUDA driver does not load",
                &["no-driver"],
            ),
            ("errno = 140 after a change", &[]),
        ] {
            assert_eq!(titles(text), expected, "{text}");
        }
    }

    #[test]
    fn fuzzed_text_gives_only_topics_with_a_page() {
        fuzz::with_tokens(
            &[
                "[",
                "]",
                ",",
                " ",
                "MPI_",
                "send",
                "no-driver",
                "hang",
                "p2p",
            ],
            |text| {
                assert!(
                    Topic::find(text)
                        .iter()
                        .all(|topic| topic.page().starts_with("## "))
                );
            },
        );
    }
}
