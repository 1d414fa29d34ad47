//! Transcodes UTF-16 to UTF-8.

use std::io::{self, Read};

/// Reads UTF-16 as UTF-8, byte order mark included. A lone surrogate becomes U+FFFD.
pub(crate) struct Utf16Reader<R> {
    reader: R,
    big_endian: bool,
    encoded: Vec<u8>,
    decoded: io::Cursor<String>,
}

impl<R: Read> Utf16Reader<R> {
    pub fn new(reader: R, big_endian: bool) -> Self {
        Self { reader, big_endian, encoded: Vec::new(), decoded: io::Cursor::default() }
    }

    fn refill(&mut self) -> io::Result<()> {
        const STEP: usize = 1 << 16;
        let ended = self.reader.by_ref().take(STEP as u64).read_to_end(&mut self.encoded)? < STEP;
        let unit = |&pair: &[u8; 2]| if self.big_endian { u16::from_be_bytes(pair) } else { u16::from_le_bytes(pair) };
        let (mut pairs, odd) = self.encoded.as_chunks::<2>();
        if ended && odd.iter().any(|&byte| byte != 0) {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "the UTF-16 text ends inside a character"));
        }
        // A leading surrogate waits for its partner.
        if let [whole @ .., last] = pairs
            && !ended
            && (0xD800..0xDC00).contains(&unit(last))
        {
            pairs = whole;
        }
        let characters = char::decode_utf16(pairs.iter().map(unit));
        self.decoded =
            io::Cursor::new(characters.map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)).collect());
        self.encoded.drain(..2 * pairs.len());
        Ok(())
    }
}

impl<R: Read> Read for Utf16Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            self.refill()?;
        }
        self.decoded.read(buffer)
    }
}
