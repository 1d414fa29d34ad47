//! zstd streams.

use std::io::{self, BufRead, Read};

use zstd::zstd_safe::{self, zstd_sys::ZSTD_ErrorCode};

use super::read_error;
use crate::diagnostics::error::{Error, ErrorKind, Result};

/// As `zstd --long=30` writes.
const LARGEST_WINDOW_LOG: u32 = 30;

pub struct ZstdStream<R>(zstd::Decoder<'static, R>);

impl<R: BufRead> ZstdStream<R> {
    pub fn new(reader: R) -> Result<Self> {
        let mut decoder = zstd::Decoder::with_buffer(reader).map_err(read_error)?;
        decoder.window_log_max(LARGEST_WINDOW_LOG).map_err(read_error)?;
        Ok(Self(decoder))
    }
}

impl<R: BufRead> Read for ZstdStream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            // The crate keeps only the name of zstd's error.
            let code = ZSTD_ErrorCode::ZSTD_error_frameParameter_windowTooLarge as usize;
            if error.to_string() != zstd_safe::get_error_name(code.wrapping_neg()) {
                return crate::diagnostics::error::damaged("zstd", error);
            }
            let error = Error::new(ErrorKind::Limit, "the zstd window is larger than the limit of 1 GiB");
            io::Error::other(error.with_help("pipe the file through `zstd -dc --long=31`"))
        })
    }
}
