//! What fails, or may fail, even where the four core classes work.

use crate::calls::{Calls, Coverage, Failure};
use crate::{Answer, Class, Code, Finding};
use facts::Facts;

/// The io and fcoll components are chosen for each file, by its file system.
pub(super) fn io(facts: &Facts, cuda_support: Answer, findings: &mut Vec<Finding>) -> Answer {
    let list = facts.setting("io");
    if cuda_support == Answer::No {
        Answer::No
    } else if !list.list().admits("ompio") {
        findings.push(
            Finding::new(
                Code::IoUnsupported,
                format!("{list} leaves only ROMIO, which takes every buffer for host memory"),
            )
            .because(&list),
        );
        Answer::No
    } else {
        findings.push(Finding::new(Code::IoUndetermined, "independent reads and writes are copied through the host; collective ones depend on the file"));
        Answer::Unknown
    }
}

pub(super) fn non_blocking_reductions(answer: Answer, findings: &mut Vec<Finding>) {
    findings.push(match answer {
        Answer::No => Finding::new(
            Code::IreduceUnsupported,
            "non-blocking and persistent reductions do their arithmetic on the CPU",
        ),
        Answer::Unknown => Finding::new(
            Code::IreduceUndetermined,
            "an external library may take the non-blocking reductions",
        ),
        Answer::Yes => return,
    });
}

/// Adds one finding for each code among the exceptions that hold.
pub(super) fn exceptions(coverage: &Coverage, findings: &mut Vec<Finding>) {
    for exception in coverage.exceptions() {
        let outcome = match (exception.failure, exception.certain) {
            (Failure::WrongData, _) => "wrong data from ",
            (Failure::Crash, true) => "a crash in ",
            (Failure::Crash, false) => "a possible crash or hang in ",
        };
        let known = findings
            .iter()
            .position(|finding| finding.code == exception.code);
        let place = known.unwrap_or_else(|| {
            findings.push(Finding::new(exception.code, "device buffers cause "));
            findings.len() - 1
        });
        let finding = &mut findings[place];
        let separator = if known.is_some() { "; " } else { "" };
        finding.message += separator;
        finding.message += outcome;
        exception.describe_in(&mut finding.message);
        finding.calls = finding.calls.and(exception.calls);
    }
}

/// Gives each finding the functions of the classes that it keeps from being yes.
pub(super) fn name_calls(coverage: &Coverage, findings: &mut [Finding]) {
    for finding in findings {
        for &class in finding
            .affects
            .iter()
            .filter(|class| coverage.class(**class) != Answer::Yes)
        {
            // A send is in the class datatype when its datatype is not contiguous.
            let sends = if class == Class::Datatype {
                Calls::of_class(Class::P2p)
            } else {
                Calls::NONE
            };
            finding.calls = finding.calls.and(Calls::of_class(class)).and(sends);
        }
    }
}
