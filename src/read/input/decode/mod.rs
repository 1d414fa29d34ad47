//! Unwraps compression and UTF-16.

#[cfg(feature = "gzip")]
mod gzip;
#[cfg(any(feature = "gzip", feature = "zstd"))]
mod members;
#[cfg(feature = "zstd")]
mod zstd;

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use super::body::RandomAccess;
use super::counting::{ReadCounter, read_some};
use super::open::read_error;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;

/// How many bytes it takes to recognise a compression or an encoding.
const SIGNATURE_BYTES: usize = 10;
/// An input that starts like UTF-16 needs this many instead: the header and first triangle of a binary STL, whose title
/// may be UTF-16.
pub(super) const LONGEST_SIGNATURE: usize = 134;
/// An archive can hold itself, so the unwrapping needs an end.
const MOST_LAYERS: usize = 4;
#[cfg(any(feature = "gzip", feature = "zstd"))]
const READ_BYTES: usize = 128 << 10;

pub(super) type BoxedReader<'a> = Box<dyn Read + 'a>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrapping {
    Gzip,
    Zstd,
    Utf16,
}

pub(super) fn layer(head: &[u8]) -> Option<Wrapping> {
    match head {
        // A dump starts with the length of its header, which can look like any of the signatures.
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => None,
        [0x1F, 0x8B] | [0x1F, 0x8B, 8, ..] => Some(Wrapping::Gzip),
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Wrapping::Zstd),
        _ if starts_like_utf16(head) && !has_binary_after_title(head) => Some(Wrapping::Utf16),
        _ => None,
    }
}

fn starts_like_utf16(head: &[u8]) -> bool {
    matches!(head, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// Whether there is a control character where binary STL has its count and its first triangle. NULs that pad the end of
/// a text do not count.
fn has_binary_after_title(head: &[u8]) -> bool {
    let unit = |pair: &[u8; 2]| if head[0] == 0xFF { u16::from_le_bytes(*pair) } else { u16::from_be_bytes(*pair) };
    let units = || head.get(80..).unwrap_or_default().as_chunks().0.iter().map(unit);
    units().any(|unit| unit < 9) && units().skip_while(|&unit| (9..128).contains(&unit)).any(|unit| unit != 0)
}

/// Whether a file of `length` bytes that starts with `head` holds just the triangles that a binary STL would declare.
/// That is the only sure sign of one, since its title may be any 80 bytes.
pub(crate) fn has_length_of_stl(head: &[u8], length: u64) -> bool {
    let count = head.get(80..).and_then(<[u8]>::first_chunk).map(|&count| u64::from(u32::from_le_bytes(count)));
    count.is_some_and(|count| length == 84 + 50 * count)
}

/// Reads enough bytes to recognise a wrapping. Also returns whether the input ended.
pub(super) fn read_signature(reader: &mut dyn Read) -> Result<(Vec<u8>, bool)> {
    let mut signature = [0; LONGEST_SIGNATURE];
    let mut filled = 0;
    // A short line of text is not a signature, and may be all that a pipe has for now.
    let is_line = |bytes: &[u8]| bytes.len() > 2 && bytes.ends_with(b"\n") && !bytes.contains(&0) && bytes.is_ascii();
    let wanted = |bytes: &[u8]| if starts_like_utf16(bytes) { LONGEST_SIGNATURE } else { SIGNATURE_BYTES };
    while filled < wanted(&signature[..filled]) && !is_line(&signature[..filled]) {
        let end = wanted(&signature[..filled]);
        match read_some(reader, &mut signature[filled..end]).map_err(read_error)? {
            0 => return Ok((signature[..filled].to_vec(), true)),
            count => filled += count,
        }
    }
    Ok((signature[..filled].to_vec(), false))
}

/// `reader` with `signature` back in front. One that has ended is not asked again, as a terminal would wait for more.
pub(super) fn rejoined<'a>(signature: Vec<u8>, has_ended: bool, reader: BoxedReader<'a>) -> BoxedReader<'a> {
    let rest = if has_ended { Box::new(io::empty()) } else { reader };
    Box::new(io::Cursor::new(signature).chain(rest))
}

/// Removes every layer of compression or UTF-16. Also returns whether there was any.
pub(super) fn unwrap_layers(reader: BoxedReader) -> Result<(BoxedReader, bool)> {
    unwrap_noting_trailing(reader, &Rc::default())
}

/// Like [`unwrap_layers`]. Reading sets `trailing` if other bytes follow a gzip stream.
pub(super) fn unwrap_noting_trailing<'a>(
    mut reader: BoxedReader<'a>,
    trailing: &Rc<Cell<bool>>,
) -> Result<(BoxedReader<'a>, bool)> {
    for depth in 0..=MOST_LAYERS {
        let (signature, has_ended) = read_signature(&mut reader)?;
        let layer = layer(&signature);
        let whole = rejoined(signature, has_ended, reader);
        let Some(layer) = layer else { return Ok((whole, depth > 0)) };
        reader = unwrap_layer(layer, whole, trailing)?;
    }
    Err(Error::new(ErrorKind::Limit, format!("the input is wrapped in more than {MOST_LAYERS} layers of compression")))
}

/// A reader of `random_access`. If several threads can decompress the outer `layer`, it is removed already.
#[cfg_attr(not(any(feature = "gzip", feature = "zstd")), allow(unused_variables))]
pub(super) fn opened<'a>(
    random_access: RandomAccess<'a>,
    layer: Wrapping,
    context: &Context,
    counter: &Rc<ReadCounter>,
    trailing: &Rc<Cell<bool>>,
) -> Result<BoxedReader<'a>> {
    #[cfg(any(feature = "gzip", feature = "zstd"))]
    if layer != Wrapping::Utf16 && random_access.len() > members::LEAST_SHARE as u64 && context.thread_count() > 1 {
        return Ok(Box::new(members::ParallelMembers::new(
            random_access,
            layer,
            context,
            counter.clone(),
            trailing.clone(),
        )));
    }
    Ok(counter.wrap(random_access.reader_from(0)?))
}

#[cfg_attr(not(feature = "gzip"), allow(unused_variables))]
fn unwrap_layer<'a>(layer: Wrapping, reader: BoxedReader<'a>, trailing: &Rc<Cell<bool>>) -> Result<BoxedReader<'a>> {
    Ok(match layer {
        Wrapping::Utf16 => Box::new(encoding_rs_io::DecodeReaderBytes::new(reader)),
        #[cfg(feature = "gzip")]
        Wrapping::Gzip => {
            Box::new(gzip::GzipStream::new(io::BufReader::with_capacity(READ_BYTES, reader), trailing.clone()))
        }
        #[cfg(feature = "zstd")]
        Wrapping::Zstd => Box::new(zstd::ZstdStream::new(io::BufReader::with_capacity(READ_BYTES, reader))?),
        #[cfg(not(all(feature = "gzip", feature = "zstd")))]
        missing => {
            return Err(crate::diagnostics::error::lacking(if missing == Wrapping::Gzip { "gzip" } else { "zstd" }));
        }
    })
}
