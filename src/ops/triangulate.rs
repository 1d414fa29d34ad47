//! Turns polygons into triangles, and polylines into segments.

use super::polygon::{MOST_CONCAVE_CORNERS, Triangulator};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::Context;
use crate::exec::storage::block::split_into;
use crate::exec::storage::bytes::Bytes;
use crate::mesh::properties::Owner;
use crate::mesh::schema::{ArrayId, List, Shape};
use crate::mesh::{Elements, Label, Mesh, Positions, Span};

/// When arrays are mapped files, their pages are released after each batch of this many spans.
const SPANS_RESIDENT: usize = 64;

impl Mesh {
    /// The same mesh with each face of n corners cut into n − 2 triangles of the same winding, in face order.
    ///
    /// Concave and non-planar faces are cut so that the triangles cover the face and nothing else. Each triangle has
    /// its face's properties. All other arrays are shared, so a mesh of triangles costs nothing.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Limit`] if a concave face has more than 131,072 corners, with [`ErrorKind::Memory`] if
    /// memory runs out, and with [`ErrorKind::Corrupt`] if the mesh comes from a damaged dump.
    pub fn triangulated(&self) -> Result<Mesh> {
        self.subdivided(Shape::Face, &Context::default())
    }

    /// The same mesh with its faces cut into triangles, or its lines into segments, as `shape` says.
    pub(crate) fn subdivided(&self, shape: Shape, context: &Context) -> Result<Mesh> {
        self.verify_with(context)?;
        let elements = self.elements(shape);
        let mut mesh = Mesh { unverified: None, ..self.clone() };
        if elements.sizes.is_empty() {
            return Ok(mesh);
        }
        let spans = elements.spans();
        let width = shape.least_corners();
        let length = |span: &Span| width * (span.corners.len() - (width - 1) * span.elements.len());
        let total = spans.iter().map(length).sum();
        let mut buffers = Vec::new();
        for list in List::ALL.into_iter().filter(|&list| !elements.indices[list as usize].is_empty()) {
            buffers.push((list, context.zeroed::<u32>(total)?));
        }
        let positions = self.positions();
        let mut written = 0;
        let most = if context.spill_folder().is_some() { SPANS_RESIDENT } else { usize::MAX };
        for round in spans.chunks(most) {
            let mut targets: Vec<Vec<(&[u32], &mut [u32])>> = round.iter().map(|_| Vec::new()).collect();
            for (list, buffer) in &mut buffers {
                let pieces = split_into(&mut buffer[written..], round.iter().map(length));
                let source = elements.indices[*list as usize];
                for (target, piece) in targets.iter_mut().zip(pieces) {
                    target.push((source, piece));
                }
            }
            context.for_each_with_progress(round.iter().zip(targets), |(span, mut targets)| {
                cut_span(elements, positions, span, &mut targets)
            })?;
            written += round.iter().map(length).sum::<usize>();
            if spans.len() > most {
                self.release_pages();
                for (_, buffer) in &buffers {
                    buffer.release_pages();
                }
            }
        }
        for property in mesh.properties.iter_mut().filter(|own| shape == Shape::Face && own.owner == Owner::Face) {
            property.bytes = repeated(&property.bytes, property.data_type.size(), elements, &spans, context)?;
        }
        for (list, buffer) in buffers {
            mesh.arrays[ArrayId::Indices(shape, list)] = buffer.into_bytes();
        }
        mesh.arrays[ArrayId::Sizes(shape)] = Bytes::default();
        for label in Label::ALL {
            mesh.arrays[ArrayId::Runs(shape, label)] = renumbered_runs(elements, label, context)?;
        }
        Ok(mesh)
    }
}

/// Repeats each face's value, which has `size` bytes, once for each of its triangles.
fn repeated(values: &[u8], size: usize, faces: Elements, spans: &[Span], context: &Context) -> Result<Bytes> {
    let lengths = spans.iter().map(|span| size * (span.corners.len() - 2 * span.elements.len()));
    let mut buffer = context.zeroed::<u8>(lengths.clone().sum())?;
    context.for_each_with_progress(split_into(&mut buffer, lengths).into_iter().zip(spans), |(piece, span)| {
        let sources = span.elements.clone().flat_map(|face| std::iter::repeat_n(face, faces.size(face) - 2));
        for (slot, face) in piece.chunks_mut(size).zip(sources) {
            slot.copy_from_slice(&values[face * size..][..size]);
        }
        Ok(())
    })?;
    Ok(buffer.into_bytes())
}

/// Cuts the elements of one span. Each of `targets` pairs a whole input index array with the span's part of its output.
fn cut_span(elements: Elements, positions: Positions, span: &Span, targets: &mut [(&[u32], &mut [u32])]) -> Result<()> {
    let mut triangulator = Triangulator::default();
    let mut written = 0;
    for (number, corners) in
        (span.elements.start + 1..).zip(elements.corners_of(span.elements.clone(), span.corners.start))
    {
        if elements.shape == Shape::Line {
            for end in 1..corners.len() {
                copy_corners(targets, &mut written, corners.start, [end - 1, end]);
            }
        } else {
            let point = |corner: usize| positions.at(elements.indices[0][corners.start + corner]);
            let emit = |triangle| copy_corners(targets, &mut written, corners.start, triangle);
            triangulator.cut(corners.len(), point, emit).ok_or_else(|| too_large(number, corners.len()))?;
        }
    }
    Ok(())
}

#[cold]
pub(super) fn too_large(face: usize, corners: usize) -> Error {
    let message = format!(
        "cannot triangulate face {face}, of {corners} corners: a concave face can have at most {MOST_CONCAVE_CORNERS}"
    );
    Error::new(ErrorKind::Limit, message).with_help("write a dump or an OBJ file, which keep polygons as they are")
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

/// The runs of a label, counted in triangles or segments instead of the original elements.
fn renumbered_runs(elements: Elements, label: Label, context: &Context) -> Result<Bytes> {
    let changes = elements.changes[label as usize];
    let shared = elements.shape.least_corners() as u64 - 1;
    let mut runs = context.zeroed::<[u64; 2]>(changes.len())?;
    let mut passed = 0;
    let mut pieces = 0;
    for (run, &[first, name]) in runs.iter_mut().zip(changes) {
        pieces += elements.sizes[passed..first as usize].iter().map(|&size| u64::from(size) - shared).sum::<u64>();
        *run = [pieces, name];
        passed = first as usize;
    }
    Ok(runs.into_bytes())
}
