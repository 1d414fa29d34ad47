//! gzip streams.

use std::cell::Cell;
use std::io::{self, BufRead, Read};
use std::rc::Rc;

use flate2::bufread::GzDecoder;

/// Reads every member, and passes over the zeros that tapes and block devices pad them with.
pub struct GzipStream<R> {
    /// One of these two holds the reader: `between` outside a member, and `member` inside one.
    between: Option<R>,
    member: Option<GzDecoder<R>>,
    /// Set if the last member is followed by other bytes. They end the stream, as they do for `gzip -d`.
    trailing: Rc<Cell<bool>>,
}

impl<R: BufRead> GzipStream<R> {
    pub fn new(reader: R, trailing: Rc<Cell<bool>>) -> Self {
        Self { between: Some(reader), member: None, trailing }
    }

    fn decode(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(mut reader) = self.between.take() {
                let has_more = skip_padding(&mut reader)?;
                match if has_more { reader.fill_buf()? } else { &[] } {
                    [] => {}
                    [0x1F] | [0x1F, 0x8B, ..] => self.member = Some(GzDecoder::new(reader)),
                    _ => self.trailing.set(true),
                }
            }
            match self.member.as_mut().map(|member| member.read(buffer)).transpose()? {
                Some(0) if !buffer.is_empty() => self.between = self.member.take().map(GzDecoder::into_inner),
                count => return Ok(count.unwrap_or(0)),
            }
        }
    }
}

/// Skips zeros, and returns whether anything follows them.
fn skip_padding(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let ahead = reader.fill_buf()?;
        match ahead.iter().take_while(|&&byte| byte == 0).count() {
            0 => return Ok(!ahead.is_empty()),
            zeros => reader.consume(zeros),
        }
    }
}

impl<R: BufRead> Read for GzipStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decode(buffer).map_err(|error| crate::diagnostics::error::damaged("gzip", error))
    }
}
