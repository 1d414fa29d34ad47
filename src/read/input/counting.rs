//! Counts the bytes that are taken from a stream, before any decompression, and tells whether the next read may block.
//!
//! The thread that reads a stream is also the one that reports errors and delivers batches. So before it waits for a
//! slow writer, it must finish the chunks that it has already read.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::rc::Rc;

/// How to tell whether reading a stream may block.
pub(super) enum StreamKind {
    /// A regular file, or memory.
    NeverBlocks,
    /// A pipe, which the system can be asked about.
    Pipe(File),
    /// Any other reader. The only sign is that its last read returned less than was asked for.
    Unknown,
}

/// What a [`CountingReader`] has seen. It is shared, because the reader itself is hidden inside any decompressors.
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

/// Whether the pipe has data, or gets some within 5 ms. `None` if that cannot be found out.
///
/// A pipe holds less than a chunk, so even one with a fast writer is often empty for a moment. Without the short wait,
/// each such moment would end a chunk early and let the workers run idle.
#[cfg(unix)]
fn fills_soon(pipe: &File) -> Option<bool> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let timeout = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
    poll(&mut [PollFd::new(pipe, PollFlags::IN)], Some(&timeout)).ok().map(|ready| ready > 0)
}

#[cfg(not(unix))]
fn fills_soon(_: &File) -> Option<bool> {
    None
}

/// The kind of standard input: on Unix, a duplicate of its handle that can be polled.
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

/// Reads once, and tries again if a signal interrupted the read.
pub(super) fn read_some(reader: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    loop {
        match reader.read(buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
