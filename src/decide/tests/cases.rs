//! One situation a test, above all those that no build at hand can produce.

use super::*;
use crate::decide::{Answer, Severity};

#[test]
fn a_healthy_job_has_only_notes() {
    for (major, winner, path) in [
        (4, "ob1", "ob1/smcuda"),
        (5, "ob1", "ob1/smcuda"),
        (5, "ucx", "ucx/cuda_copy,cuda_ipc"),
    ] {
        let verdict = judged(major, winner, |_| {});
        assert_eq!(
            (
                &verdict.letters()[..7],
                &*verdict.path,
                verdict.problems().count()
            ),
            ("yyyynyn", path, 0)
        );
    }
}

#[test]
fn bsend_is_a_gap_in_the_first_two_releases_of_5() {
    for (patch, is_gap) in [(0, true), (1, true), (2, false)] {
        let verdict = judged(5, "ob1", |facts| facts.version = Some(Version(5, 0, patch)));
        let mut codes = verdict.findings.iter().map(|finding| finding.code);
        assert_eq!(codes.any(|code| code == Code::GapBsend), is_gap);
    }
}

#[test]
fn an_unknown_library_is_unknown_throughout() {
    let verdict = decide(&Facts {
        library: "Open MPI v9.0.0".into(),
        ..Facts::default()
    });
    assert_eq!(verdict.letters(), "????????");
    assert!(
        verdict
            .finding(Code::UnsupportedOpenMpi)
            .message
            .contains("v9.0.0")
    );
}

#[test]
fn cuda_visible_devices_is_read_as_the_driver_reads_it() {
    let visible =
        |value: &str| judged(5, "ob1", |facts| facts.set("CUDA_VISIBLE_DEVICES", value)).support();
    for value in ["0", "1,0", " 1 ", "1,7", "GPU-8932f937", "MIG-1", "0,-1"] {
        assert_eq!(visible(value), Answer::Yes, "{value}");
    }
    for value in ["", " ", "-1", "2", "7,1", "0,0", "NoDevFiles", "all"] {
        assert_eq!(visible(value), Answer::No, "{value}");
    }
}

#[test]
fn an_initialised_driver_outweighs_the_device_files() {
    let with = |state, nodes| {
        judged(5, "ob1", |facts| {
            (facts.gpu.driver, facts.gpu.nodes) = (driver(state), nodes)
        })
        .support()
    };
    assert_eq!(with(DriverState::Devices(1), Nodes::None), Answer::Yes);
    assert_eq!(with(DriverState::Devices(0), Nodes::Usable(1)), Answer::No);
    assert_eq!(with(DriverState::Stub, Nodes::Usable(1)), Answer::No);
    assert_eq!(with(DriverState::Failed(803), Nodes::Usable(1)), Answer::No);
    assert_eq!(with(DriverState::Uninitialised, Nodes::Denied), Answer::No);
    assert_eq!(with(DriverState::Uninitialised, Nodes::Shared), Answer::Yes);
    assert_eq!(
        with(DriverState::Uninitialised, Nodes::OnDemand),
        Answer::Unknown
    );
}

#[test]
fn a_blind_ucx_breaks_sends_but_not_reductions() {
    for (tls, fix) in [
        ("rc,sm,self", "rc,sm,self,cuda_copy,cuda_ipc"),
        ("sm,cuda_ipc", "sm,cuda_ipc,cuda_copy"),
        ("^cuda", "all"),
        ("^tcp,cuda_copy", "^tcp"),
    ] {
        let verdict = judged(5, "ucx", |facts| {
            facts.blind_ucx();
            facts.set("UCX_TLS", tls);
        });
        assert_eq!(&verdict.letters()[..4], "nnny");
        assert_eq!(
            verdict.fix(Code::UcxTlsExcludesCuda),
            format!("UCX_TLS={fix}")
        );
    }
}

#[test]
fn spaces_and_capitals_in_ucx_tls_are_named_and_mended() {
    let verdict = judged(5, "ucx", |facts| {
        facts.blind_ucx();
        facts.set("UCX_TLS", "sm, self, CUDA_COPY");
    });
    let code = Code::UcxTlsExcludesCuda;
    assert!(
        verdict
            .finding(code)
            .message
            .contains("spaces and letter case")
    );
    assert_eq!(verdict.fix(code), "UCX_TLS=sm,self,cuda_copy,cuda_ipc");
}

#[test]
fn what_would_be_slow_is_said_while_cuda_is_still_off() {
    let verdict = judged(5, "ob1", |facts| {
        facts.switch_off();
        facts.only_btls("self,sm");
        facts.gpu.context_at_init = false;
    });
    assert_eq!(verdict.fix(Code::StagedThroughHost), "btl=self,sm,smcuda");
    assert_eq!(verdict.fix(Code::NoContextAtInit), "pml=ucx");
}

#[test]
fn module_patterns_that_match_cuda_are_taken_out() {
    let verdict = judged(5, "ucx", |facts| {
        facts.blind_ucx();
        facts.context().cuda_module_loaded = false;
        facts.context().cuda_module_file = Some("/lib/ucx/libuct_cuda.so.0".into());
        facts.set("UCX_MODULES", "^ib,cu*");
    });
    assert_eq!(verdict.fix(Code::UcxModulesExcludeCuda), "UCX_MODULES=^ib");
}

#[test]
fn an_old_ucx_is_trusted_only_without_its_cache() {
    for (uses_cache, p2p) in [(true, Answer::Unknown), (false, Answer::Yes)] {
        let verdict = judged(4, "ucx", |facts| {
            facts.ucx.as_mut().unwrap().version = Version(1, 9, 0);
            (facts.context().cuda_memory, facts.context().uses_cache) = (None, uses_cache);
        });
        assert_eq!(verdict.answer(Class::P2p), p2p);
    }
}

#[test]
fn the_cache_is_trusted_only_with_hooks_that_see_every_allocation() {
    for (mode, letters) in [
        ("none", "???y"),
        ("reloc", "???y"),
        ("reloc,bistro", "yyyy"),
    ] {
        let verdict = judged(5, "ucx", |facts| facts.set("UCX_MEM_CUDA_HOOK_MODE", mode));
        assert_eq!(&verdict.letters()[..4], letters, "{mode}");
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
fn a_build_without_cuda_is_never_told_to_switch_it_on() {
    let verdict = judged(4, "ucx", |facts| facts.engine = Engine::default());
    assert_eq!(&verdict.letters()[..4], "ynnn");
    assert!(verdict.problems().all(|finding| finding.fix.env.is_empty()));
}

#[test]
fn the_override_file_is_not_fought_with_the_environment() {
    let verdict = judged(5, "ob1", |facts| {
        facts.switch_off();
        let setting = Setting::new(
            "opal_cuda_support",
            "false",
            Source::Override("/etc/override.conf:3".into()),
        );
        facts.settings.insert(setting.name.clone(), setting);
    });
    let finding = verdict.finding(Code::OmpiCudaDisabled);
    assert!(
        finding.fix.env.is_empty() && finding.fix.text.contains("/etc/override.conf:3"),
        "{finding:?}"
    );
}

#[test]
fn a_cause_behind_another_is_reported_too() {
    let verdict = judged(4, "ob1", |facts| {
        facts.switch_off();
        facts.only_btls("self,vader");
        facts.ucx = None;
        facts.set("coll", "^han,cuda");
        facts.coll.pop();
    });
    assert_eq!(verdict.fix(Code::OmpiCudaDisabled), "opal_cuda_support=1");
    assert_eq!(verdict.fix(Code::NoCudaBtl), "btl=self,vader,smcuda");
    assert_eq!(verdict.fix(Code::CollCudaExcluded), "coll=^han");
}

#[test]
fn a_tcp_without_interfaces_may_still_have_started_the_engine() {
    let verdict = judged(4, "ob1", |facts| {
        facts.only_btls("self,vader,tcp");
        facts.btls.pop();
        facts.ucx = None;
    });
    assert_eq!(&verdict.letters()[..4], "????");
    verdict.finding(Code::CudaBtlClosed);
}

#[test]
fn btl_uct_breaks_sends_and_is_replaced_by_tcp() {
    let verdict = judged(5, "ob1", |facts| facts.only_btls("self,uct,tcp"));
    assert_eq!(&verdict.letters()[..4], "nnny");
    assert_eq!(verdict.fix(Code::BtlIgnoresDeviceMemory), "btl=self,tcp");
}

#[test]
fn efa_is_unsupported_in_4_and_direct_or_staged_in_5() {
    let on_efa = |major, direct| {
        judged(major, "cm", |facts| {
            facts.mtl = Some(Mtl {
                name: "ofi".into(),
                efa: true,
                direct,
                unclassified: false,
            })
        })
    };
    assert_eq!(&on_efa(4, false).letters()[..4], "nnny");
    assert_eq!(on_efa(4, false).fix(Code::OfiNoDeviceSupport), "pml=ob1");
    assert_eq!(
        (
            on_efa(5, true).support(),
            on_efa(5, true).problems().count()
        ),
        (Answer::Yes, 0)
    );
    assert_eq!(on_efa(5, false).support(), Answer::Yes);
    on_efa(5, false).finding(Code::StagedThroughHost);
}

#[test]
fn a_network_library_that_may_cope_is_unknown() {
    assert_eq!(&judged(4, "cm", |_| {}).letters()[..4], "???y");
    for (switch, letters) in [("1", "???y"), ("0", "nnny")] {
        let verdict = judged(5, "cm", |facts| {
            facts.mtl = Some(Mtl {
                name: "psm2".into(),
                unclassified: true,
                ..Mtl::default()
            });
            facts.set("PSM2_CUDA", switch);
        });
        assert_eq!(&verdict.letters()[..4], letters);
    }
}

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
            facts.engine.built = built;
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

#[test]
fn a_btl_that_only_puts_and_gets_carries_no_messages() {
    let verdict = judged(5, "ob1", |facts| {
        facts.job.size = 8;
        facts.btls.push(Btl {
            sends: false,
            device_rdma: true,
            ..btl("ofi")
        });
    });
    assert_eq!(verdict.path, "ob1/smcuda,tcp");
    verdict.finding(Code::StagedThroughHost);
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
fn the_path_names_the_carriers_within_and_between_hosts() {
    let verdict = judged(5, "ob1", |facts| facts.job.size = 8);
    assert_eq!(
        (verdict.support(), &*verdict.path),
        (Answer::Yes, "ob1/smcuda,tcp")
    );
    verdict.finding(Code::StagedThroughHost);
    assert_eq!(
        judged(5, "ob1", |facts| (facts.job.size, facts.job.local_size) =
            (1, 1))
        .path,
        "ob1/self"
    );
}

#[test]
fn each_way_for_ucx_to_lose_has_its_code() {
    let lost = |outcome, change: fn(&mut Facts)| {
        judged(5, "ob1", |facts| {
            facts.ucx_outcome(outcome);
            change(facts);
        })
    };
    lost(Outcome::Excluded, |_| {}).finding(Code::UcxExcluded);
    lost(Outcome::NotBuilt, |_| {}).finding(Code::UcxNotBuilt);
    lost(Outcome::LoadFailed("/mca_pml_ucx.so".into()), |_| {}).finding(Code::UcxLoadFailed);
    lost(Outcome::OpenFailed, |_| {}).finding(Code::UcxInitFailed);
    lost(Outcome::OpenFailed, |facts| {
        facts.ucx.as_mut().unwrap().version = Version(1, 8, 1)
    })
    .finding(Code::UcxVersionRefused);
    lost(Outcome::Declined, |facts| {
        facts.context().matched = UcxMatch::Nothing
    })
    .finding(Code::UcxNoListedTransport);
    lost(Outcome::Declined, |_| {}).finding(Code::UcxWorkerFailed);
    assert_eq!(
        lost(Outcome::Offered(19), |_| {}).fix(Code::UcxNoListedDevice),
        "pml_ucx_devices=any pml_ucx_tls=any"
    );
    assert_eq!(
        lost(Outcome::Offered(5), |facts| facts.context().matched =
            UcxMatch::Device)
        .fix(Code::UcxOutbid),
        "pml_ucx_priority=21"
    );
}

#[test]
fn a_blind_ucx_is_not_helped_to_win() {
    assert_eq!(
        judged(5, "ob1", Facts::blind_ucx).fix(Code::UcxNoListedDevice),
        ""
    );
}

#[test]
fn a_single_threaded_ucx_is_recorded_without_a_gpu_and_leads_an_abort() {
    for (winner, severity) in [
        (Some("ob1".to_owned()), Severity::Warning),
        (None, Severity::Error),
    ] {
        let verdict = judged(4, "ob1", |facts| {
            (facts.gpu, facts.winner, facts.job.thread_multiple) = (Gpu::default(), winner, true);
            facts.ucx_outcome(Outcome::Declined);
            facts.ucx.as_mut().unwrap().multi_threaded = Some(false);
        });
        assert_eq!(
            verdict.finding(Code::UcxNoThreadMultiple).severity,
            severity
        );
        assert_eq!(
            verdict.findings[0].code == Code::UcxNoThreadMultiple,
            severity == Severity::Error
        );
    }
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
fn a_code_is_spelt_the_same_in_json_and_in_text() {
    for code in Code::iter() {
        assert_eq!(serde_json::to_value(code).unwrap(), code.to_string());
    }
}
