//! Many exporters write `f 7/7/7`. Indices that only repeat those of the positions are not stored again.

use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::exec::storage::column::{Column, Stored};

/// Tracks how many of the faces' texture coordinate indices, or normal indices, have so far equalled their position
/// indices. While all have, nothing is stored for them.
#[derive(Clone, Copy, Default)]
pub(super) struct AliasedIndices {
    bytes: u64,
}

impl AliasedIndices {
    /// Accounts for a part that brings the list to `total` bytes, of which the last `repeated` equal the position
    /// indices. Returns true if the whole list still does. Otherwise the caller must store the part's indices, and
    /// `column` now has space reserved for the earlier ones.
    pub fn extend(&mut self, column: &Column, repeated: u64, total: u64) -> Result<bool> {
        if column.len() > 0 {
            return Ok(false);
        }
        if self.bytes + repeated == total {
            self.bytes = total;
            return Ok(true);
        }
        // Other threads may still be writing the positions' indices, so the copy waits for the end.
        if self.bytes > 0 {
            column.claim(self.bytes)?;
        }
        Ok(false)
    }

    /// Whether the list equals the position indices from start to end.
    pub fn is_whole(self, column: &Column) -> bool {
        self.bytes > 0 && column.len() == 0
    }

    /// Copies the position indices into the start of `column`, where the list was not stored.
    pub fn write_out(self, column: &mut Column, positions: &Stored, context: &Context) -> Result<()> {
        if self.bytes == 0 {
            return Ok(());
        }
        if self.is_whole(column) {
            column.claim(self.bytes)?.repeat(0, self.bytes)?;
        }
        column.rewrite(context, |offset, block| {
            let [start, end] = [offset, offset + block.len()].map(|place| place.min(self.bytes as usize));
            positions.visit(start..end, &mut Vec::new(), |indices| block[..indices.len()].copy_from_slice(indices))
        })
    }
}
