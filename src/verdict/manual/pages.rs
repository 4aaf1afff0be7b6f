//! Each page, in Markdown that also reads as plain text. A line is a paragraph or a list item.

use super::symptoms::Symptom;
use crate::calls::{Call, Calls, EXCEPTIONS, Exception, Failure};
use crate::{Class, Code};

pub fn code_page(code: Code) -> String {
    let page = code.page();
    format!(
        "## {code}\n\n{}: {}. Owner: {}.\n\n{}\n\nFix: {}\n",
        page.severity,
        page.brief,
        page.owner,
        code.explanation(),
        page.fix
    )
}

pub fn class_page(class: Class) -> String {
    let calls = Calls::of_class(class);
    let names: Vec<&str> = calls.iter().map(Call::name).collect();
    format!(
        "## {class}\n\nThe class of {}. {}\n\nFunctions: {}.\n{}",
        class.description(),
        what_it_needs(class),
        names.join(", "),
        exception_list(calls)
    )
}

pub(super) fn call_page(call: Call) -> String {
    let class = call.class();
    format!(
        "## {call}\n\nIt is in the class {class}, of {}. {}\n{}",
        class.description(),
        what_it_needs(class),
        exception_list(vec![call].into())
    )
}

pub fn symptom_page(symptom: &Symptom) -> String {
    let phrases: Vec<String> = symptom
        .phrases
        .iter()
        .map(|phrase| format!("\"{phrase}\""))
        .collect();
    let causes = symptom
        .causes
        .iter()
        .map(|code| format!("- [{code}] {}\n", code.page().brief));
    format!(
        "## {}\n\nLook for: {}.\n\n{}\n\nThe findings that can be behind it, the likeliest first:\n\n{}",
        symptom.title,
        phrases.join(", "),
        symptom.meaning,
        causes.collect::<String>()
    )
}

fn what_it_needs(class: Class) -> &'static str {
    match class {
        Class::P2p => {
            "It works when the PML moves device memory. A message whose datatype has gaps or a lower bound is in the class datatype instead."
        }
        Class::Datatype => {
            "It covers messages whose datatype has gaps or a lower bound, and packing. It works when p2p does and Open MPI's own CUDA support is on."
        }
        Class::Coll => {
            "It works when p2p does, Open MPI's own CUDA support is on, and no external library (hcoll, UCC) runs the collectives."
        }
        Class::Reduce => {
            "It works when Open MPI's own CUDA support is on and coll/cuda, which copies the buffers through the host, outranks every component that reduces."
        }
        Class::Ireduce => {
            "Open MPI does their arithmetic on the CPU, so they work only with mpi_cuda_fallback=stage, or where an external library takes them."
        }
        Class::Rma => {
            "It works when osc/ucx takes the window and UCX knows CUDA memory, or when Open MPI 4's osc/pt2pt does, p2p and datatype work, and the thread level is below MPI_THREAD_MULTIPLE."
        }
        Class::Accumulate => {
            "The one-sided components do their arithmetic on the CPU, so it is no, or unknown where a BTL can reach device memory directly."
        }
        Class::Io => {
            "It is no without Open MPI's own CUDA support or without io/ompio. Otherwise it is unknown, because the components are chosen for each file."
        }
    }
}

/// Empty if no exception concerns these functions.
fn exception_list(calls: Calls) -> String {
    let item = |exception: &Exception| {
        let outcome = match (exception.failure, exception.certain) {
            (Failure::WrongData, _) => "wrong data",
            (Failure::Crash, true) => "a crash",
            (Failure::Crash, false) => "a possible crash or hang",
        };
        format!(
            "- [{}] {}: {outcome}\n",
            exception.code,
            exception.description()
        )
    };
    let concerned = EXCEPTIONS
        .iter()
        .filter(|exception| !exception.calls.intersection(calls).is_empty());
    match concerned.map(item).collect::<String>() {
        none if none.is_empty() => none,
        items => format!(
            "\nThese can fail although the class is yes. The report lists those that hold in your setup:\n\n{items}"
        ),
    }
}
