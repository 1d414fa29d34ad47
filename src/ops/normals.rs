//! Computes normals.

use super::binding::is_by_position_for_faces;
use super::single_index::SingleIndex;
use super::vector::{Vector, add, narrow, polygon_normal, unit};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::exec::storage::block::{Buffer, split_into};
use crate::exec::{Context, Stage};
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, Shape};
use crate::mesh::{Label, Mesh, NO_INDEX};
use crate::text::choice::choices;

/// Which faces share a normal where they meet at a position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shading {
    /// Those of the same smoothing group. A face in none is flat, as OBJ defines it.
    #[default]
    Groups,
    /// All of them. Suits scans, which have no smoothing groups.
    Smooth,
    /// None of them.
    Flat,
}

choices!(Shading { Groups = "groups", Smooth = "smooth", Flat = "flat" });

impl Mesh {
    /// The same mesh with computed unit normals in place of its own. Each face is weighted by its area. Where that
    /// gives no direction, the normal is +Z.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Limit`] if the normals would not fit 32-bit indices, with [`ErrorKind::Memory`] if
    /// memory runs out, and with [`ErrorKind::Corrupt`] if the mesh comes from a damaged dump.
    pub fn with_normals(&self, shading: Shading) -> Result<Mesh> {
        self.with_normals_in(shading, &Context::default())
    }

    pub(crate) fn with_normals_in(&self, shading: Shading, context: &Context) -> Result<Mesh> {
        self.verify_with(context)?;
        let faces = self.faces();
        let (groups, flat_faces) = self.corner_groups(shading, context)?;
        let corners = &self.arrays[ArrayId::Indices(Shape::Face, List::Position)];
        // Smooth corners share a normal if they have the same position and the same smoothing group.
        let single = if flat_faces < faces.len() {
            Some(SingleIndex::new(corners, self.positions().len(), context, |corner| [groups[corner], 0])?)
        } else {
            None
        };
        let shared = single.as_ref().map_or(0, SingleIndex::vertex_count);
        check_count(shared + flat_faces)?;
        let shared_indices: &[u32] = single.as_ref().map_or(&[], |single| single.indices.cast());
        let face_normals = self.face_normals(context)?;
        let mut sums = context.zeroed::<Vector>(shared + flat_faces)?;
        let mut indices = groups;
        let mut next_flat = shared;
        // The sums are made on one thread in face order, so that their rounding is always the same.
        for span in faces.spans() {
            context.check_cancelled()?;
            let normals = &face_normals[span.elements.clone()];
            for (corners, &normal) in faces.corners_of(span.elements.clone(), span.corners.start).zip(normals) {
                if indices[corners.start] == NO_INDEX {
                    indices[corners].fill(next_flat as u32);
                    sums[next_flat] = normal;
                    next_flat += 1;
                } else {
                    indices[corners.clone()].copy_from_slice(&shared_indices[corners.clone()]);
                    for &vertex in &shared_indices[corners] {
                        sums[vertex as usize] = add(sums[vertex as usize], normal);
                    }
                }
            }
            context.report(Stage::Computing, span.elements.end as u64, Some(faces.len() as u64));
        }
        let mut mesh = Mesh { unverified: None, ..self.clone() };
        let sums = &*sums;
        mesh.arrays[ArrayId::Normals] =
            context.collect(sums.len(), |index| narrow(unit(sums[index]).unwrap_or([0.0, 0.0, 1.0])))?;
        for shape in Shape::ALL {
            mesh.arrays[ArrayId::Indices(shape, List::Normal)] = Default::default();
        }
        mesh.arrays[ArrayId::Indices(Shape::Face, List::Normal)] = indices.into_bytes();
        Ok(mesh)
    }

    /// The same mesh with a computed normal at each face corner that has none. The new normals follow the smoothing
    /// groups. A mesh with neither smoothing groups nor normals, such as a scan, is shaded smooth.
    pub(crate) fn with_missing_normals(&self, context: &Context) -> Result<Mesh> {
        self.verify_with(context)?;
        let given = self.faces().normal_indices();
        let is_complete = match given {
            [] => self.faces().is_empty() || is_by_position_for_faces(self, List::Normal),
            _ => !given.contains(&NO_INDEX),
        };
        let mut mesh = Mesh { unverified: None, ..self.clone() };
        if is_complete {
            return Ok(mesh);
        }
        let shading = if given.is_empty() && !self.states_smoothing() { Shading::Smooth } else { Shading::Groups };
        let computed = self.with_normals_in(shading, context)?;
        if given.is_empty() {
            return Ok(computed);
        }
        let own = self.normals();
        let added = computed.normals();
        let added_indices = computed.faces().normal_indices();
        check_count(own.len() + added.len())?;
        mesh.arrays[ArrayId::Normals] = context
            .collect(own.len() + added.len(), |index| *own.get(index).unwrap_or_else(|| &added[index - own.len()]))?;
        mesh.arrays[ArrayId::Indices(Shape::Face, List::Normal)] =
            context.collect(given.len(), |corner| match given[corner] {
                NO_INDEX => own.len() as u32 + added_indices[corner],
                index => index,
            })?;
        Ok(mesh)
    }

    /// Returns each corner's smoothing group, which is `NO_INDEX` on a flat face, and the number of flat faces.
    fn corner_groups(&self, shading: Shading, context: &Context) -> Result<(Buffer<u32>, usize)> {
        let faces = self.faces();
        let mut groups = context.zeroed(faces.indices[0].len())?;
        let mut corners = faces.corners();
        let mut flat_faces = 0;
        for run in faces.runs(Label::Smoothing) {
            let group = match shading {
                Shading::Groups => run.name.map_or(NO_INDEX, |name| name as u32),
                Shading::Smooth => 0,
                Shading::Flat => NO_INDEX,
            };
            flat_faces += if group == NO_INDEX { run.elements.len() } else { 0 };
            for face_corners in corners.by_ref().take(run.elements.len()) {
                groups[face_corners].fill(group);
            }
        }
        Ok((groups, flat_faces))
    }

    /// The area-weighted normal of each face. It is zero if a position is not finite, so that it cannot spoil the
    /// normals of neighbouring faces.
    fn face_normals(&self, context: &Context) -> Result<Buffer<Vector>> {
        let faces = self.faces();
        let positions = self.positions();
        let spans = faces.spans();
        let mut normals = context.zeroed::<Vector>(faces.len())?;
        let pieces = split_into(&mut normals, spans.iter().map(|span| span.elements.len()));
        context.for_each_with_progress(pieces.into_iter().zip(spans), |(piece, span)| {
            for (slot, corners) in piece.iter_mut().zip(faces.corners_of(span.elements, span.corners.start)) {
                let normal =
                    polygon_normal(corners.len(), |corner| positions.at(faces.indices[0][corners.start + corner]));
                *slot = if normal.iter().all(|coordinate| coordinate.is_finite()) { normal } else { [0.0; 3] };
            }
            Ok(())
        })?;
        Ok(normals)
    }
}

fn check_count(normals: usize) -> Result<()> {
    if normals as u64 > MOST_VERTICES {
        return Err(Error::new(ErrorKind::Limit, format!("the mesh needs more than {MOST_VERTICES} normals")));
    }
    Ok(())
}
