//! Writes each record at once, so that it outlasts a crash or a kill. A rank that cannot write goes on.

use facts::Facts;
use ompi::guard::guarded;
use records::{DeviceCall, Event, Libraries, Progress, Record, Sample, Stage};
use std::ffi::CString;
use std::fs::{self, File, OpenOptions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;
use std::{env, process};
use verdict::Verdict;
use verdict::render::RankVerdict;

struct Journal {
    folder: PathBuf,
    /// Appending is atomic among the processes of one host, on a network file system too.
    file_of_host: PathBuf,
    host: String,
    job: String,
    rank: u32,
}

static JOURNAL: OnceLock<Option<Journal>> = OnceLock::new();

pub fn verdict(stage: Stage, facts: &Facts, verdict: &Verdict) {
    guarded("recorder_verdict", || {
        let journal = JOURNAL.get_or_init(|| Journal::new(facts)).as_ref()?;
        let libraries = Libraries {
            mpi: loaded("libmpi.so"),
            ucp: (facts.ucx.as_ref().map(|ucx| ucx.library.clone()))
                .or_else(|| loaded("libucp.so")),
        };
        let codes: Vec<&str> = (verdict.findings.iter())
            .map(|finding| finding.code.into())
            .collect();
        let outcome = (RankVerdict::of(verdict), verdict.coverage, verdict.native);
        let fallback = (facts.fallback.mode as u8, facts.fallback.is_in_place());
        let sample = hash((&journal.job, outcome, codes, fallback, &libraries));
        journal.write_sample(sample, facts, libraries);
        journal.append(Event::Verdict(Progress {
            stage,
            host: journal.host.clone(),
            job_size: facts.job.size,
            visible_gpus: visible_gpus(),
            milliseconds: UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64,
            sample,
        }))
    });
}

/// A launcher binds GPUs to a rank with this variable, or with a cgroup that forbids the other devices.
fn visible_gpus() -> u64 {
    let may_use = |number: &u32| {
        CString::new(format!("/dev/nvidia{number}")).is_ok_and(|path| {
            // SAFETY: the path is terminated.
            unsafe { libc::access(path.as_ptr(), libc::R_OK | libc::W_OK) == 0 }
        })
    };
    let devices: Vec<_> = (0..32).filter(may_use).collect();
    hash((std::env::var_os("CUDA_VISIBLE_DEVICES"), devices))
}

pub fn device_call(call: DeviceCall) {
    guarded("recorder_device_call", || {
        let journal = JOURNAL.get()?.as_ref()?;
        journal.append(Event::DeviceCall(call))
    });
}

impl Journal {
    fn new(facts: &Facts) -> Option<Self> {
        let folder = PathBuf::from(env::var_os(records::FOLDER_VARIABLE)?);
        // The facts lack the name in an Open MPI that we do not know.
        let host =
            fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or(facts.job.host.clone());
        let singleton = |_| format!("{host}.{}", process::id());
        Some(Self {
            file_of_host: folder.join(format!("{}{:016x}", records::HOST_PREFIX, hash(&host))),
            folder,
            job: env::var("PMIX_NAMESPACE").unwrap_or_else(singleton),
            rank: facts.job.rank,
            host: host.trim().into(),
        })
    }

    /// Only the first rank with this outcome gets to create the file.
    fn write_sample(&self, sample: u64, facts: &Facts, libraries: Libraries) -> Option<()> {
        let facts = facts.clone();
        let contents = serde_json::to_vec(&Sample { facts, libraries }).ok()?;
        let mut file = File::create_new(self.folder.join(records::sample_name(sample))).ok()?;
        file.write_all(&contents).ok()
    }

    /// The file is closed each time, which sends it to the server and leaves the program's
    /// descriptors as they were.
    fn append(&self, event: Event) -> Option<()> {
        let record = Record {
            job: self.job.clone(),
            rank: self.rank,
            event,
        };
        let line = serde_json::to_string(&record).ok()? + "\n";
        let mut options = OpenOptions::new();
        let mut file = (options.append(true).create(true))
            .open(&self.file_of_host)
            .ok()?;
        file.write_all(line.as_bytes()).ok()
    }
}

fn loaded(name: &str) -> Option<String> {
    Some(loader::loaded_path(name)?.to_string_lossy().into())
}

/// The same in every process that runs this build.
fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
