//! Gives the corners of faces new texture coordinates. An entry is changed in place unless corners that share it need
//! different values.

use std::ops::Range;

use hashbrown::HashMap;

use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::exec::storage::block::Buffer;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::Mesh;
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, Shape};
use crate::ops::spill::PIECE;

pub(super) struct TexcoordEditor {
    values: Buffer<[f32; 2]>,
    /// 1 for each of `values` that some corner relies on.
    is_taken: Buffer<u8>,
    indices: Buffer<u32>,
    /// The entries that follow `values`, and the index of each by its bits.
    added: Vec<[f32; 2]>,
    added_indices: HashMap<[u32; 2], u32>,
}

impl TexcoordEditor {
    /// The `fixed` corners keep the values that they have.
    pub fn new(mesh: &Mesh, fixed: impl Iterator<Item = (Shape, Range<usize>)>, context: &Context) -> Result<Self> {
        let context = context.for_arrays_of(mesh.array_bytes());
        let mut values = context.zeroed(mesh.texcoords().len())?;
        values.copy_from_slice(mesh.texcoords());
        let mut indices = context.zeroed(mesh.faces().texcoord_indices().len())?;
        for block in blocks(indices.len(), 64 * PIECE) {
            indices[block.clone()].copy_from_slice(&mesh.faces().texcoord_indices()[block]);
            indices.release_pages();
            mesh.release_pages();
        }
        let mut is_taken = context.zeroed::<u8>(values.len())?;
        for (shape, corners) in fixed {
            for &index in mesh.elements(shape).texcoord_indices().get(corners).unwrap_or_default() {
                if let Some(is_taken) = is_taken.get_mut(index as usize) {
                    *is_taken = 1;
                }
            }
        }
        Ok(Self { values, is_taken, indices, added: Vec::new(), added_indices: HashMap::new() })
    }

    pub fn set(&mut self, corners: Range<usize>, texcoords: &[[f32; 2]]) -> Result<()> {
        for (index, &texcoord) in self.indices[corners].iter_mut().zip(texcoords) {
            let entry = *index as usize;
            if entry < self.values.len() && (self.is_taken[entry] == 0 || self.values[entry] == texcoord) {
                self.values[entry] = texcoord;
                self.is_taken[entry] = 1;
                continue;
            }
            let next = self.values.len() + self.added.len();
            if next as u64 >= MOST_VERTICES {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("the crop needs over {MOST_VERTICES} texture coordinates"),
                ));
            }
            *index = *self.added_indices.entry(texcoord.map(f32::to_bits)).or_insert_with(|| {
                self.added.push(texcoord);
                next as u32
            });
        }
        Ok(())
    }

    pub fn release_pages(&self) {
        self.values.release_pages();
        self.indices.release_pages();
    }

    pub fn apply(self, mesh: &mut Mesh, context: &Context) -> Result<()> {
        let Self { values, indices, added, .. } = self;
        mesh.arrays[ArrayId::Indices(Shape::Face, List::Texcoord)] = indices.into_bytes();
        if added.is_empty() {
            mesh.arrays[ArrayId::Texcoords] = values.into_bytes();
            return Ok(());
        }
        let pieces = values.chunks(PIECE).chain(added.chunks(PIECE));
        mesh.arrays[ArrayId::Texcoords] = context.array(8 * values.len(), pieces, |piece| Ok(piece.to_vec()))?;
        // An image has no use for a third coordinate, and the added entries have none.
        mesh.arrays[ArrayId::TexcoordDepths] = Bytes::default();
        Ok(())
    }
}
