//! Keeps the start of an input, so that it can be read again after the input has been used up.

use super::body::{Body, Direct, Input};
use crate::diagnostics::error::Result;

/// How much is taken of an input that can be read again, which costs nothing until it is.
const OF_DIRECT: usize = 16 << 20;
/// How much is copied of a compressed file. Of a pipe, only what has arrived is.
const OF_STREAM: usize = 64 << 10;

pub(crate) struct Sample<'a> {
    direct: Option<Direct<'a>>,
    copy: Vec<u8>,
    /// Whether it is all of the input.
    pub is_whole: bool,
}

impl<'a> Input<'a> {
    pub fn sample(&mut self) -> Result<Sample<'a>> {
        if let Body::Direct(whole) = self.body {
            let is_whole = whole.len() <= OF_DIRECT as u64;
            let direct = match whole {
                _ if is_whole => whole,
                Direct::File(file, _) => Direct::File(file, OF_DIRECT as u64),
                _ => Direct::Memory(&whole.slice().unwrap_or_default()[..OF_DIRECT]),
            };
            return Ok(Sample { direct: Some(direct), copy: Vec::new(), is_whole });
        }
        let is_pipe = self.total.is_none();
        self.examine(OF_STREAM, |head| Ok((is_pipe || head.is_final).then_some(())))?;
        Ok(Sample { direct: None, copy: self.head.clone(), is_whole: self.has_ended })
    }
}

impl Sample<'_> {
    fn direct(&self) -> Direct<'_> {
        self.direct.unwrap_or(Direct::Memory(&self.copy))
    }

    pub fn len(&self) -> u64 {
        self.direct().len()
    }

    pub fn input(&self) -> Input<'_> {
        Input::of_direct(self.direct())
    }
}
