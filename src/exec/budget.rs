//! The memory budget, and the share of it that each kind of data gets. What passes its share goes to temporary files.

use crate::diagnostics::error::{Error, Result};

const DEFAULT_BYTES: u64 = 1_000_000_000;
const LEAST_BYTES: u64 = 16_000_000;

/// The bytes that all threads together may work in. A mesh that is loaded for the caller does not count.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Budget {
    chosen: Option<u64>,
}

impl Budget {
    pub fn new(bytes: u64) -> Self {
        Self { chosen: Some(bytes) }
    }

    pub fn check(self) -> Result<()> {
        match self.chosen {
            Some(bytes) if bytes < LEAST_BYTES => {
                let message = format!("a budget of {bytes} bytes is too small: the least is 16 MB");
                Err(Error::invalid(message).suggesting(&["memory"]))
            }
            _ => Ok(()),
        }
    }

    pub fn bytes(self) -> usize {
        usize::try_from(self.share(1)).unwrap_or(usize::MAX)
    }

    fn share(self, parts: u64) -> u64 {
        self.chosen.unwrap_or(DEFAULT_BYTES) / parts
    }

    /// The largest input that is parsed into memory when later steps need most of the budget. Arrays can take six
    /// times the bytes of their text.
    pub fn largest_input(self) -> u64 {
        self.share(32)
    }

    /// The largest input that is parsed into memory when little else is held. Real files' arrays are smaller than their
    /// text, so the default budget lets in more. A budget that the caller chose must hold for any file.
    pub fn largest_sole_input(self) -> u64 {
        if self.chosen.is_some() { self.largest_input() } else { self.share(4) }
    }

    /// The largest input that is parsed into memory when its arrays are only passed on, so that memory gains little.
    pub fn largest_passing_input(self) -> u64 {
        self.share(64)
    }

    /// The most bytes of a mesh whose working copies, such as its triangles and normals, stay in memory.
    pub fn largest_mesh(self) -> usize {
        self.bytes() / 8
    }

    /// The largest result of a piecewise step that stays in memory.
    pub fn largest_array(self) -> usize {
        self.bytes() / 64
    }

    /// The bytes of intermediate blocks that a piecewise step keeps in memory.
    pub fn held_blocks(self) -> u64 {
        self.share(32)
    }
}
