//! Decodes several gzip members or zstd frames at once, as `bgzip`, `pzstd` and joined files have them.
//!
//! No index says where members start, so each thread gets a share of the file that starts with a member's signature.
//! That can be a coincidence, so its result is used only if the share before it ends exactly there.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io::{self, Read};
use std::rc::Rc;

use memchr::memmem;

use super::{BoxedReader, Wrapping};
use crate::exec::Context;
use crate::read::input::body::RandomAccess;
use crate::read::input::counting::ReadCounter;

/// The compressed bytes that a thread takes at least, and at most.
pub(super) const LEAST_SHARE: usize = 256 << 10;
const MOST_SHARE: usize = 8 << 20;
/// A member that decompresses to more than this is left to the sequential decoder.
const MOST_OUTPUT: usize = 48 << 20;
const MOST_SHARES: usize = 16;

pub(super) struct ParallelMembers<'a> {
    random_access: RandomAccess<'a>,
    layer: Wrapping,
    context: Context,
    counter: Rc<ReadCounter>,
    trailing: Rc<Cell<bool>>,
    position: u64,
    window: Vec<u8>,
    decoded: VecDeque<io::Cursor<Vec<u8>>>,
    spare: Vec<Vec<u8>>,
    /// Reads all that follows the last member that could be taken in parallel.
    rest: Option<BoxedReader<'a>>,
}

/// Decompresses the member that `bytes` start with onto `out`, and returns its compressed length.
fn decode_one(layer: Wrapping, bytes: &[u8], out: &mut Vec<u8>) -> Option<usize> {
    let mut unread = bytes;
    let limit = (MOST_OUTPUT + 1 - out.len()) as u64;
    match layer {
        #[cfg(feature = "gzip")]
        Wrapping::Gzip => flate2::bufread::GzDecoder::new(&mut unread).take(limit).read_to_end(out).ok()?,
        #[cfg(feature = "zstd")]
        Wrapping::Zstd => {
            zstd::Decoder::with_buffer(&mut unread).ok()?.single_frame().take(limit).read_to_end(out).ok()?
        }
        _ => return None,
    };
    (out.len() <= MOST_OUTPUT && unread.len() < bytes.len()).then_some(bytes.len() - unread.len())
}

/// Decodes whole members from `start` on until one ends at or after `until`, and returns where the last one ends.
fn decode_share(layer: Wrapping, window: &[u8], start: usize, until: usize, out: &mut Vec<u8>) -> usize {
    let mut end = start;
    out.clear();
    while end < until {
        let kept = out.len();
        let Some(length) = decode_one(layer, &window[end..], out) else {
            out.truncate(kept);
            break;
        };
        end += length;
    }
    end
}

impl<'a> ParallelMembers<'a> {
    pub fn new(
        random_access: RandomAccess<'a>,
        layer: Wrapping,
        context: &Context,
        counter: Rc<ReadCounter>,
        trailing: Rc<Cell<bool>>,
    ) -> Self {
        let context = context.clone();
        Self {
            random_access,
            layer,
            context,
            counter,
            trailing,
            position: 0,
            window: Vec::new(),
            decoded: VecDeque::new(),
            spare: Vec::new(),
            rest: None,
        }
    }

    /// The offsets from `position` at which the next shares seem to start, and then the end of the last.
    fn bounds(&mut self) -> io::Result<Vec<usize>> {
        let signature: &[u8] = if self.layer == Wrapping::Gzip { b"\x1F\x8B\x08" } else { b"\x28\xB5\x2F\xFD" };
        let left = self.random_access.len() - self.position;
        let mut bounds = vec![0];
        while bounds.len() <= MOST_SHARES.min(2 * self.context.thread_count()) {
            let start = bounds[bounds.len() - 1];
            let mut steps = (start + LEAST_SHARE..start + MOST_SHARE).step_by(LEAST_SHARE);
            let next = loop {
                let Some(from) = steps.next() else { return Ok(bounds) };
                if from as u64 >= left {
                    return Ok([bounds, vec![left as usize]].concat());
                }
                let range = self.position + from as u64
                    ..self.position + left.min((from + LEAST_SHARE + signature.len()) as u64);
                if let Some(found) =
                    memmem::find(self.random_access.view(range, &mut self.window).map_err(io::Error::other)?, signature)
                {
                    break from + found;
                }
            };
            bounds.push(next);
        }
        Ok(bounds)
    }

    /// Decodes the next shares. Returns false if there are fewer than two, or the first does not start with a whole
    /// member.
    fn advance(&mut self) -> io::Result<bool> {
        let bounds = self.bounds()?;
        let [_, _, .., length] = bounds[..] else { return Ok(false) };
        let range = self.position..self.position + length as u64;
        let window = self.random_access.view(range.clone(), &mut self.window).map_err(io::Error::other)?;
        let layer = self.layer;
        let shares = bounds.windows(2).map(|share| (share[0], share[1], self.spare.pop().unwrap_or_default()));
        let decode = |(start, until, mut out)| Ok((start, decode_share(layer, window, start, until, &mut out), out));
        let mut reached = 0;
        for (start, end, out) in self.context.map(shares, decode).map_err(io::Error::other)? {
            if start == reached && end > start {
                self.decoded.push_back(io::Cursor::new(out));
                reached = end;
            }
        }
        self.random_access.release(range);
        self.position += reached as u64;
        self.counter.add(reached);
        Ok(reached > 0)
    }
}

impl Read for ParallelMembers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(rest) = &mut self.rest {
                return rest.read(buffer);
            }
            if let Some(first) = self.decoded.front_mut() {
                match first.read(buffer)? {
                    0 if !buffer.is_empty() => self.spare.extend(self.decoded.pop_front().map(io::Cursor::into_inner)),
                    count => return Ok(count),
                }
            } else if self.position == self.random_access.len() {
                return Ok(0);
            } else if !self.advance()? {
                self.spare.clear();
                let unread =
                    self.counter.wrap(self.random_access.reader_from(self.position).map_err(io::Error::other)?);
                self.rest = Some(super::unwrap_layer(self.layer, unread, &self.trailing).map_err(io::Error::other)?);
            }
        }
    }
}
