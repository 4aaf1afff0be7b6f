//! Runs checks on every rank: at each size first on host memory, as a control, then on the device.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use verdict::calls::Operation;
use verdict::{Class, MemoryKind};

use super::group::Groups;
use super::operand::Elements;
use super::trial::{Regions, Trial};
use super::{coll, io, p2p, reduce, rma};
use crate::protocol::checks::{CHECKS, Check, LARGE, Side};
use crate::protocol::{Event, Step};
use crate::rank::gpu::Gpu;
use crate::rank::memory::Region;
use crate::rank::mpi::{Function, Mpi};
use crate::rank::start::Gpus;
use crate::rank::{faults, link};

/// With many ranks the large block shrinks, so that one for each rank fits in this many bytes.
const MOST_BYTES: usize = 16 << 20;

/// Integers beyond the blocks of a region: for guards, and for what a buffered send adds.
const SLACK: usize = 16 << 10;

pub struct Runner<'a> {
    mpi: &'a Mpi,
    scratch: &'a Path,
    host: Region<'a>,
    gpu: Option<&'a Gpu>,
    plain: Region<'a>,
    /// The memory of each kind, from its first use on. `None` if some rank could not get any.
    device: HashMap<MemoryKind, Option<Region<'a>>>,
    largest_block: usize,
    has_device_windows: bool,
    groups: Groups,
    /// The checks that have failed, and whether on host memory.
    failures: Vec<(&'static Check, bool)>,
    trials: usize,
}

impl<'a> Runner<'a> {
    /// A rank without a GPU uses host memory throughout. MPI-IO makes its file in `scratch`.
    pub fn new(mpi: &'a Mpi, gpus: Gpus<'a>, scratch: &'a Path) -> Result<Self> {
        let (gpu, has_device_windows) = match gpus {
            Gpus::All(gpu) => (Some(gpu), true),
            Gpus::Few(gpu) => (gpu, false),
        };
        let largest_block = LARGE.min(MOST_BYTES / mpi.size as usize / 1024 * 1024);
        let room = largest_block / size_of::<i32>() * mpi.size as usize + SLACK;
        let plain = Region::allocate(gpu, 3 * room)?;
        Ok(Self {
            mpi,
            scratch,
            host: Region::allocate(None, 3 * room)?,
            gpu,
            plain,
            device: [(MemoryKind::Plain, Some(plain))].into(),
            largest_block,
            has_device_windows,
            groups: Groups::default(),
            failures: Vec::new(),
            trials: 0,
        })
    }

    pub fn has_failed(&self, class: Class) -> bool {
        self.failures
            .iter()
            .any(|(check, on_host)| check.class == Some(class) && (check.leads || !on_host))
    }

    /// Runs these entries of [`CHECKS`], but for those that an earlier failure rules out.
    pub fn run(&mut self, checks: &[usize], failing_on_host: &[usize]) -> Result<()> {
        for &index in checks {
            let rules_out =
                |(failed, on_host): &(&Check, bool)| failed.rules_out(&CHECKS[index], *on_host);
            let is_possible = self.has_device_windows || !CHECKS[index].uses_window();
            if is_possible && !self.failures.iter().any(rules_out) {
                self.check(index, failing_on_host.contains(&index))?;
            }
        }
        Ok(())
    }

    /// The device is tried even if the control has failed, since it may take another path.
    fn check(&mut self, index: usize, mut fails_on_host: bool) -> Result<()> {
        let check = &CHECKS[index];
        let Ok(function) = Function::find(self.mpi, check.call) else {
            link::send(&Event::Absent(index));
            return Ok(());
        };
        let Some(memory) = self.device_memory(check.memory)? else {
            return Ok(());
        };
        faults::catch(memory.addresses());
        for size in check.sizes {
            for on_device in [false, true] {
                if fails_on_host && !on_device {
                    continue;
                }
                let step = Step {
                    check: index,
                    bytes: self.largest_block.min(*size),
                    on_device,
                    fails_on_host,
                };
                link::send(&Event::Trying(step));
                self.trials += 1;
                let failure = self
                    .try_step(function, step, memory)
                    .unwrap_or_else(|error| {
                        // After an error other ranks may wait for ever, and requests may be left open.
                        link::send(&Event::Errored(format!("{error:#}")));
                        link::give_up()
                    });
                let failed = faults::take_touched() || failure.is_some();
                if let Some(why) = failure {
                    link::send(&Event::Failed(why));
                }
                if self.mpi.count(failed)? == 0 {
                    continue;
                }
                if on_device {
                    self.failures.push((check, fails_on_host));
                    return Ok(());
                }
                fails_on_host = true;
            }
        }
        link::send(&Event::Passed(index));
        Ok(())
    }

    /// Every rank must ask at the same time.
    fn device_memory(&mut self, kind: MemoryKind) -> Result<Option<Region<'a>>> {
        if let Some(known) = self.device.get(&kind) {
            return Ok(*known);
        }
        let memory = Region::allocate_as(kind, self.gpu, self.host.length());
        let is_everywhere = self.mpi.count(memory.is_err())? == 0;
        if !is_everywhere {
            let why = match &memory {
                Ok(_) => "another rank cannot allocate it".into(),
                Err(error) => format!("{error:#}"),
            };
            link::send(&Event::NoMemory(kind, why));
        }
        Ok(*self
            .device
            .entry(kind)
            .or_insert(memory.ok().filter(|_| is_everywhere)))
    }

    /// Gives a failure after which the job can go on.
    fn try_step(
        &self,
        function: Function,
        step: Step,
        device: Region<'a>,
    ) -> Result<Option<String>> {
        let check = &CHECKS[step.check];
        let Some(group) = self.groups.get(self.mpi, check)? else {
            return Ok(None);
        };
        let length = match check.call.operation {
            Operation::FetchAndOp | Operation::CompareAndSwap => 1,
            _ => Elements::new(check.shape, step.bytes / size_of::<i32>()).length(),
        };
        let mut device = thirds(if step.on_device { device } else { self.host });
        if step.on_device && check.from_plain {
            device[Side::Source as usize] = thirds(self.plain)[Side::Source as usize];
        }
        let trial = Trial {
            mpi: self.mpi,
            check,
            function,
            group,
            host: thirds(self.host),
            device,
            length,
            serial: self.trials,
            scratch: self.scratch,
            failure: OnceCell::new(),
        };
        match check.call.class() {
            Class::P2p => p2p::exchange(&trial),
            Class::Datatype => p2p::pack(&trial),
            Class::Coll if check.call.operation == Operation::Bcast => coll::bcast(&trial),
            Class::Coll => coll::exchange(&trial),
            Class::Reduce | Class::Ireduce => reduce::reduce(&trial),
            Class::Rma | Class::Accumulate => rma::access(&trial),
            Class::Io => io::access(&trial),
        }?;
        Ok(trial.failure.into_inner())
    }
}

fn thirds(memory: Region) -> Regions {
    let room = memory.length() / 3;
    [0, 1, 2].map(|index| memory.part(index * room, room))
}
