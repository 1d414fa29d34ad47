//! Stands in for archives in a build without them.

use std::io;

use super::Volume;
use crate::diagnostics::error::Result;
use crate::diagnostics::error::lacking;

/// This build opens none.
#[derive(Clone)]
pub(crate) struct Archive(std::convert::Infallible);

impl Archive {
    pub(crate) fn open(_: Volume, _: Option<&'static encoding_rs::Encoding>) -> Result<Self> {
        Err(lacking("zip").with_help("this is a zip archive; unpack it first"))
    }

    pub fn has_duplicates(&self) -> bool {
        match self.0 {}
    }

    pub fn names(&self) -> &[String] {
        match self.0 {}
    }

    pub(crate) fn entry(&self, _: usize) -> Self {
        match self.0 {}
    }

    pub(crate) fn reader(&mut self) -> io::Result<(Box<dyn io::Read + '_>, u64)> {
        match self.0 {}
    }

    pub fn read(&self, _: usize, _: u64) -> io::Result<Vec<u8>> {
        match self.0 {}
    }
}
