//! Reads what the ranks have written. A record that a kill or a full disk has cut short is left out.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use records::{DeviceCall, Event, Progress, Record, Sample};

#[derive(Default)]
pub struct RecordedJob {
    /// The last word of each rank.
    pub ranks: BTreeMap<u32, Progress>,
    /// The ranks that made each call.
    pub calls: BTreeMap<DeviceCall, BTreeSet<u32>>,
    /// One for each of `ranks`.
    pub samples: BTreeMap<u64, Sample>,
}

pub fn read(folder: &Path) -> Vec<RecordedJob> {
    let mut jobs = HashMap::<String, RecordedJob>::new();
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let of_hosts = files.filter(|file| {
        let name = file.file_name();
        name.to_string_lossy().starts_with(records::HOST_PREFIX)
    });
    for file in of_hosts {
        let contents = fs::read(file.path()).unwrap_or_default();
        let lines = contents.split(|byte| *byte == b'\n');
        for record in lines.filter_map(|line| serde_json::from_slice::<Record>(line).ok()) {
            let job = jobs.entry(record.job).or_default();
            job.add(folder, record.rank, record.event);
        }
    }
    let mut jobs: Vec<_> = jobs.into_values().collect();
    jobs.retain(|job| !job.ranks.is_empty());
    for job in &mut jobs {
        let last: BTreeSet<_> = job.ranks.values().map(|rank| rank.sample).collect();
        job.samples.retain(|sample, _| last.contains(sample));
    }
    jobs
}

impl RecordedJob {
    fn add(&mut self, folder: &Path, rank: u32, event: Event) -> Option<()> {
        match event {
            Event::DeviceCall(call) => _ = self.calls.entry(call).or_default().insert(rank),
            Event::Verdict(progress) => {
                if let Entry::Vacant(entry) = self.samples.entry(progress.sample) {
                    let file = fs::read(folder.join(records::sample_name(progress.sample))).ok()?;
                    let sample = serde_json::from_slice(&file).ok()?;
                    entry.insert(sample);
                }
                self.ranks.insert(rank, progress);
            }
        }
        Some(())
    }

    pub fn size(&self) -> u32 {
        let sizes = (self.ranks.iter()).map(|(rank, progress)| progress.job_size.max(rank + 1));
        sizes.max().unwrap_or(0)
    }
}
