//! E57: the scans of a file, each moved to its pose.
//!
//! The e57 crate parses the XML. The points are decoded here, because that crate reads them one at a time. Each field
//! of a scan is a stream of values of one width, so any range of points can be decoded alone once the headers of the
//! packets have told where the streams' bytes are.

#[cfg(feature = "e57")]
mod field;
#[cfg(feature = "e57")]
mod packets;
#[cfg(feature = "e57")]
mod pages;
#[cfg(feature = "e57")]
mod plan;
#[cfg(feature = "e57")]
mod points;
#[cfg(feature = "e57")]
mod reader;

#[cfg(feature = "e57")]
use self::reader::read;
use super::FormatReader;
use crate::diagnostics::error::Result;
use crate::read::input::Head;

pub(super) const READER: FormatReader = FormatReader { recognise, count_positions: None, read };

const SIGNATURE: &[u8] = b"ASTM-E57";

fn recognise(head: Head) -> Result<Option<bool>> {
    if !head.is_final && head.bytes.len() < SIGNATURE.len() && SIGNATURE.starts_with(head.bytes) {
        return Ok(None);
    }
    Ok(Some(head.bytes.starts_with(SIGNATURE)))
}

#[cfg(not(feature = "e57"))]
fn read(
    _: &super::ReadRequest,
    _: crate::read::input::Input,
    _: Option<crate::read::ingest::Consumer>,
) -> Result<super::Decoded> {
    use crate::diagnostics::error::{Error, ErrorKind};
    Err(Error::new(ErrorKind::Unsupported, "this is an E57 file, and this build lacks the `e57` feature"))
}
