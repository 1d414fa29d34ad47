//! Unwraps compression and UTF-16.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use super::open::read_error;
use crate::diagnostics::error::{Error, ErrorKind, Result};

/// How much of an input decides its format.
pub(super) const HEAD_BYTES: usize = 1024;
/// An archive can hold itself, so the unwrapping needs an end.
const MOST_LAYERS: usize = 4;

type Reader<'a> = Box<dyn Read + 'a>;

enum Layer {
    Gzip,
    Zstd,
    Utf16,
}

fn layer(head: &[u8]) -> Option<Layer> {
    match head {
        // The length that a dump starts with can look like any of the marks.
        [_, _, _, _, 0, 0, 0, 0, b'{', b'"', ..] => None,
        [0x1F, 0x8B, ..] => Some(Layer::Gzip),
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Layer::Zstd),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Some(Layer::Utf16),
        _ => None,
    }
}

pub(super) fn is_encoded(head: &[u8]) -> bool {
    layer(head).is_some()
}

/// The innermost bytes, and a copy of their head. `consumed` counts the outermost ones.
pub(super) fn unwrap_layers<'a>(reader: impl Read + 'a, consumed: Rc<Cell<u64>>) -> Result<(Reader<'a>, Vec<u8>)> {
    let mut reader: Reader = Box::new(Counted { reader, consumed });
    for _ in 0..=MOST_LAYERS {
        let mut head = Vec::new();
        reader.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head).map_err(read_error)?;
        // A terminal would be asked for more after its end.
        let rest = if head.len() < HEAD_BYTES { Box::new(io::empty()) } else { reader };
        let whole = io::Cursor::new(head.clone()).chain(rest);
        reader = match layer(&head) {
            None => return Ok((Box::new(whole), head)),
            Some(Layer::Utf16) => Box::new(encoding_rs_io::DecodeReaderBytes::new(whole)),
            #[cfg(feature = "gzip")]
            Some(Layer::Gzip) => Box::new(Named("gzip", flate2::read::MultiGzDecoder::new(whole))),
            #[cfg(feature = "zstd")]
            Some(Layer::Zstd) => {
                let mut decoder = zstd::Decoder::new(whole).map_err(read_error)?;
                // As `zstd --long=30` writes.
                decoder.window_log_max(30).map_err(read_error)?;
                Box::new(Named("zstd", decoder))
            }
            #[cfg(not(all(feature = "gzip", feature = "zstd")))]
            Some(missing) => {
                let name = if matches!(missing, Layer::Gzip) { "gzip" } else { "zstd" };
                return Err(Error::new(ErrorKind::Unsupported, format!("this build lacks the `{name}` feature")));
            }
        };
    }
    Err(Error::new(ErrorKind::Limit, format!("the input is wrapped in more than {MOST_LAYERS} layers of compression")))
}

struct Counted<R> {
    reader: R,
    consumed: Rc<Cell<u64>>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&count| self.consumed.set(self.consumed.get() + count as u64))
    }
}

/// Says which decoder an error is from.
#[cfg(any(feature = "gzip", feature = "zstd"))]
struct Named<R>(&'static str, R);

#[cfg(any(feature = "gzip", feature = "zstd"))]
impl<R: Read> Read for Named<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::new(error.kind(), format!("the {} stream is cut or damaged ({error})", self.0)),
        })
    }
}
