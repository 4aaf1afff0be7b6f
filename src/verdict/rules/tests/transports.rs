//! PML selection, and what lies under each PML.

use super::fixtures::*;

#[test]
fn a_ucx_without_cuda_breaks_sends_but_not_reductions() {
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
fn btl_uct_breaks_sends_and_is_replaced_by_tcp() {
    let verdict = judged(5, "ob1", |facts| facts.only_btls("self,uct,tcp"));
    assert_eq!(&verdict.letters()[..4], "nnny");
    assert_eq!(verdict.fix(Code::BtlIgnoresDeviceMemory), "btl=self,tcp");
}

#[test]
fn efa_is_unsupported_in_4_and_direct_or_staged_in_5() {
    let on_efa = |major, direct| {
        judged(major, "cm", |facts| {
            facts.libfabric = libfabric(LibfabricCuda::Started);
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
        "pml_ucx_tls=any pml_ucx_devices=any"
    );
    assert_eq!(
        lost(Outcome::Offered(5), |facts| facts.context().matched =
            UcxMatch::Device)
        .fix(Code::UcxOutbid),
        "pml_ucx_priority=21"
    );
}

#[test]
fn a_ucx_without_cuda_is_not_helped_to_win() {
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

fn libfabric(cuda: LibfabricCuda) -> Option<Libfabric> {
    let library = "/lib/libfabric.so.1".into();
    Some(Libfabric { library, cuda })
}

#[test]
fn an_offer_of_fi_hmem_counts_only_with_cuda_running_in_libfabric() {
    for (cuda, filter, letters, cause) in [
        (LibfabricCuda::Absent, "", "nnny", "built without CUDA"),
        (
            LibfabricCuda::Absent,
            "system;ze",
            "nnny",
            "FI_HMEM=system;ze",
        ),
        (
            LibfabricCuda::Absent,
            "ze;CUDA",
            "nnny",
            "built without CUDA",
        ),
        (LibfabricCuda::DidNotStart, "", "nnny", "libcudart"),
        (LibfabricCuda::Unknown, "", "???y", "may lack"),
    ] {
        let verdict = judged(5, "cm", |facts| {
            facts.mtl.as_mut().unwrap().direct = true;
            facts.libfabric = libfabric(cuda);
            facts.set("FI_HMEM", filter);
        });
        let code = Code::OfiBuiltWithoutCuda;
        assert_eq!(&verdict.letters()[..4], letters);
        assert!(verdict.finding(code).message.contains(cause), "{cause}");
        assert_eq!(verdict.fix(code), "mtl_ofi_disable_hmem=1");
    }
}

#[test]
fn the_cure_for_a_libfabric_without_cuda_is_not_advised_away() {
    let verdict = judged(5, "cm", |facts| facts.set("mtl_ofi_disable_hmem", "true"));
    assert_eq!(verdict.support(), Answer::Yes);
    assert_eq!(verdict.fix(Code::StagedThroughHost), "");
}

#[test]
fn btl_ofi_without_cuda_works_through_the_host() {
    for (cuda, warnings) in [(LibfabricCuda::Absent, 1), (LibfabricCuda::Started, 0)] {
        let verdict = judged(5, "ob1", |facts| {
            (facts.job.size, facts.libfabric) = (8, libfabric(cuda));
            facts.btls.push(Btl {
                device_rdma: true,
                ..btl("ofi")
            });
        });
        assert_eq!(verdict.support(), Answer::Yes);
        assert_eq!(verdict.problems().count(), warnings);
    }
}

#[test]
fn a_list_of_ucx_devices_can_leave_out_the_gpu() {
    let verdict = judged(5, "ucx", |facts| {
        facts.blind_ucx();
        facts.set("UCX_ACC_DEVICES", "rocm_cpy");
    });
    assert_eq!(
        verdict.fix(Code::UcxTlsExcludesCuda),
        "UCX_ACC_DEVICES=rocm_cpy,cuda"
    );
    assert_eq!(verdict.problems().count(), 1);
}

#[test]
fn a_comment_after_a_list_stays_out_of_the_fix() {
    let verdict = judged(5, "ucx", |facts| {
        facts.blind_ucx();
        facts.set("UCX_TLS", "sm,self # CPU jobs");
    });
    assert_eq!(
        verdict.fix(Code::UcxTlsExcludesCuda),
        "UCX_TLS=sm,self,cuda_copy,cuda_ipc"
    );
}

#[test]
fn a_short_list_of_ucx_protocols_is_no_yes() {
    for (protocols, p2p) in [("^*bcopy*,*rndv*", Answer::Unknown), ("all", Answer::Yes)] {
        let verdict = judged(5, "ucx", |facts| facts.set("UCX_PROTOS", protocols));
        assert_eq!(verdict.answer(Class::P2p), p2p);
    }
}
