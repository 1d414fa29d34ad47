//! Turns separate index lists into one, by giving each distinct combination of a position and a key its own vertex.
//!
//! The key is whatever else tells corners apart, such as their texture coordinate and normal indices. Vertex `v` is
//! position `v` with the least key that any corner pairs it with, so positions keep their order and most corners need
//! only a comparison. The remaining combinations, or *splits*, are sorted and follow. In a scan they are just the
//! seams.

use std::sync::atomic::Ordering::Relaxed;

use super::splits::{Split, Splits};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::exec::storage::block::{Buffer, split_into};
use crate::exec::storage::bytes::Bytes;
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, Shape};
use crate::mesh::{Mesh, NO_INDEX};

const BLOCK: usize = 1 << 19;

pub(crate) struct SingleIndex {
    /// The vertex of each corner.
    pub indices: Bytes,
    positions: usize,
    keys: Keys,
    /// The position and key of each vertex after the first `positions`.
    splits: Buffer<Split>,
}

/// The key of each position's first vertex.
enum Keys {
    /// Each half of the key is the position's own index if its flag is set, and `NO_INDEX` if not.
    Implied([bool; 2]),
    /// One key for each position, with its bits inverted so that zeroed memory means `NO_INDEX`.
    Listed(Buffer<u64>),
}

fn inverted([first, second]: [u32; 2]) -> u64 {
    !(u64::from(first) << 32 | u64::from(second))
}

impl SingleIndex {
    /// Indexes a mesh's faces, with each corner's texture coordinate and normal indices as its key.
    pub fn of_faces(mesh: &Mesh, context: &Context) -> Result<Self> {
        let faces = mesh.faces();
        let positions = mesh.positions().len();
        let corners = &mesh.arrays[ArrayId::Indices(Shape::Face, List::Position)];
        let [own, texcoords, normals] = faces.indices;
        let agrees = |other: &[u32]| -> Result<bool> {
            let pairs = own.chunks(BLOCK).zip(other.chunks(BLOCK));
            Ok(std::ptr::eq(own, other) || !context.map_with_progress(pairs, |(a, b)| Ok(a == b))?.contains(&false))
        };
        if agrees(texcoords)? && agrees(normals)? {
            let keys = Keys::Implied([!texcoords.is_empty(), !normals.is_empty()]);
            return Ok(Self { indices: corners.clone(), positions, keys, splits: Buffer::default() });
        }
        Self::new(corners, positions, context, |corner| {
            [texcoords, normals].map(|list| list.get(corner).copied().unwrap_or(NO_INDEX))
        })
    }

    /// `corners` holds the position index of each corner, and `positions` is the number of positions.
    pub fn new(
        corners: &Bytes,
        positions: usize,
        context: &Context,
        key: impl Fn(usize) -> [u32; 2] + Sync,
    ) -> Result<Self> {
        let own = corners.cast::<u32>();
        let mut keys = context.zeroed::<u64>(positions)?;
        let shared = keys.as_atomic();
        context.for_each_with_progress(own.chunks(BLOCK).enumerate(), |(block, own)| {
            for (corner, &position) in (block * BLOCK..).zip(own) {
                let slot = &shared[position as usize];
                let key = inverted(key(corner));
                if slot.load(Relaxed) < key {
                    slot.fetch_max(key, Relaxed);
                }
            }
            Ok(())
        })?;
        let least = &*keys;
        let splits_of = |block: usize| {
            let corners = (block * BLOCK..).zip(own[block * BLOCK..].iter().take(BLOCK));
            corners.filter(|&(corner, &position)| least[position as usize] != inverted(key(corner)))
        };
        let record = |(corner, &position): (usize, &u32)| [position, key(corner)[0], key(corner)[1]];
        let counts = context.map_with_progress(0..own.len().div_ceil(BLOCK), |block| Ok(splits_of(block).count()))?;
        let mut splits = context.zeroed::<Split>(counts.iter().sum())?;
        if splits.is_empty() {
            return Ok(Self { indices: corners.clone(), positions, keys: Keys::Listed(keys), splits });
        }
        let mut indices = context.zeroed::<u32>(own.len())?;
        let pieces = split_into(&mut splits, counts.iter().copied());
        context.for_each_with_progress(
            pieces.into_iter().zip(indices.chunks_mut(BLOCK)).enumerate(),
            |(block, (piece, indices))| {
                indices.copy_from_slice(&own[block * BLOCK..][..indices.len()]);
                for (slot, split) in piece.iter_mut().zip(splits_of(block)) {
                    *slot = record(split);
                    indices[split.0 % BLOCK] = NO_INDEX;
                }
                Ok(())
            },
        )?;
        let splits = Splits::new(splits, positions, context)?;
        if (positions + splits.entries.len()) as u64 > MOST_VERTICES {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("the mesh needs more than {MOST_VERTICES} vertices once they are split at seams"),
            ));
        }
        context.for_each_with_progress(
            indices.chunks_mut(BLOCK).enumerate().filter(|&(block, _)| counts[block] > 0),
            |(block, indices)| {
                let place_of = splits.finder();
                for (corner, index) in (block * BLOCK..).zip(indices).filter(|(_, index)| **index == NO_INDEX) {
                    *index = (positions + place_of(record((corner, &own[corner])))) as u32;
                }
                Ok(())
            },
        )?;
        Ok(Self { indices: indices.into_bytes(), positions, keys: Keys::Listed(keys), splits: splits.entries })
    }

    pub fn vertex_count(&self) -> usize {
        self.positions + self.splits.len()
    }

    /// Whether vertex `v` uses entry `v` of `list` for every `v`, so that the array can be used as it is.
    pub fn keeps(&self, list: List) -> bool {
        self.splits.is_empty() && (list == List::Position || matches!(self.keys, Keys::Implied(_)))
    }

    /// The position and key of a vertex.
    #[inline]
    pub fn source(&self, vertex: usize) -> [u32; 3] {
        let own = vertex as u32;
        match &self.keys {
            _ if vertex >= self.positions => self.splits[vertex - self.positions],
            Keys::Implied(present) => {
                [own, if present[0] { own } else { NO_INDEX }, if present[1] { own } else { NO_INDEX }]
            }
            Keys::Listed(keys) => [own, (!keys[vertex] >> 32) as u32, !keys[vertex] as u32],
        }
    }
}
