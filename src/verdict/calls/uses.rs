//! The answers for every function, in the short form that `ompi-cuda-aware.h` reads.

use super::arguments::{Arguments, Peer};
use super::coverage::Coverage;
use super::exceptions::Exception;
use super::functions::{Call, Calls, Form, Operation};
use crate::{Answer, Class};
use strum::IntoEnumIterator;

/// Two characters for each [`Operation`]: one for any use, and one for the basic use that the header
/// defines. Each is `0` plus a bit for each [`Form`] that is known to work in that use.
///
/// Programs keep their copy of the header, so a new operation must come last in the table.
/// This runs in `MPI_Init`, which is why it works on sets and does not judge each call.
pub fn encode_uses(coverage: &Coverage) -> String {
    let mut basic = Calls::NONE;
    for class in Class::ALL {
        if coverage.class(class) == Answer::Yes {
            basic = basic.and(Calls::of_class(class));
        }
    }
    let mut any = match coverage.class(Class::Datatype) {
        Answer::Yes => basic,
        _ => Calls::NONE,
    };
    for exception in coverage.exceptions() {
        any = any.except(exception.calls);
        for operation in exception.calls.intersection(basic).operations() {
            if concerns_basic_use(exception, operation) {
                basic = basic.except(exception.calls.intersection(Calls::of(&[operation])));
            }
        }
    }
    let mut text = String::new();
    for operation in Operation::iter() {
        for calls in [&any, &basic] {
            text.push((b'0' + forms_in(calls, operation)).into());
        }
    }
    text
}

fn forms_in(calls: &Calls, operation: Operation) -> u8 {
    let bit = |form| u8::from(calls.contains(Call::new(operation, form))) << form as u8;
    bit(Form::Blocking)
        | bit(Form::NonBlocking)
        | bit(Form::Persistent)
        | bit(Form::SplitBegin)
        | bit(Form::SplitEnd)
}

/// An exception names its forms in `calls`, so its test of the arguments is the same for them all.
fn concerns_basic_use(exception: &Exception, operation: Operation) -> bool {
    let call = Call::new(operation, Form::Blocking);
    let mut arguments = Arguments::default();
    for case in 0..8 {
        arguments.in_place = case & 1 != 0;
        arguments.peer = if case & 2 != 0 {
            Peer::Own
        } else {
            Peer::Other
        };
        arguments.bytes = if case & 4 != 0 { 1 << 30 } else { 1 };
        if (exception.arguments)(call, &arguments) {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calls::{EXCEPTIONS, Layout, Place};
    use serde_json::json;

    /// The rows of the header's table, each with its names and a dash for a gap.
    fn header_rows() -> Vec<String> {
        let (_, table) = include_str!("../../api/ompi-cuda-aware.h")
            .split_once("functions[][OMPI_CUDA_AWARE_FORMS] = {\n")
            .unwrap();
        let row = |line: &str| {
            let names = line.trim_matches([' ', '{', '}', ',']).split(", ");
            let names = names.map(|name| match name {
                "0" => "-".into(),
                _ => format!("MPI_{}", name.trim_matches('"')),
            });
            names.collect::<Vec<_>>().join(" ")
        };
        let lines = table.lines().take_while(|line| line.trim() != "};");
        lines.map(row).collect()
    }

    #[test]
    fn the_header_lists_the_functions_of_the_table_in_its_order() {
        let row = |operation| {
            let names = Form::iter().map(|form| Call::new(operation, form).name());
            let names = names.collect::<Vec<_>>().join(" ");
            names.trim_end_matches(" -").to_owned()
        };
        assert_eq!(
            header_rows(),
            Operation::iter().map(row).collect::<Vec<_>>()
        );
    }

    #[test]
    fn the_rows_that_released_headers_know_have_not_moved() {
        let released = "Send Ssend Rsend Bsend Recv Mrecv Sendrecv SendrecvReplace Psend Precv \
            BufferAttach Pack Unpack PackExternal UnpackExternal Bcast Gather Gatherv \
            Scatter Scatterv Allgather Allgatherv Alltoall Alltoallv Alltoallw \
            NeighborAllgather NeighborAllgatherv NeighborAlltoall NeighborAlltoallv \
            NeighborAlltoallw Allreduce Reduce ReduceScatterBlock ReduceScatter Scan Exscan \
            ReduceLocal WinCreate WinAttach Put Get Accumulate GetAccumulate FetchAndOp \
            CompareAndSwap FileWrite FileRead FileWriteAt FileReadAt FileWriteShared \
            FileReadShared FileWriteAll FileReadAll FileWriteAtAll FileReadAtAll \
            FileWriteOrdered FileReadOrdered";
        let now: Vec<_> = Operation::iter().map(|row| format!("{row:?}")).collect();
        assert!(now.join(" ").starts_with(released));
        assert!(encode_uses(&Coverage::UNKNOWN).len() <= 255);
    }

    /// Each with whether it is a basic use.
    fn uses() -> Vec<(Arguments, bool)> {
        let mut uses = Vec::new();
        for peer in [Peer::Other, Peer::Own, Peer::RemoteGroup] {
            for (in_place, bytes) in [(false, 1), (true, 4096), (false, 1 << 24), (true, 1 << 24)] {
                for oddities in 0..256 {
                    let has = |bit: u32| oddities >> bit & 1 != 0;
                    let place = |bit| if has(bit) { Place::Host } else { Place::Device };
                    let mut arguments = Arguments::default();
                    (arguments.peer, arguments.in_place, arguments.bytes) = (peer, in_place, bytes);
                    (arguments.source, arguments.target) = (place(0), place(1));
                    arguments.mixed_windows = has(2);
                    arguments.layout = Layout {
                        strided: has(3),
                        padded: has(4),
                        offset: has(5),
                        absolute: has(6),
                        packed: has(7),
                    };
                    uses.push((arguments, oddities == 0 && peer != Peer::RemoteGroup));
                }
            }
        }
        uses
    }

    fn coverage(classes: [Answer; 8], exceptions: u64) -> Coverage {
        let mut fields = json!(Coverage::UNKNOWN);
        fields["classes"] = json!(classes);
        fields["cuda_support"] = json!(classes[Class::Datatype as usize]);
        fields["exceptions"] = json!(exceptions);
        serde_json::from_value(fields).unwrap()
    }

    /// For any use, and for the basic use.
    fn decode(text: &str, call: Call) -> [bool; 2] {
        let pair = &text.as_bytes()[2 * call.operation as usize..];
        [0, 1].map(|index| (pair[index] - b'0') >> call.form as u8 & 1 != 0)
    }

    #[test]
    fn an_exception_takes_away_any_use_and_the_basic_use_only_if_it_concerns_that() {
        let mut basic_uses = uses();
        basic_uses.retain(|(_, is_basic)| *is_basic);
        for (index, exception) in EXCEPTIONS.iter().enumerate() {
            let coverage = coverage([Answer::Yes; 8], 1 << index);
            let text = encode_uses(&coverage);
            for call in Call::all() {
                let works = |(with, _): &(Arguments, bool)| {
                    coverage.judge(call, with).answer == Answer::Yes
                };
                let expected = [
                    !exception.calls.contains(call),
                    basic_uses.iter().all(works),
                ];
                assert_eq!(decode(&text, call), expected, "{call}, exception {index}");
            }
        }
    }

    #[test]
    fn a_class_that_fails_or_is_unknown_leaves_no_yes_that_a_call_would_not_get() {
        let uses = uses();
        for (class, answer) in Class::iter().zip([Answer::No, Answer::Unknown].iter().cycle()) {
            let mut classes = [Answer::Yes; 8];
            classes[class as usize] = *answer;
            let coverage = coverage(classes, 0);
            let text = encode_uses(&coverage);
            for call in Call::all() {
                let [any, basic] = decode(&text, call);
                assert_eq!(basic, call.class() != class, "{call} without {class}");
                for (with, is_basic) in uses.iter().step_by(7) {
                    let works = coverage.judge(call, with).answer == Answer::Yes;
                    assert!(works || !(any || basic && *is_basic), "{call} {with:?}");
                }
            }
        }
    }
}
