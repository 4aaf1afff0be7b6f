use super::fixtures::*;
use crate::calls::{Arguments, Call};

const OFFER: &str = "mpi_cuda_fallback=stage";

fn without_cuda(facts: &mut Facts) {
    facts.cuda_support = CudaSupport::default();
}

fn in_place(mode: FallbackMode, supplies_accelerator: bool) -> Fallback {
    Fallback {
        mode,
        state: FallbackState::InPlace {
            supplies_accelerator,
        },
    }
}

fn staged(major: u32, change: impl FnOnce(&mut Facts)) -> Verdict {
    judged(major, "ob1", |facts| {
        facts.fallback = in_place(FallbackMode::Stage, false);
        change(facts);
    })
}

fn answer(verdict: &Verdict, function: &str) -> Answer {
    let call: Call = function.parse().unwrap();
    verdict.coverage.judge(call, &Arguments::default()).answer
}

#[test]
fn staging_lifts_what_it_covers_and_no_more() {
    let verdict = staged(4, without_cuda);
    assert_eq!(verdict.letters(), "yyyyynnn");
    assert_eq!(verdict.native, judged(4, "ob1", without_cuda).native);
    assert_eq!(verdict.path, "fallback/host-staging");
    assert_eq!(verdict.problems().count(), 0);
    let cause = verdict.finding(Code::OmpiBuiltWithoutCuda);
    assert_eq!(cause.affects, [Class::Rma, Class::Io]);
    for function in [
        "MPI_Pack",
        "MPI_Bsend",
        "MPI_Reduce_local",
        "MPI_Allreduce_init",
    ] {
        assert_eq!(answer(&verdict, function), Answer::Yes, "{function}");
    }
    for function in ["MPI_Pack_external", "MPI_Buffer_attach", "MPI_Put"] {
        assert_eq!(answer(&verdict, function), Answer::No, "{function}");
    }
}

#[test]
fn beside_a_native_path_the_cured_gaps_go() {
    let (native, verdict) = (judged(4, "ob1", |_| {}), staged(4, |_| {}));
    assert_eq!(verdict.path, native.path.clone() + "+fallback");
    for code in [
        Code::IreduceUnsupported,
        Code::GapReduceScatter,
        Code::GapReduceLowerBound,
    ] {
        assert_eq!(native.fix(code), OFFER);
        assert!(
            verdict.findings.iter().all(|finding| finding.code != code),
            "{code}"
        );
    }
    assert_eq!(verdict.fix(Code::GapPack), "");
}

#[test]
fn a_supplied_accelerator_gives_ompio_a_chance() {
    let verdict = staged(5, |facts| {
        without_cuda(facts);
        facts.cuda_support.accelerator = Some("null".into());
        facts.fallback = in_place(FallbackMode::Stage, true);
    });
    assert_eq!(verdict.answer(Class::Io), Answer::Unknown);
    assert_eq!(
        verdict.causes(&[Class::Io], Answer::Unknown)[0].code,
        Code::IoUndetermined
    );
}

#[test]
fn abort_and_a_refusal_lift_nothing() {
    let native = judged(4, "ob1", without_cuda);
    let with = |fallback: Fallback| {
        staged(4, |facts| {
            without_cuda(facts);
            facts.fallback = fallback;
        })
    };
    assert_eq!(with(in_place(FallbackMode::Abort, false)), native);
    let refused = with(Fallback {
        mode: FallbackMode::Stage,
        state: FallbackState::Refused("why".into()),
    });
    assert_eq!(refused.coverage, native.coverage);
    assert!(
        refused
            .finding(Code::FallbackUnavailable)
            .message
            .ends_with("why")
    );
    assert_eq!(refused.fix(Code::OmpiBuiltWithoutCuda), "");
}

#[test]
fn staging_is_no_substitute_for_a_gpu() {
    let verdict = staged(4, |facts| facts.gpu.nodes = Nodes::None);
    assert_eq!(verdict.letters(), "nnnnnnnn");
}

#[test]
fn it_is_offered_only_where_it_runs_and_no_setting_helps() {
    assert_eq!(
        judged(4, "ob1", without_cuda).fix(Code::OmpiBuiltWithoutCuda),
        OFFER
    );
    assert_eq!(
        judged(6, "ob1", without_cuda).fix(Code::OmpiBuiltWithoutCuda),
        ""
    );
    let switched_off = judged(4, "ob1", |facts| {
        (facts.cuda_support.requested, facts.cuda_support.enabled) = (false, false);
    });
    assert!(!switched_off.fix(Code::OmpiCudaDisabled).contains(OFFER));
}

/// Otherwise it would stay whole under `stage`, and deny calls that work.
#[test]
fn no_exception_mixes_calls_that_are_staged_with_others() {
    for exception in crate::calls::EXCEPTIONS {
        let (calls, others) = (exception.calls, crate::NOT_STAGED);
        assert!(
            calls.except(others).is_empty() || calls.intersection(others).is_empty(),
            "{}",
            exception.description()
        );
    }
}
