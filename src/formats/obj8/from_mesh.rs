//! Turns a mesh into a document.

use super::{ColoredPoint, Command, Document, Lod, Statement, Table, Vertex};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::geometry::{RenderBuffers, Shading};
use crate::mesh::schema::Shape;
use crate::mesh::{Mesh, NO_INDEX};
use crate::pipeline::Workspace;

fn is_finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}

fn finite_or_zero<const N: usize>(values: Option<&[f32; N]>) -> [f32; N] {
    values.copied().filter(|values| is_finite(values)).unwrap_or([0.0; N])
}

impl Document {
    /// A document that draws a mesh's faces and lines. Normals are computed if it lacks any, two-sided materials are
    /// kept, and elements on positions that are not finite are dropped. Textures are for the caller to add.
    pub fn from_mesh(mesh: &Mesh) -> Result<Self> {
        Self::from_mesh_in(mesh, &Workspace::default()).map(|(document, _)| document)
    }

    /// Also gives the number of values that were replaced and elements that were dropped.
    pub(crate) fn from_mesh_in(mesh: &Mesh, workspace: &Workspace) -> Result<(Self, u64)> {
        let mesh = &mesh.subdivided(Shape::Line, workspace)?;
        let normals = mesh.faces().normal_indices();
        let buffers = match normals.is_empty() || normals.contains(&NO_INDEX) {
            true if mesh.names(crate::mesh::Label::Smoothing).is_empty() => {
                RenderBuffers::new(&mesh.with_normals_in(Shading::Smooth, workspace)?, workspace)?
            }
            true => RenderBuffers::new(&mesh.with_normals_in(Shading::Groups, workspace)?, workspace)?,
            false => RenderBuffers::new(mesh, workspace)?,
        };
        let (positions, segments) = (buffers.positions(), mesh.lines().position_indices());
        let total = buffers.indices().len() + segments.len();
        u32::try_from(total).map_err(|_| Error::new(ErrorKind::Limit, format!("OBJ8 cannot hold {total} indices")))?;

        let (mut indices, mut written, mut commands, mut two_sided) =
            (workspace.zeroed::<u32>(total)?, 0, Vec::new(), false);
        for range in buffers.material_ranges() {
            let (offset, triangles) = (written, buffers.indices()[range.indices.clone()].as_chunks::<3>().0);
            for &[a, b, c] in triangles
                .iter()
                .filter(|triangle| triangle.iter().all(|&vertex| is_finite(&positions[vertex as usize])))
            {
                indices[written..written + 3].copy_from_slice(&[a, c, b]);
                written += 3;
            }
            if range.material.is_some_and(|material| mesh.materials()[material].is_double_sided()) != two_sided {
                two_sided = !two_sided;
                commands
                    .push(Command::Attribute(Statement::new(if two_sided { "ATTR_no_cull" } else { "ATTR_cull" }, "")));
            }
            commands.extend(
                (written > offset)
                    .then_some(Command::Triangles { offset: offset as u32, count: (written - offset) as u32 }),
            );
        }
        let mut changed = ((buffers.indices().len() - written) / 3) as u64;

        let (mut line_vertices, offset) = (workspace.zeroed::<ColoredPoint>(segments.len())?, written);
        for ends in segments.as_chunks::<2>().0 {
            let color =
                |index: u32| mesh.colors().get(index as usize).map_or([1.0; 3], |color| finite_or_zero(Some(color)));
            let ends =
                ends.map(|index| ColoredPoint { position: mesh.positions().narrow_at(index), color: color(index) });
            if !ends.iter().all(|end| is_finite(&end.position)) {
                changed += 1;
                continue;
            }
            for end in ends {
                (line_vertices[written - offset], indices[written], written) =
                    (end, (written - offset) as u32, written + 1);
            }
        }
        commands.extend(
            (written > offset).then_some(Command::Lines { offset: offset as u32, count: (written - offset) as u32 }),
        );
        indices.truncate(written);
        line_vertices.truncate(written - offset);

        changed += (buffers.normals().iter().filter(|own| !is_finite(*own)).count()
            + buffers.texcoords().iter().filter(|own| !is_finite(*own)).count()) as u64;
        let vertices = workspace.collect(if offset > 0 { positions.len() } else { 0 }, |vertex| Vertex {
            position: finite_or_zero(positions.get(vertex)),
            normal: finite_or_zero(buffers.normals().get(vertex)),
            texcoord: finite_or_zero(buffers.texcoords().get(vertex)),
        })?;
        let (vertices, indices, line_vertices) =
            (Table::shared(vertices), Table::shared(indices.into_bytes()), Table::shared(line_vertices.into_bytes()));
        Ok((
            Self { vertices, indices, line_vertices, lods: vec![Lod::new(None, commands)], ..Self::default() },
            changed,
        ))
    }
}
