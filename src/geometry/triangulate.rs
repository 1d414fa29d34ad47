//! Turns polygons into triangles, and polylines into segments.

use rayon::prelude::*;

use super::polygon::{Cutter, MOST_CONCAVE_CORNERS};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Elements, Label, Mesh, Positions, Span};
use crate::pipeline::Workspace;
use crate::storage::block::split_into;
use crate::storage::bytes::Bytes;

impl Mesh {
    /// The same mesh with each face of n corners cut into n − 2 triangles of the same winding, in face order.
    ///
    /// Concave and non-planar faces are cut so that the triangles cover the face and nothing else. All other arrays are
    /// shared, so a mesh of triangles costs nothing. A concave face of more than 131,072 corners is an error.
    pub fn triangulated(&self) -> Result<Mesh> {
        self.subdivided(Shape::Face, &Workspace::default())
    }

    /// The same mesh with every element of `shape` cut into the smallest that it can be.
    pub(crate) fn subdivided(&self, shape: Shape, workspace: &Workspace) -> Result<Mesh> {
        self.verify()?;
        let (elements, mut mesh) = (self.elements(shape), Mesh { unverified: None, ..self.clone() });
        if elements.sizes.is_empty() {
            return Ok(mesh);
        }
        let (spans, width) = (elements.spans(), shape.least_corners());
        let length = |span: &Span| width * (span.corners.len() - (width - 1) * span.elements.len());
        let (total, mut buffers) = (spans.iter().map(length).sum(), Vec::new());
        for list in List::ALL.into_iter().filter(|&list| !elements.indices[list as usize].is_empty()) {
            buffers.push((list, workspace.zeroed::<u32>(total)?));
        }
        let mut targets: Vec<Vec<(&[u32], &mut [u32])>> = spans.iter().map(|_| Vec::new()).collect();
        for (list, buffer) in &mut buffers {
            let pieces = split_into(buffer, spans.iter().map(length));
            targets
                .iter_mut()
                .zip(pieces)
                .for_each(|(target, piece)| target.push((elements.indices[*list as usize], piece)));
        }
        let positions = self.positions();
        let cut = |(span, mut targets): (&Span, Vec<_>)| cut_span(elements, positions, span, &mut targets).err();
        spans.par_iter().zip(targets).find_map_first(cut).map_or(Ok(()), Err)?;
        for (list, buffer) in buffers {
            mesh.arrays[ArrayId::Indices(shape, list)] = buffer.into_bytes();
        }
        mesh.arrays[ArrayId::Sizes(shape)] = Bytes::default();
        for label in Label::ALL {
            mesh.arrays[ArrayId::Runs(shape, label)] = renumbered_runs(elements, label, workspace)?;
        }
        Ok(mesh)
    }
}

/// Each target is a whole index array, and the span's piece of its replacement.
fn cut_span(elements: Elements, positions: Positions, span: &Span, targets: &mut [(&[u32], &mut [u32])]) -> Result<()> {
    let (mut cutter, mut written) = (Cutter::default(), 0);
    for (number, corners) in
        (span.elements.start + 1..).zip(elements.corners_of(span.elements.clone(), span.corners.start))
    {
        if elements.shape == Shape::Line {
            (1..corners.len()).for_each(|end| copy_corners(targets, &mut written, corners.start, [end - 1, end]));
        } else {
            let point = |corner: usize| positions.at(elements.indices[0][corners.start + corner]);
            let emit = |triangle| copy_corners(targets, &mut written, corners.start, triangle);
            cutter.cut(corners.len(), point, emit).ok_or_else(|| too_large(number, corners.len()))?;
        }
    }
    Ok(())
}

#[cold]
fn too_large(face: usize, corners: usize) -> Error {
    let message =
        format!("cannot triangulate face {face}, of {corners} corners: a concave one can have {MOST_CONCAVE_CORNERS}");
    Error::new(ErrorKind::Limit, message).with_help("a dump or an OBJ keeps it whole")
}

#[inline]
fn copy_corners<const N: usize>(
    targets: &mut [(&[u32], &mut [u32])],
    written: &mut usize,
    first: usize,
    corners: [usize; N],
) {
    for (source, target) in targets {
        target[*written..][..N].copy_from_slice(&corners.map(|corner| source[first + corner]));
    }
    *written += N;
}

fn renumbered_runs(elements: Elements, label: Label, workspace: &Workspace) -> Result<Bytes> {
    let (changes, shared) = (elements.changes[label as usize], elements.shape.least_corners() as u64 - 1);
    let (mut runs, mut passed, mut pieces) = (workspace.zeroed::<[u64; 2]>(changes.len())?, 0, 0);
    for (run, &[first, name]) in runs.iter_mut().zip(changes) {
        pieces += elements.sizes[passed..first as usize].iter().map(|&size| u64::from(size) - shared).sum::<u64>();
        (*run, passed) = ([pieces, name], first as usize);
    }
    Ok(runs.into_bytes())
}
