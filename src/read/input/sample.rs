//! Keeps the start of an input, so that it can be read again after the input has been used up.

use super::body::{Body, Input, RandomAccess};
use crate::diagnostics::error::Result;

/// The size of the sample of an input with random access. It is not copied, so it costs nothing unless it is read.
const RANDOM_ACCESS_BYTES: usize = 16 << 20;
/// The size of the sample of a compressed file. That of a pipe is only what has arrived so far.
const STREAM_BYTES: usize = 64 << 10;

pub(crate) struct Sample<'a> {
    random_access: Option<RandomAccess<'a>>,
    copy: Vec<u8>,
    /// Whether it is all of the input.
    pub is_whole: bool,
}

impl<'a> Input<'a> {
    pub fn sample(&mut self) -> Result<Sample<'a>> {
        if let Body::RandomAccess(whole) = self.body {
            let is_whole = whole.len() <= RANDOM_ACCESS_BYTES as u64;
            let random_access = match whole {
                _ if is_whole => whole,
                RandomAccess::File(file, _) => RandomAccess::File(file, RANDOM_ACCESS_BYTES as u64),
                _ => RandomAccess::Memory(&whole.slice().unwrap_or_default()[..RANDOM_ACCESS_BYTES]),
            };
            return Ok(Sample { random_access: Some(random_access), copy: Vec::new(), is_whole });
        }
        let is_pipe = self.total.is_none();
        self.examine_until(STREAM_BYTES, &mut |head| Ok(is_pipe || head.is_final))?;
        Ok(Sample { random_access: None, copy: self.head.clone(), is_whole: self.has_ended })
    }
}

impl Sample<'_> {
    fn random_access(&self) -> RandomAccess<'_> {
        self.random_access.unwrap_or(RandomAccess::Memory(&self.copy))
    }

    pub fn len(&self) -> u64 {
        self.random_access().len()
    }

    pub fn input(&self) -> Input<'_> {
        Input::of_random_access(self.random_access())
    }
}
