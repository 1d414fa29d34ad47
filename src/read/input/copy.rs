//! Gives random access to a stream, for a format that must look at the end of a file before it can read the start.

use std::fs::File;

use super::body::{Body, Input, RandomAccess, drain};
use super::decode;
use super::open::copied_to_file;
use crate::diagnostics::error::{Error, Result, reserve};
use crate::exec::Context;
use crate::exec::storage::column::Destination;

/// The whole body of an input. Unlike [`Input::into_bytes`], it never maps a file.
pub(crate) enum InputCopy {
    Memory(Vec<u8>),
    File(File, u64),
}

impl Input<'_> {
    /// Copies the body to `destination`. A copy in memory may have at most `limit` bytes.
    pub fn into_copy(self, destination: &Destination, limit: Option<u64>, context: &Context) -> Result<InputCopy> {
        let mut reader = match self.body {
            Body::RandomAccess(random_access) => random_access.reader_from(0)?,
            Body::Stream(reader, _) => decode::rejoined(self.head, self.has_ended, reader),
        };
        if let Destination::Spool(folder) = destination {
            let (file, length) = copied_to_file(&mut reader, folder, context)?;
            return Ok(InputCopy::File(file, length));
        }
        let mut copy = Vec::new();
        drain(&mut reader, context, |bytes| {
            if let Some(limit) = limit.filter(|&limit| (copy.len() + bytes.len()) as u64 > limit) {
                return Err(Error::over_memory_limit(limit));
            }
            reserve(&mut copy, bytes.len())?;
            copy.extend_from_slice(bytes);
            Ok(())
        })?;
        Ok(InputCopy::Memory(copy))
    }
}

impl InputCopy {
    pub fn input(&self) -> Input<'_> {
        Input::of_random_access(match self {
            Self::Memory(bytes) => RandomAccess::Memory(bytes),
            Self::File(file, length) => RandomAccess::File(file, *length),
        })
    }
}
