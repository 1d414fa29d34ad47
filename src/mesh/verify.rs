//! Checks that a mesh's arrays agree with each other.

use crate::exec::Context;
use crate::exec::storage::bytes::Bytes;

use super::Mesh;
use super::schema::{ArrayId, Label, List, MOST_VERTICES, NO_INDEX, NO_NAME, Shape};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::quoted;
use crate::exec::storage::bytes::{BLOCK_BYTES, blocks, cast};

/// A fault of the arrays, as an [`Invalid`](ErrorKind::Invalid) error.
fn fault(message: String) -> Result<()> {
    Err(Error::invalid(message))
}

fn map_blocks<R: Send>(bytes: &Bytes, context: &Context, map: impl Fn(&[u8]) -> R + Sync) -> Result<Vec<R>> {
    context.map(blocks(bytes.len(), BLOCK_BYTES), |block| Ok(bytes.visit(block, &map)))
}

fn checksum(bytes: &Bytes, context: &Context) -> Result<u32> {
    let hash = |bytes: &[u8]| {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(bytes);
        hasher
    };
    let mut whole = crc32fast::Hasher::new();
    for part in map_blocks(bytes, context, hash)? {
        whole.combine(&part);
    }
    Ok(whole.finalize())
}

impl Mesh {
    /// Checks a dump's checksums and index ranges, in parallel; opening one checks only its structure.
    ///
    /// Any other mesh is valid already, and a dump is checked once. Geometry and writers call this themselves.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Corrupt`], with the name of the array at fault.
    pub fn verify(&self) -> Result<()> {
        self.verify_with(&Context::default())
    }

    pub(crate) fn verify_with(&self, context: &Context) -> Result<()> {
        let Some(dump) = self.unverified.as_deref().filter(|dump| dump.passed.get().is_none()) else { return Ok(()) };
        let checksums = dump.arrays.iter().try_for_each(|(name, bytes, stored)| match *stored {
            Some(stored) if stored == checksum(bytes, context)? => Ok(()),
            Some(_) => fault(format!("the checksum of {} does not match", quoted(name.as_bytes()))),
            None => fault(format!("{} has no checksum", quoted(name.as_bytes()))),
        });
        checksums.and_then(|()| self.check_values(context)).map_err(|error| match error.kind() {
            ErrorKind::Invalid => Error::corrupt(error.message()).in_file(&dump.file),
            _ => error,
        })?;
        dump.passed.get_or_init(|| ());
        Ok(())
    }

    /// What can be checked without reading the large arrays.
    pub(crate) fn check_lengths(&self) -> Result<()> {
        let per_position = [ArrayId::Colors, ArrayId::Alphas, ArrayId::Weights].map(|id| (id, ArrayId::Positions));
        let per_corner = Shape::ALL.into_iter().flat_map(|shape| {
            List::ALL.map(|list| (ArrayId::Indices(shape, list), ArrayId::Indices(shape, List::Position)))
        });
        for (id, leader) in
            per_position.into_iter().chain([(ArrayId::TexcoordDepths, ArrayId::Texcoords)]).chain(per_corner)
        {
            let rows = self.rows(id);
            let wanted = self.rows(leader);
            if rows != 0 && rows != wanted {
                return fault(format!("`{}` has {rows} entries, but `{}` has {wanted}", id.name(), leader.name()));
            }
        }
        if let Some(list) = List::ALL.into_iter().find(|list| self.rows(list.array()) as u64 > MOST_VERTICES) {
            return fault(format!("`{}` has more than {MOST_VERTICES} entries", list.array().name()));
        }
        for shape in Shape::ALL {
            let corners = ArrayId::Indices(shape, List::Position);
            let size = shape.least_corners();
            if self.rows(ArrayId::Sizes(shape)) == 0 && !self.rows(corners).is_multiple_of(size) {
                return fault(format!("the length of `{}` is not a multiple of {size}", corners.name()));
            }
        }
        self.check_properties()?;
        match Label::ALL.into_iter().find(|&label| !self.names(label).is_well_formed()) {
            Some(label) => fault(format!("`{}` does not fit its names", ArrayId::NameEnds(label).name())),
            None => Ok(()),
        }
    }

    pub(crate) fn check_values(&self, context: &Context) -> Result<()> {
        for shape in Shape::ALL {
            List::ALL.into_iter().try_for_each(|list| self.check_indices(shape, list, context))?;
            self.check_sizes(shape, context)?;
            Label::ALL.into_iter().try_for_each(|label| self.check_runs(shape, label, context))?;
        }
        Ok(())
    }

    fn check_indices(&self, shape: Shape, list: List, context: &Context) -> Result<()> {
        let id = ArrayId::Indices(shape, list);
        let count = self.rows(list.array());
        // Adding one wraps `NO_INDEX` to zero, so that it cannot be the highest.
        let highest = |bytes: &[u8]| match list {
            List::Position => cast::<u32>(bytes).iter().copied().max(),
            _ => cast::<u32>(bytes)
                .iter()
                .map(|index| index.wrapping_add(1))
                .max()
                .map(|next| next.wrapping_sub(1))
                .filter(|&index| index != NO_INDEX),
        };
        match map_blocks(&self.arrays[id], context, highest)?.into_iter().flatten().max() {
            Some(index) if index as usize >= count => {
                fault(format!("`{}` holds {index}, but `{}` has {count} entries", id.name(), list.array().name()))
            }
            _ => Ok(()),
        }
    }

    fn check_sizes(&self, shape: Shape, context: &Context) -> Result<()> {
        let id = ArrayId::Sizes(shape);
        let corners = self.rows(ArrayId::Indices(shape, List::Position));
        let allowed = shape.least_corners() as u32..=if shape == Shape::Point { 1 } else { u32::MAX };
        let sum = |bytes: &[u8]| {
            cast::<u32>(bytes)
                .iter()
                .map(|&size| allowed.contains(&size).then_some(u128::from(size)))
                .sum::<Option<u128>>()
        };
        match map_blocks(&self.arrays[id], context, sum)?.into_iter().sum::<Option<u128>>() {
            None => fault(format!("`{}` holds a size that a {} cannot have", id.name(), shape.noun())),
            Some(total) if self.rows(id) > 0 && total != corners as u128 => {
                fault(format!("`{}` adds up to {total}, but there are {corners} corners", id.name()))
            }
            Some(_) => Ok(()),
        }
    }

    fn check_runs(&self, shape: Shape, label: Label, context: &Context) -> Result<()> {
        let id = ArrayId::Runs(shape, label);
        let elements = self.elements(shape).len() as u64;
        let names = self.names(label).len() as u64;
        let span = |bytes: &[u8]| {
            let runs: &[[u64; 2]] = cast(bytes);
            let fits = runs.iter().all(|&[first, name]| first < elements && (name < names || name == NO_NAME));
            (fits && runs.is_sorted_by(|a, b| a[0] < b[0])).then(|| (runs[0][0], runs[runs.len() - 1][0]))
        };
        match map_blocks(&self.arrays[id], context, span)?.into_iter().collect::<Option<Vec<_>>>() {
            Some(spans) if spans.is_sorted_by(|a, b| a.1 < b.0) => Ok(()),
            _ => fault(format!("`{}` is out of order or out of range", id.name())),
        }
    }
}
