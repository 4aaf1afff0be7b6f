//! Which component runs the collectives.

use super::fixtures::*;

#[test]
fn an_external_collective_library_is_unknown_for_what_it_outranks() {
    for (priority, enabled, letters) in [
        (90, true, "yy???"),
        (50, true, "yy?y?"),
        (10, true, "yy?y?"),
        (9, true, "yyyyn"),
        (90, false, "yyyyn"),
    ] {
        let verdict = judged(5, "ucx", |facts| {
            facts.coll.push(Component {
                enabled,
                ..component("hcoll", priority)
            })
        });
        assert_eq!(&verdict.letters()[..5], letters, "{priority} {enabled}");
    }
}

#[test]
fn what_hcoll_and_ucc_do_not_offer_is_judged_as_without_them() {
    for (name, letters) in [("hcoll", "nnnn"), ("ucc", "nn?n"), ("other", "nn??")] {
        let verdict = judged(4, "ob1", |facts| {
            facts.switch_off();
            facts.coll.push(component(name, 90));
        });
        assert_eq!(&verdict.letters()[..4], letters, "{name}");
    }
    let verdict = judged(4, "ob1", |facts| {
        facts.set("coll", "^cuda");
        facts.coll[4] = component("hcoll", 90);
    });
    assert_eq!(&verdict.letters()[..4], "yy?n");
    assert_eq!(verdict.fix(Code::CollCudaExcluded), "coll=^hcoll");
}

#[test]
fn hcoll_stands_aside_for_a_lone_rank() {
    let verdict = judged(4, "ob1", |facts| {
        (facts.job.size, facts.job.local_size) = (1, 1);
        facts.coll.push(component("hcoll", 90));
    });
    assert_eq!(verdict.support(), Answer::Yes);
}

#[test]
fn one_fix_leaves_out_every_external_library_but_only_in_a_cuda_build() {
    for (built, fix) in [(true, "coll=^ucc,hcoll"), (false, "")] {
        let verdict = judged(4, "ucx", |facts| {
            facts.cuda_support.built = built;
            facts
                .coll
                .extend([component("hcoll", 90), component("ucc", 100)]);
        });
        assert_eq!(verdict.fix(Code::CollOffloaded), fix);
    }
}

#[test]
fn a_promise_of_host_memory_switches_staging_off_in_6() {
    for (major, kinds, reduce) in [
        (6, "system,mpi", Answer::No),
        (6, "system,cuda:device", Answer::Yes),
        (5, "system", Answer::Yes),
    ] {
        let verdict = judged(major, "ob1", |facts| {
            facts.set("OMPI_MCA_mpi_memory_alloc_kinds", kinds)
        });
        assert_eq!(verdict.answer(Class::Reduce), reduce, "{major} {kinds}");
    }
}

#[test]
fn coll_sm_moves_device_data_but_reduces_on_the_cpu() {
    for (priority, letters) in [(50, "yyyyn"), (90, "yyynn")] {
        let verdict = judged(4, "ob1", |facts| facts.coll.push(component("sm", priority)));
        assert_eq!(&verdict.letters()[..5], letters, "{priority}");
    }
}

#[test]
fn staging_must_outrank_the_cpu_reductions() {
    let verdict = judged(5, "ob1", |facts| facts.coll[2] = component("tuned", 100));
    assert_eq!(&verdict.letters()[..4], "yyyn");
    assert_eq!(
        verdict.fix(Code::CollCudaOutranked),
        "coll_cuda_priority=101"
    );
}

#[test]
fn an_abort_before_the_coll_framework_opens_does_not_blame_it() {
    let verdict = judged(5, "ucx", |facts| {
        (facts.winner, facts.coll) = (None, vec![])
    });
    assert!(
        verdict
            .findings
            .iter()
            .all(|finding| finding.code != Code::CollCudaMissing)
    );
}

#[test]
fn ucc_without_cuda_fails_whatever_it_surely_runs() {
    for (priority, collectives, cuda_memory, letters) in [
        (100, "", false, "yynnn"),
        (50, "", false, "yynyn"),
        (100, "allreduce", false, "yy?nn"),
        (100, "barrier", false, "yy??n"),
        (10, "", false, "yy?yn"),
        (100, "", true, "yy???"),
    ] {
        let verdict = judged(5, "ucx", |facts| {
            facts.coll.push(component("ucc", priority));
            facts.ucc = Some(Ucc { cuda_memory });
            facts.set("coll_ucc_cts", collectives);
        });
        assert_eq!(&verdict.letters()[..5], letters, "{priority} {collectives}");
        if letters[..4].contains('n') {
            assert_eq!(verdict.fix(Code::UccWithoutCuda), "coll=^ucc");
        }
    }
}
