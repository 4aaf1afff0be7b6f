//! Starts a job of our own ranks on this host, listens to them, and leaves nothing behind.
//!
//! Ranks report over a socket rather than through MPI or `mpirun`, which are what may break.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, PipeReader, Read, Write};
use std::ops::ControlFlow::{Break, Continue};
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::process::Child;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::net::sockopt::socket_peercred;
use rustix::process::{Pid, Signal, geteuid, kill_process, kill_process_group};
use verdict::Finding;

use super::mpirun::{self, Launch};
use crate::open_mpi::Output;
use crate::process::{hang_timer, interrupt};
use crate::protocol::{Event, Order, Task};
use crate::survey::Unfinished;

const TICK: Duration = Duration::from_millis(50);

/// How long `mpirun` gets to tidy up by itself, and again after it is asked to stop.
const GRACE: Duration = Duration::from_secs(3);

pub enum News {
    /// From the rank that was this many-th to connect.
    Event(usize, Event),
    /// A rank or `mpirun` has gone before its task was done.
    Died,
    /// No rank has sent anything within the limit.
    Hung,
    /// Every rank has done its task.
    Finished,
}

struct Rank {
    pid: Pid,
    /// `None` once the rank has hung up.
    stream: Option<UnixStream>,
    unread: Vec<u8>,
    done: bool,
}

pub struct Job {
    mpirun: Child,
    listener: Option<UnixListener>,
    pipe: Option<PipeReader>,
    order: Vec<u8>,
    size: usize,
    ranks: Vec<Rank>,
    /// Whether some rank has come to the end of `MPI_Init`.
    past_init: bool,
    /// What the ranks had seen on their way there.
    problems: Vec<Finding>,
    news: VecDeque<News>,
    output: Output,
}

impl Job {
    pub fn start(launch: &Launch, task: Task) -> Result<Self> {
        interrupt::defer()?;
        let socket = format!("ompi-cuda-info-{:016x}", RandomState::new().hash_one(()));
        let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&socket)?)?;
        let mut order = serde_json::to_vec(&Order {
            library: launch.open_mpi.library.clone().into(),
            application: launch.application.clone(),
            task,
        })?;
        order.push(b'\n');
        let (pipe, writer) = io::pipe()?;
        let mpirun = mpirun::command(launch, &socket)?
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .with_context(|| format!("cannot run {}", launch.open_mpi.mpirun.display()))?;
        Ok(Self {
            mpirun,
            listener: Some(listener),
            pipe: Some(pipe),
            order,
            size: launch.ranks.into(),
            ranks: Vec::new(),
            past_init: false,
            problems: Vec::new(),
            news: VecDeque::new(),
            output: Output::default(),
        })
    }

    /// Waits for the next thing to happen, for at most `limit` of the ranks' own time.
    pub fn next(&mut self, limit: Duration) -> Result<News> {
        self.output.note_progress();
        let news = hang_timer::wait(limit, || match self.poll_news().transpose() {
            Some(news) => Break(news),
            None => Continue(self.processes(!self.past_init)),
        });
        news.unwrap_or(Ok(News::Hung))
    }

    /// Waits for at most one tick.
    fn poll_news(&mut self) -> Result<Option<News>> {
        interrupt::check()?;
        if self.news.is_empty()
            && !self.finished()
            && !self.listen(TICK)?
            && self.mpirun.try_wait()?.is_some()
        {
            return Ok(Some(News::Died));
        }
        Ok(self
            .news
            .pop_front()
            .or_else(|| self.finished().then_some(News::Finished))
            .or_else(|| self.output.is_looping().then_some(News::Hung)))
    }

    fn processes(&self, with_mpirun: bool) -> Vec<Pid> {
        let mpirun = with_mpirun.then(|| Pid::from_child(&self.mpirun));
        self.ranks
            .iter()
            .map(|rank| rank.pid)
            .chain(mpirun)
            .collect()
    }

    /// Ends the job and gives what it printed.
    pub fn stop(mut self) -> Output {
        self.shut_down();
        std::mem::take(&mut self.output)
    }

    /// Ends a job that has not come as far as its task, and says why.
    pub fn failure(mut self, news: News, limit: Duration) -> anyhow::Error {
        let stage = match (self.ranks.is_empty(), self.past_init) {
            (true, _) => "mpirun",
            (false, false) => "MPI_Init",
            (false, true) => "the job",
        };
        let so_far = self.output.quotation();
        self.shut_down();
        let message = match news {
            News::Event(_, Event::Refused(why)) => why,
            News::Hung => {
                format!("{stage} hung: nothing happened for {limit:?} (see --timeout){so_far}")
            }
            _ => format!("{stage} failed{}", self.output.quotation()),
        };
        Unfinished::new(message, std::mem::take(&mut self.problems)).into()
    }

    fn finished(&self) -> bool {
        self.ranks.len() == self.size && self.ranks.iter().all(|rank| rank.done)
    }

    /// Takes in whatever arrives within `timeout`, and tells whether anything did.
    fn listen(&mut self, timeout: Duration) -> Result<bool> {
        let sources: Vec<_> = [
            self.listener.as_ref().map(AsFd::as_fd),
            self.pipe.as_ref().map(AsFd::as_fd),
        ]
        .into_iter()
        .chain(
            self.ranks
                .iter()
                .map(|rank| rank.stream.as_ref().map(AsFd::as_fd)),
        )
        .collect();
        let (places, mut polled): (Vec<_>, Vec<_>) = sources
            .iter()
            .enumerate()
            .filter_map(|(place, source)| {
                Some((place, PollFd::new(source.as_ref()?, PollFlags::IN)))
            })
            .unzip();
        match poll(&mut polled, Some(&Timespec::try_from(timeout)?)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let ready: Vec<_> = places
            .into_iter()
            .zip(&polled)
            .filter_map(|(place, polled)| (!polled.revents().is_empty()).then_some(place))
            .collect();
        for &place in &ready {
            match place {
                0 => self.accept()?,
                1 => self.output.push(&read_some(&mut self.pipe)),
                _ => self.receive(place - 2)?,
            }
        }
        Ok(!ready.is_empty())
    }

    fn accept(&mut self) -> Result<()> {
        let Some(listener) = &self.listener else {
            return Ok(());
        };
        let (mut stream, _) = listener.accept()?;
        let peer = socket_peercred(&stream)?;
        // An abstract socket has no permissions, so any user can connect.
        if peer.uid == geteuid() && stream.write_all(&self.order).is_ok() {
            self.ranks.push(Rank {
                pid: peer.pid,
                stream: Some(stream),
                unread: Vec::new(),
                done: false,
            });
        }
        Ok(())
    }

    fn receive(&mut self, index: usize) -> Result<()> {
        let rank = &mut self.ranks[index];
        rank.unread.extend(read_some(&mut rank.stream));
        while let Some(end) = rank.unread.iter().position(|&byte| byte == b'\n') {
            let line: Vec<_> = rank.unread.drain(..=end).collect();
            let event = serde_json::from_slice(&line).context("a rank sent a garbled report")?;
            self.past_init |= !matches!(event, Event::Selected(_));
            match event {
                Event::Selected(problems) => self.problems.extend(problems),
                Event::Done => rank.done = true,
                event => self.news.push_back(News::Event(index, event)),
            }
        }
        if rank.stream.is_none() && !rank.done {
            self.news.push_back(News::Died);
        }
        Ok(())
    }

    /// Lets `mpirun` end by itself if it will, since only it removes the job's shared-memory files.
    fn shut_down(&mut self) {
        let all_started = self.ranks.len() == self.size;
        if !(self.finished() && self.ends_within(GRACE)) {
            // A rank exits as soon as we hang up.
            self.listener = None;
            self.ranks.iter_mut().for_each(|rank| rank.stream = None);
            let mpirun = Pid::from_child(&self.mpirun);
            if !self.ends_within(if all_started { GRACE } else { TICK }) {
                let _ = kill_process_group(mpirun, Signal::TERM);
                if !self.ends_within(GRACE) {
                    for rank in &self.ranks {
                        let _ = kill_process(rank.pid, Signal::KILL);
                    }
                    let _ = kill_process_group(mpirun, Signal::KILL);
                    let _ = self.mpirun.wait();
                }
            }
        }
    }

    fn ends_within(&mut self, limit: Duration) -> bool {
        let mut ended = false;
        hang_timer::wait(limit, || {
            ended = !matches!(self.mpirun.try_wait(), Ok(None));
            // With the pipe closed there is nothing to wake us when mpirun exits.
            let timeout = match (ended, &self.pipe) {
                (true, _) => Duration::ZERO,
                (false, Some(_)) => TICK,
                (false, None) => Duration::from_micros(500),
            };
            let had_input = self.listen(timeout).unwrap_or(false);
            match ended && !had_input {
                true => Break(()),
                false => Continue(self.processes(true)),
            }
        });
        ended
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.shut_down();
    }
}

/// Reads once from a source that is ready, and closes it at its end.
fn read_some(source: &mut Option<impl Read>) -> Vec<u8> {
    let mut bytes = vec![0; 64 * 1024];
    let length = source
        .as_mut()
        .and_then(|open| open.read(&mut bytes).ok())
        .unwrap_or(0);
    if length == 0 {
        *source = None;
    }
    bytes.truncate(length);
    bytes
}
