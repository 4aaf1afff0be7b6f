//! Made-up facts, and short ways to change them and to read a verdict.

pub use crate::{Answer, Class, Code, Finding, Severity, Verdict, decide};
pub use facts::*;
pub use strum::IntoEnumIterator;

pub fn component(name: &str, priority: i32) -> Component {
    Component {
        name: name.into(),
        priority: Some(priority),
        enabled: true,
    }
}

pub fn btl(name: &str) -> Btl {
    let exclusivity = match name {
        "smcuda" => 65537,
        "tcp" => 100,
        "uct" | "ofi" | "openib" => 1024,
        _ => 65536,
    };
    Btl {
        name: name.into(),
        exclusivity,
        sends: true,
        device_rdma: false,
    }
}

pub fn driver(state: DriverState) -> Driver {
    Driver::Loaded {
        path: "/lib/libcuda.so.1".into(),
        state,
        version: Some(12090),
    }
}

/// Two ranks on one GPU node, where everything is in order and `winner` has won.
pub fn healthy(major: u32, winner: &str) -> Facts {
    let version = if major == 4 {
        Version(4, 1, 6)
    } else {
        Version(major, 0, 10)
    };
    let btls = [
        "self",
        "smcuda",
        if major == 4 { "vader" } else { "sm" },
        "tcp",
    ];
    let context = UcxContext {
        cuda_memory: Some(true),
        transports: ["cuda_copy", "cuda_ipc", "self"].map(String::from).into(),
        matched: if winner == "ucx" {
            UcxMatch::Device
        } else {
            UcxMatch::TransportOnly
        },
        cuda_module_loaded: true,
        uses_cache: true,
        cache_hooks_loaded: Some(true),
        ..UcxContext::default()
    };
    let bids = [
        ("ob1", 20),
        ("ucx", if winner == "ucx" { 51 } else { 19 }),
        ("cm", if winner == "cm" { 25 } else { 0 }),
    ];
    let coll = [
        ("basic", 10),
        ("libnbc", 10),
        ("tuned", 30),
        ("self", 75),
        ("cuda", 78),
    ];
    let osc = match major {
        4 => vec![component("rdma", 101), component("pt2pt", 10)],
        _ => vec![component("rdma", 20), component("ucx", 60)],
    };
    Facts {
        library: format!("Open MPI v{version}"),
        version: Some(version),
        job: Job {
            size: 2,
            local_size: 2,
            ..Job::default()
        },
        gpu: Gpu {
            driver: driver(DriverState::Uninitialised),
            nodes: Nodes::Usable(2),
            context_at_init: true,
            ..Gpu::default()
        },
        cuda_support: CudaSupport {
            built: true,
            requested: true,
            enabled: true,
            knows_pools: major > 4,
            accelerator: (major > 4).then(|| "cuda".into()),
            accelerator_file: Some("/mca_accelerator_cuda.so".into()),
            ..CudaSupport::default()
        },
        candidates: bids
            .map(|(name, bid)| Candidate {
                name: name.into(),
                outcome: Outcome::Offered(bid),
            })
            .into(),
        winner: Some(winner.into()),
        ucx: Some(Ucx {
            library: "/lib/libucp.so.0".into(),
            version: Version(1, 19, 0),
            multi_threaded: Some(true),
            context: Some(context),
        }),
        opened_btls: btls.map(String::from).into(),
        btls: btls.map(btl).into(),
        mtl: (winner == "cm").then(|| Mtl {
            name: "ofi".into(),
            ..Mtl::default()
        }),
        coll: coll
            .map(|(name, priority)| component(name, priority))
            .into(),
        osc,
        ..Facts::default()
    }
}

pub trait ChangeFacts {
    fn set(&mut self, name: &str, value: &str);
    fn context(&mut self) -> &mut UcxContext;
    fn blind_ucx(&mut self);
    fn switch_off(&mut self);
    fn only_btls(&mut self, names: &str);
    fn ucx_outcome(&mut self, outcome: Outcome);
}

impl ChangeFacts for Facts {
    fn set(&mut self, name: &str, value: &str) {
        self.settings
            .insert(name.into(), Setting::new(name, value, Source::Environment));
    }

    fn context(&mut self) -> &mut UcxContext {
        self.ucx.as_mut().unwrap().context.get_or_insert_default()
    }

    fn blind_ucx(&mut self) {
        self.context().cuda_memory = Some(false);
        self.context().transports = vec!["self".into()];
    }

    fn switch_off(&mut self) {
        (self.cuda_support.requested, self.cuda_support.enabled) = (false, false);
        self.cuda_support.accelerator = self
            .cuda_support
            .accelerator
            .as_ref()
            .map(|_| "null".into());
    }

    fn only_btls(&mut self, names: &str) {
        self.set("btl", names);
        self.opened_btls = names.split(',').map(String::from).collect();
        self.btls = names.split(',').map(btl).collect();
    }

    fn ucx_outcome(&mut self, outcome: Outcome) {
        self.candidates[1].outcome = outcome;
    }
}

impl Verdict {
    /// One letter for each class, in their order: `yyyynyn?`.
    pub fn letters(&self) -> String {
        Class::iter()
            .map(|class| ['n', '?', 'y'][self.answer(class) as usize])
            .collect()
    }

    pub fn finding(&self, code: Code) -> &Finding {
        let found = self.findings.iter().find(|finding| finding.code == code);
        found.unwrap_or_else(|| panic!("no {code} in {self:#?}"))
    }

    /// The fix of a finding, as `NAME=VALUE` or `-NAME`.
    pub fn fix(&self, code: Code) -> String {
        let changes = self
            .finding(code)
            .fix
            .env
            .iter()
            .map(|(name, value)| match value {
                Some(value) => format!("{}={value}", name.trim_start_matches("OMPI_MCA_")),
                None => format!("-{name}"),
            });
        changes.collect::<Vec<_>>().join(" ")
    }
}

pub fn judged(major: u32, winner: &str, change: impl FnOnce(&mut Facts)) -> Verdict {
    let mut facts = healthy(major, winner);
    change(&mut facts);
    decide(&facts)
}
