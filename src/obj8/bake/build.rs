//! Fills a mesh's arrays by a plan. If no document is kept and the pose draws the tables in order, they become the
//! mesh's arrays without a copy.

use super::plan::{BakePlan, ShapePlan};
use super::rows::{BLOCK, Rows, for_each_block};
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::exec::Context;
use crate::exec::storage::block::{Buffer, split_into};
use crate::exec::storage::bytes::Bytes;
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, Shape};
use crate::mesh::{Label, Mesh};
use crate::obj8::{Document, Matrix, Vertex};
use crate::ops::vector::narrow;

/// The `VT` and index tables, as the arrays of a mesh.
#[derive(Default)]
pub(crate) struct VertexArrays {
    pub positions: Buffer<[f32; 3]>,
    pub normals: Buffer<[f32; 3]>,
    pub texcoords: Buffer<[f32; 2]>,
    pub indices: Buffer<u32>,
}

pub(crate) struct PosedMeshBuilder<'a> {
    pub document: &'a Document,
    /// If present, these are used in place of the document's own tables.
    pub arrays: Option<VertexArrays>,
    pub context: &'a Context,
    pub memory_limit: Option<u64>,
}

/// The vertices of a part.
struct Placed<'a> {
    matrix: &'a Matrix,
    rows: Rows,
    first: usize,
}

/// Does `work` on parts of the given sizes. Small parts are bundled into tasks. Large ones run one at a time, since
/// `work` splits them into parallel blocks itself.
fn for_each_part<T: Send>(
    context: &Context,
    parts: impl Iterator<Item = (usize, T)>,
    work: impl Fn(T) -> Result<()> + Sync,
) -> Result<()> {
    let mut large = Vec::new();
    let mut parts = parts.fuse();
    let bundles = std::iter::from_fn(|| {
        let mut bundle = Vec::new();
        let mut total = 0;
        for (size, part) in parts.by_ref() {
            if size > BLOCK {
                large.push(part);
                continue;
            }
            bundle.push(part);
            // A part costs about as much as this many corners, however small it is.
            total += size + 64;
            if total > BLOCK {
                break;
            }
        }
        (!bundle.is_empty()).then_some(bundle)
    });
    context.for_each(bundles, |bundle| bundle.into_iter().try_for_each(&work))?;
    large.into_iter().try_for_each(work)
}

impl PosedMeshBuilder<'_> {
    pub fn build(mut self, plan: BakePlan) -> Result<Mesh> {
        self.check_memory(4 * plan.corners())?;
        let [faces, lines, points] = &plan.shapes;
        // Faces come last, since they may take the table itself.
        let line_corners = self.gather_corners(lines, Shape::Line)?;
        let point_corners = self.gather_corners(points, Shape::Point)?;
        let face_corners = match self.arrays.as_mut().filter(|_| faces.is_prefix()) {
            Some(arrays) => take_prefix(&mut arrays.indices, faces.corners),
            None => self.gather_corners(faces, Shape::Face)?,
        };
        let mut mesh = Mesh::default();
        mesh.set_resolver(self.document.assets.clone());
        mesh.encoding.origin = self.document.origin();
        let mut placed = <[Vec<Placed>; 3]>::default();
        let mut vertices = 0;
        for (shape, mut corners) in Shape::ALL.into_iter().zip([face_corners, line_corners, point_corners]) {
            placed[shape as usize] = self.number(&plan.shapes[shape as usize], shape, &mut corners, &mut vertices)?;
            let indices = corners.into_bytes();
            let lists = if shape == Shape::Face { &List::ALL[..] } else { &[List::Position] };
            lists.iter().for_each(|&list| mesh.arrays[ArrayId::Indices(shape, list)] = indices.clone());
        }
        self.check_memory(4 * plan.corners() + size_of::<Vertex>() * vertices)?;

        let mut arrays = self.face_vertices(&placed[0], vertices)?;
        let colors = self.colored_vertices(&placed, &mut arrays.positions)?;
        mesh.arrays[ArrayId::Positions] = arrays.positions.into_bytes();
        mesh.arrays[ArrayId::Normals] = arrays.normals.into_bytes();
        mesh.arrays[ArrayId::Texcoords] = arrays.texcoords.into_bytes();
        mesh.arrays[ArrayId::Colors] = colors.into_bytes();
        for (shape, shape_plan) in Shape::ALL.into_iter().zip(plan.shapes) {
            mesh.arrays[ArrayId::Runs(shape, Label::Object)] = Bytes::new(shape_plan.objects);
        }
        mesh.arrays[ArrayId::Runs(Shape::Face, Label::Material)] = Bytes::new(plan.material_set.runs);
        mesh.set_materials(plan.material_set.materials)?;
        Ok(mesh)
    }

    fn check_memory(&self, bytes: usize) -> Result<()> {
        match self.memory_limit {
            Some(limit) if bytes as u64 > limit => Err(Error::over_memory_limit(limit)),
            _ => Ok(()),
        }
    }

    /// The table row that each corner refers to.
    fn gather_corners(&self, shape_plan: &ShapePlan, shape: Shape) -> Result<Buffer<u32>> {
        let table: &[u32] = self.arrays.as_ref().map_or(&self.document.indices, |arrays| &arrays.indices);
        let copy = |offset: usize, piece: &mut [u32]| match shape {
            Shape::Point => piece.iter_mut().zip(offset..).for_each(|(slot, row)| *slot = row as u32),
            _ => piece.copy_from_slice(&table[offset..offset + piece.len()]),
        };
        let mut corners = self.context.zeroed(shape_plan.corners)?;
        for_each_block(self.context, corners.chunks_mut(BLOCK).enumerate(), |(block, target)| {
            shape_plan.gather(block * BLOCK, target, copy)
        })?;
        Ok(corners)
    }

    /// Gives each part its own vertices, after the `vertices` so far.
    fn number<'p>(
        &self,
        shape_plan: &'p ShapePlan,
        shape: Shape,
        corners: &mut [u32],
        vertices: &mut usize,
    ) -> Result<Vec<Placed<'p>>> {
        let context = self.context;
        let mut placed = Vec::new();
        reserve(&mut placed, shape_plan.parts.len())?;
        placed.extend(shape_plan.parts.iter().map(|part| Placed {
            matrix: &part.matrix,
            rows: Rows::Span(0..0),
            first: 0,
        }));
        let mut pieces = split_into(corners, shape_plan.parts.iter().map(|part| part.corners));
        let parts = pieces.iter().zip(&mut placed).map(|part| (part.0.len(), part));
        for_each_part(self.context, parts, |(corners, part)| {
            part.rows = Rows::used_by(corners, context)?;
            Ok(())
        })?;
        for part in &mut placed {
            part.first = *vertices;
            *vertices += part.rows.len();
        }
        if *vertices as u64 > MOST_VERTICES {
            return Err(Error::new(ErrorKind::Limit, format!("the pose needs more than {MOST_VERTICES} vertices")));
        }
        let parts = pieces.iter_mut().zip(&placed).map(|part| (part.0.len(), part));
        for_each_part(self.context, parts, |(corners, part)| {
            part.rows.renumber(corners, part.first as u32, shape == Shape::Face, context)
        })?;
        Ok(placed)
    }

    /// The vertices of the faces, posed, with room for `total` positions.
    fn face_vertices(&mut self, parts: &[Placed], total: usize) -> Result<VertexArrays> {
        let count = parts.iter().map(|part| part.rows.len()).sum();
        let keeps_rows = |part: &Placed| matches!(&part.rows, Rows::Span(span) if span.start == part.first);
        let is_in_place = self.arrays.is_some() && count == total && parts.iter().all(keeps_rows);
        let mut target = VertexArrays::default();
        if let Some(arrays) = self.arrays.as_mut().filter(|_| is_in_place) {
            target.positions = take_prefix(&mut arrays.positions, count);
            target.normals = take_prefix(&mut arrays.normals, count);
            target.texcoords = take_prefix(&mut arrays.texcoords, count);
        } else {
            target.positions = self.context.zeroed(total)?;
            target.normals = self.context.zeroed(count)?;
            target.texcoords = self.context.zeroed(count)?;
        }
        let records = &*self.document.vertices;
        let arrays = self.arrays.as_ref().map(|own| (&*own.positions, &*own.normals, &*own.texcoords));
        let vertex = |row: usize| match arrays {
            Some((positions, normals, texcoords)) => {
                Vertex { position: positions[row], normal: normals[row], texcoord: texcoords[row] }
            }
            None => records[row],
        };
        let mut rest = (&mut *target.positions, &mut *target.normals, &mut *target.texcoords);
        let parts = parts.iter().map(|part| {
            let count = part.rows.len();
            (count, (part, front(&mut rest.0, count), front(&mut rest.1, count), front(&mut rest.2, count)))
        });
        for_each_part(self.context, parts, |(part, positions, normals, texcoords)| {
            let blocks = positions.chunks_mut(BLOCK).zip(normals.chunks_mut(BLOCK)).zip(texcoords.chunks_mut(BLOCK));
            for_each_block(self.context, blocks.enumerate(), |(block, ((positions, normals), texcoords))| {
                if !is_in_place {
                    for place in 0..positions.len() {
                        let own = vertex(part.rows.at(block * BLOCK + place));
                        positions[place] = own.position;
                        normals[place] = own.normal;
                        texcoords[place] = own.texcoord;
                    }
                }
                if *part.matrix != Matrix::IDENTITY {
                    for (position, normal) in positions.iter_mut().zip(normals) {
                        *position = narrow(part.matrix.transform_point(position.map(f64::from)));
                        *normal = narrow(part.matrix.transform_direction(normal.map(f64::from)));
                    }
                }
            })
        })?;
        Ok(target)
    }

    /// Places the vertices of lines and light points, and gives the colours of all vertices if there are any such.
    fn colored_vertices(&self, placed: &[Vec<Placed>; 3], positions: &mut [[f32; 3]]) -> Result<Buffer<[f32; 3]>> {
        let [_, lines, points] = placed;
        let mut colors = self.context.zeroed(if lines.len() + points.len() > 0 { positions.len() } else { 0 })?;
        colors.fill([1.0; 3]);
        for (parts, table) in [(lines, &*self.document.line_vertices), (points, &*self.document.light_points)] {
            for part in parts {
                for place in 0..part.rows.len() {
                    let point = table[part.rows.at(place)];
                    positions[part.first + place] = narrow(part.matrix.transform_point(point.position.map(f64::from)));
                    // A light's colour may be a code for its flashing: negative, or near ten.
                    colors[part.first + place] = point.color.map(|value| value.abs().min(1.0));
                }
            }
        }
        Ok(colors)
    }
}

/// Takes the first `length` entries of a column, and drops the rest.
fn take_prefix<T: bytemuck::Pod>(column: &mut Buffer<T>, length: usize) -> Buffer<T> {
    column.truncate(length);
    std::mem::take(column)
}

fn front<'a, T>(items: &mut &'a mut [T], length: usize) -> &'a mut [T] {
    items.split_off_mut(..length).expect("the arrays have room for every part")
}
