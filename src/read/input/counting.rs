//! The outermost reader of a stream: counts its bytes, and knows whether asking for more may block.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::rc::Rc;

/// How to tell that a stream has run dry.
pub(super) enum StreamKind {
    /// It never does: a regular file, or memory.
    NeverBlocks,
    /// The system can be asked about this pipe.
    Pipe(File),
    /// A short read is the only sign.
    Unknown,
}

pub(super) struct ReadCounter {
    kind: StreamKind,
    consumed: Cell<u64>,
    was_short: Cell<bool>,
}

impl ReadCounter {
    pub fn new(kind: StreamKind) -> Rc<Self> {
        Rc::new(Self { kind, consumed: Cell::new(0), was_short: Cell::new(false) })
    }

    pub fn wrap<'a>(self: &Rc<Self>, reader: impl Read + 'a) -> Box<dyn Read + 'a> {
        Box::new(CountingReader { reader, counter: self.clone() })
    }

    pub fn add(&self, bytes: usize) {
        self.consumed.set(self.consumed() + bytes as u64);
    }

    pub fn consumed(&self) -> u64 {
        self.consumed.get()
    }

    pub fn may_block(&self) -> bool {
        match &self.kind {
            StreamKind::NeverBlocks => false,
            StreamKind::Pipe(pipe) => !fills_soon(pipe).unwrap_or(!self.was_short.get()),
            StreamKind::Unknown => self.was_short.get(),
        }
    }
}

/// A fast writer needs a moment to refill a pipe, which is no reason to stop the workers.
#[cfg(unix)]
fn fills_soon(pipe: &File) -> Option<bool> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let patience = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
    poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&patience)).ok().map(|ready| ready > 0)
}

#[cfg(not(unix))]
fn fills_soon(_: &File) -> Option<bool> {
    None
}

/// A handle by which to watch standard input.
pub(super) fn stdin_kind() -> StreamKind {
    #[cfg(unix)]
    if let Ok(handle) = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned() {
        return StreamKind::Pipe(handle.into());
    }
    StreamKind::Unknown
}

struct CountingReader<R> {
    reader: R,
    counter: Rc<ReadCounter>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = read_some(&mut self.reader, buffer)?;
        self.counter.add(count);
        self.counter.was_short.set(count < buffer.len());
        Ok(count)
    }
}

/// One read that is not interrupted.
pub(super) fn read_some(reader: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
