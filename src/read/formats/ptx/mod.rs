use super::{Decoded, FormatReader, ReadRequest};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::read::ingest::Consumer;
use crate::read::input::{Head, Input};

pub(super) const READER: FormatReader = FormatReader { recognise, count_positions: None, read };

fn recognise(_: Head) -> Result<Option<bool>> {
    Ok(Some(false))
}

fn read(_: &ReadRequest, _: Input, _: Option<Consumer>) -> Result<Decoded> {
    Err(Error::new(ErrorKind::Unsupported, "objrush does not read this format"))
}
