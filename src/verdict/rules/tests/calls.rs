//! The answers for single calls, and for one-sided ones.

use super::fixtures::*;

#[test]
fn bsend_is_a_gap_in_the_first_two_releases_of_5() {
    for (patch, is_gap) in [(0, true), (1, true), (2, false)] {
        let verdict = judged(5, "ob1", |facts| facts.version = Some(Version(5, 0, patch)));
        let mut codes = verdict.findings.iter().map(|finding| finding.code);
        assert_eq!(codes.any(|code| code == Code::GapBsend), is_gap);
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
