//! A rank's line to the command that started it.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use signal_hook::low_level::exit;

use crate::protocol::{Event, Order};

static LINK: OnceLock<UnixStream> = OnceLock::new();

/// How long a rank outlives its failure, so that the launcher does not end the job before it is reported.
static LINGER: OnceLock<Duration> = OnceLock::new();

/// Takes the order. From then on the rank ends when the command hangs up, even if stuck in MPI.
pub fn connect(socket: &str) -> Result<Order> {
    let stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(socket)?)?;
    let mut reader = BufReader::new(LINK.get_or_init(|| stream));
    let mut order = String::new();
    reader.read_line(&mut order)?;
    thread::spawn(move || {
        let _ = reader.read_to_end(&mut Vec::new());
        exit(1);
    });
    Ok(serde_json::from_str(&order)?)
}

/// For a rank of someone else's job, where only rank 0 has a listener: one of its own threads.
pub fn attach(stream: Option<UnixStream>, linger: Duration) {
    LINGER.get_or_init(|| linger);
    if let Some(stream) = stream {
        LINK.get_or_init(|| stream);
    }
}

/// Ends a rank that cannot go on. Safe in a signal handler.
pub fn give_up() -> ! {
    thread::sleep(LINGER.get().copied().unwrap_or_default());
    exit(1)
}

pub fn send(event: &Event) {
    if let Ok(mut line) = serde_json::to_vec(event) {
        line.push(b'\n');
        write(&line);
    }
}

/// Like [`send`] for a short event, without allocating.
pub fn send_from_signal_handler(event: &Event) {
    let mut line = [b' '; 32];
    if serde_json::to_writer(&mut line[..31], event).is_ok() {
        line[31] = b'\n';
        write(&line);
    }
}

fn write(line: &[u8]) {
    if let Some(mut stream) = LINK.get() {
        let _ = stream.write_all(line);
    }
}
