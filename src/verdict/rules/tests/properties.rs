//! What must hold however the faults combine.

use super::fixtures::*;
use facts::Map;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

const FAULTS: &[fn(&mut Facts)] = &[
    |facts| facts.gpu.driver = Driver::Absent("not found".into()),
    |facts| facts.gpu.driver = driver(DriverState::Stub),
    |facts| facts.gpu.driver = Driver::NotLoaded,
    |facts| facts.gpu.nodes = Nodes::None,
    |facts| facts.gpu.nodes = Nodes::OnDemand,
    |facts| facts.gpu.nodes = Nodes::Amd,
    |facts| facts.gpu.nodes = Nodes::AnyVendor,
    |facts| facts.set("CUDA_VISIBLE_DEVICES", "GPU-ffff"),
    |facts| facts.cuda_support.started = Some(false),
    |facts| facts.cuda_support.missing_functions = vec!["cuMemcpy".into()],
    |facts| {
        facts.set("rcache", "^rgpusm");
        facts.cuda_support.ipc_faults.push(IpcFault {
            component: IPC_IMPORTER.into(),
            cause: IpcCause::NotLoaded(None),
        })
    },
    |facts| facts.set("btl_tcp_progress_thread", "1"),
    |facts| facts.gpu.context_at_init = false,
    |facts| facts.set("CUDA_VISIBLE_DEVICES", "-1"),
    Facts::switch_off,
    |facts| {
        facts.switch_off();
        facts.cuda_support.built = false;
    },
    |facts| {
        facts.cuda_support.accelerator = facts
            .cuda_support
            .accelerator
            .as_ref()
            .map(|_| "null".into())
    },
    |facts| facts.only_btls("self,vader"),
    |facts| facts.only_btls("self,uct,tcp"),
    |facts| facts.btls.retain(|btl| btl.name == "self"),
    |facts| facts.btls.iter_mut().for_each(|btl| btl.device_rdma = true),
    Facts::blind_ucx,
    |facts| {
        facts.blind_ucx();
        facts.set("UCX_TLS", "sm,self");
    },
    |facts| facts.context().cache_hooks_loaded = Some(false),
    |facts| facts.context().cache_hooks_loaded = None,
    |facts| facts.context().matched = UcxMatch::Nothing,
    |facts| facts.ucx.as_mut().unwrap().context = None,
    |facts| facts.ucx_outcome(Outcome::Declined),
    |facts| facts.coll.retain(|component| component.name != "cuda"),
    |facts| facts.coll.push(component("ucc", 100)),
    |facts| facts.coll.push(component("hcoll", 40)),
    |facts| facts.coll.push(component("han", 78)),
    |facts| facts.coll.push(component("ucc", 10)),
    |facts| {
        facts.coll.retain(|component| component.name != "cuda");
        facts.set("coll", "^cuda");
    },
    |facts| facts.osc.clear(),
    |facts| facts.osc.push(component("portals4", 20)),
    |facts| facts.set("FI_PROVIDER", "tcp"),
    |facts| facts.set("io", "^ompio"),
    |facts| facts.job.size = 64,
    |facts| facts.job.thread_multiple = true,
    |facts| facts.winner = None,
];

fn troubled() -> impl Strategy<Value = Facts> {
    (
        4..=6u32,
        select(&["ob1", "ucx", "cm", "yalla"][..]),
        subsequence(FAULTS, 0..5),
    )
        .prop_map(|(major, winner, faults)| {
            let mut facts = healthy(major, winner);
            faults.iter().for_each(|fault| fault(&mut facts));
            facts
        })
}

proptest! {
    #![proptest_config(fuzz::config())]

    #[test]
    fn every_no_and_every_unknown_has_a_cause(facts in troubled()) {
        let verdict = decide(&facts);
        for class in Class::iter().filter(|class| verdict.answer(*class) != Answer::Yes) {
            prop_assert!(!verdict.causes(&[class], verdict.answer(class)).is_empty(), "{class} in {verdict:#?}");
        }
    }

    #[test]
    fn nothing_works_without_a_gpu(mut facts in troubled(), lack in select(&FAULTS[..2])) {
        let without_device = Facts { gpu: Gpu { nodes: Nodes::Denied, ..facts.gpu.clone() }, ..facts.clone() };
        lack(&mut facts);
        prop_assert_eq!(decide(&facts).letters(), "nnnnnnnn");
        prop_assert_eq!(decide(&without_device).letters(), "nnnnnnnn");
    }

    #[test]
    fn a_yes_rests_on_evidence(facts in troubled()) {
        let verdict = decide(&facts);
        let yes = |class| verdict.answer(class) == Answer::Yes;
        let cuda_support = facts.cuda_support.enabled && facts.cuda_support.accelerator.as_deref() != Some("null");
        let ucx = facts.ucx_context().is_some_and(|ucx| ucx.cuda_memory == Some(true) && ucx.cache_hooks_loaded == Some(true));
        prop_assert!(!yes(Class::P2p) || if facts.won("ucx") { ucx } else { cuda_support }, "p2p");
        prop_assert!(!(yes(Class::Datatype) || yes(Class::Coll)) || (yes(Class::P2p) && cuda_support));
        prop_assert!(!yes(Class::Reduce) || (cuda_support && facts.coll.iter().any(|component| component.name == "cuda")));
        prop_assert!(!yes(Class::Ireduce) && !yes(Class::Accumulate));
    }

    #[test]
    fn fixes_never_contradict_each_other(facts in troubled()) {
        let mut all = Map::new();
        for (name, value) in decide(&facts).findings.into_iter().flat_map(|finding| finding.fix.env) {
            prop_assert!(all.insert(name.clone(), value.clone()).is_none_or(|earlier| earlier == value), "{name}");
        }
        prop_assert!(facts.cuda_support.built || !all.contains_key("OMPI_MCA_opal_cuda_support"));
    }

    #[test]
    fn fuzzed_lists_change_in_only_the_one_name(text in "\\^{0,2}([abc]{0,2},){0,4}[abc]{0,2}", name in "[abc]", other in "[abc]{2}") {
        let list = List::parse(&text);
        let (with, without) = (list.clone().admitting(&[&name]).to_string(), list.clone().excluding(&name).to_string());
        prop_assert!(List::parse(&with).admits(&name) && !List::parse(&without).admits(&name));
        prop_assert_eq!(List::parse(&with).admits(&other), list.admits(&other));
        prop_assert!(List::parse(&without).admits(&other) == list.admits(&other) || list.names.iter().all(|only| *only == name));
    }

    #[test]
    fn fuzzed_settings_give_printable_findings(mut facts in troubled(), value in "(\\PC|[\\^,*;0-9\\x00 ]){0,12}") {
        for name in ["btl", "coll", "osc", "pml", "io", "accelerator", "rcache", "UCX_TLS", "UCX_MODULES", "FI_PROVIDER", "CUDA_VISIBLE_DEVICES"] {
            facts.set(name, &value);
        }
        for finding in decide(&facts).findings {
            prop_assert!(crate::render::finding(&finding).chars().all(|c| c == '\n' || !c.is_control()));
        }
    }
}
