//! The answers for single calls, and for one-sided ones.

use super::fixtures::*;
use crate::calls::{Arguments, Call, EXCEPTIONS, Peer, Place};

#[test]
fn bsend_is_a_gap_in_the_first_two_releases_of_5() {
    for (patch, is_gap) in [(0, true), (1, true), (2, false)] {
        let verdict = judged(5, "ob1", |facts| facts.version = Some(Version(5, 0, patch)));
        assert_eq!(answer(&verdict, "Bsend", |_| {}) != Answer::Yes, is_gap);
    }
}

#[test]
fn put_and_get_over_the_old_ucx_protocols_are_in_doubt() {
    for (minor, switch, rma) in [
        (15, "", Answer::Unknown),
        (16, "", Answer::Yes),
        (16, "n", Answer::Unknown),
    ] {
        let verdict = judged(5, "ucx", |facts| {
            facts.ucx.as_mut().unwrap().version = Version(1, minor, 0);
            facts.set("UCX_PROTO_ENABLE", switch);
        });
        assert_eq!(verdict.answer(Class::Rma), rma, "{minor} {switch}");
    }
}

#[test]
fn osc_ucx_of_4_makes_no_window_on_a_single_threaded_ucx() {
    for (threads, rma) in [(true, Answer::Yes), (false, Answer::No)] {
        let verdict = judged(4, "ob1", |facts| {
            facts.job.thread_multiple = true;
            facts.ucx.as_mut().unwrap().multi_threaded = Some(threads);
            facts.osc.push(component("ucx", 60));
        });
        assert_eq!(verdict.answer(Class::Rma), rma);
    }
}

fn answer(verdict: &Verdict, name: &str, change: fn(&mut Arguments)) -> Answer {
    let mut arguments = Arguments::default();
    change(&mut arguments);
    verdict
        .coverage
        .judge(name.parse().unwrap(), &arguments)
        .answer
}

/// Each place of the two buffers, with each peer, and with each other argument changed by itself.
fn all_arguments() -> Vec<Arguments> {
    let changes: [fn(&mut Arguments); 8] = [
        |_| {},
        |with| with.layout.strided = true,
        |with| with.layout.padded = true,
        |with| with.layout.offset = true,
        |with| with.layout.absolute = true,
        |with| with.layout.packed = true,
        |with| with.in_place = true,
        |with| with.mixed_windows = true,
    ];
    let mut all = Vec::new();
    for (source, target) in [
        (Place::Device, Place::Device),
        (Place::Host, Place::Device),
        (Place::Device, Place::Host),
    ] {
        for peer in [Peer::Other, Peer::Own, Peer::RemoteGroup] {
            all.extend(changes.map(|change| {
                let mut arguments = Arguments {
                    source,
                    target,
                    peer,
                    ..Arguments::default()
                };
                change(&mut arguments);
                arguments
            }));
        }
    }
    all
}

#[test]
fn every_function_that_can_fail_is_in_the_calls_of_a_finding() {
    let faults: [fn(&mut Facts); 3] = [|_| {}, Facts::switch_off, Facts::blind_ucx];
    for (major, winner) in [(4, "ob1"), (5, "ob1"), (5, "ucx"), (5, "cm"), (6, "ob1")] {
        for verdict in faults.map(|fault| judged(major, winner, fault)) {
            for call in Call::all() {
                let can_fail = all_arguments()
                    .iter()
                    .any(|with| verdict.coverage.judge(call, with).answer != Answer::Yes);
                let is_named = verdict
                    .findings
                    .iter()
                    .any(|finding| finding.calls.contains(call));
                assert!(is_named || !can_fail, "{call} in {major} {winner}");
            }
        }
    }
}

#[test]
fn the_exceptions_that_give_wrong_data_come_first() {
    assert!(EXCEPTIONS.is_sorted_by_key(|exception| exception.failure));
}

#[test]
fn a_call_is_judged_by_its_arguments_under_a_yes() {
    use Answer::{No, Unknown, Yes};
    for major in [4, 5, 6] {
        let verdict = judged(major, "ob1", |_| {});
        assert_eq!(answer(&verdict, "Reduce_scatter_block", |_| {}), Yes);
        assert_eq!(
            answer(&verdict, "Reduce_scatter_block", |with| with
                .layout
                .padded = true),
            No
        );
        assert_eq!(
            answer(&verdict, "Allreduce", |with| with.layout.padded = true),
            Yes
        );
        assert_eq!(
            answer(&verdict, "Allreduce", |with| with.layout.offset = true),
            No
        );
        assert_eq!(
            answer(&verdict, "Pack", |with| with.target = Place::Host),
            Yes
        );
        assert_eq!(
            answer(&verdict, "Pack", |with| with.source = Place::Host),
            No
        );
        assert_eq!(
            answer(&verdict, "Send", |with| with.layout.absolute = true),
            No
        );
        let to_own_device = if major == 4 { Yes } else { Unknown };
        assert_eq!(
            answer(&verdict, "Alltoallv", |with| with.source = Place::Host),
            to_own_device
        );
        assert_eq!(
            answer(&verdict, "Sendrecv_replace", |with| with.peer = Peer::Own),
            to_own_device
        );
        assert_eq!(answer(&verdict, "Mrecv", |_| {}), Yes);
    }
    assert_eq!(answer(&judged(5, "cm", |_| {}), "Mrecv", |_| {}), No);
}

#[test]
fn a_call_that_may_work_is_not_condemned_with_its_class() {
    let (off, blind) = (
        judged(5, "ucx", Facts::switch_off),
        judged(5, "ucx", Facts::blind_ucx),
    );
    assert_eq!(answer(&off, "Bcast", |_| {}), Answer::Unknown);
    assert_eq!(answer(&off, "Allgather", |_| {}), Answer::No);
    assert_eq!(answer(&blind, "Pack", |_| {}), Answer::Yes);
    assert_eq!(
        answer(&blind, "Send", |with| with.layout.strided = true),
        Answer::Unknown
    );
    assert_eq!(answer(&blind, "Send", |_| {}), Answer::No);
}

#[test]
fn host_windows_are_a_gap_while_osc_rdma_would_take_them() {
    let has_gap = |verdict: Verdict| {
        verdict
            .findings
            .iter()
            .any(|finding| finding.code == Code::GapWindows)
    };
    assert!(has_gap(judged(4, "ob1", |_| {})) && has_gap(judged(5, "ob1", |_| {})));
    assert!(!has_gap(judged(5, "ucx", |_| {})));
    assert!(!has_gap(judged(4, "ob1", |facts| facts
        .osc
        .retain(|osc| osc.name != "rdma"))));
}

#[test]
fn osc_pt2pt_is_offered_where_osc_ucx_is_in_doubt() {
    let verdict = judged(4, "ucx", |facts| {
        facts.set("osc", "ucx");
        facts.set("UCX_PROTO_ENABLE", "n");
        facts.osc = vec![component("ucx", 60)];
    });
    assert_eq!(verdict.fix(Code::RmaUndetermined), "osc=sm,pt2pt");
}

#[test]
fn xpmem_puts_a_send_from_the_host_to_another_ranks_device_in_doubt() {
    for (smsc, expected) in [("cma", Answer::Yes), ("xpmem", Answer::Unknown)] {
        let verdict = judged(5, "ob1", |facts| facts.smsc = Some(smsc.into()));
        assert_eq!(
            answer(&verdict, "Recv", |with| with.source = Place::Host),
            expected
        );
        assert_eq!(answer(&verdict, "Recv", |_| {}), Answer::Yes);
    }
}
