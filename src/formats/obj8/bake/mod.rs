//! Turns a pose into a mesh.

mod palette;

use rayon::prelude::*;

use self::palette::Palette;
use super::{Command, Document, Draw, Matrix, Pose, Vertex};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::geometry::vector::narrow;
use crate::mesh::schema::{ArrayId, List, MOST_VERTICES, Shape};
use crate::mesh::{Label, Mesh};
use crate::pipeline::Workspace;
use crate::storage::block::{Buffer, split_into};
use crate::storage::bytes::{Bytes, blocks};
use crate::text::printable::quoted;

/// A pose may draw this many corners, and this many times the size of its tables. Real files draw each range once or twice.
const FREE_CORNERS: usize = 1 << 24;
const MOST_REUSE: usize = 16;
/// A multiple of every element's size.
const PIECE_CORNERS: usize = 3 << 18;

/// A stretch of one batch. It gets its own copy of each vertex that it uses.
struct Piece<'a> {
    shape: Shape,
    corners: std::ops::Range<usize>,
    matrix: &'a Matrix,
    /// The table's rows that it uses, in order.
    rows: Vec<u32>,
}

impl Document {
    /// The visible triangles, lines and light points of a pose as a mesh, transformed, with counter-clockwise fronts.
    ///
    /// Each combination of texture, two-sidedness and alpha cutoff becomes a material. A pose that draws its tables
    /// over and over is refused before anything is allocated.
    pub fn bake(&self, pose: &Pose) -> Result<Mesh> {
        self.validate()?;
        let mut warnings = Warnings::default();
        let mut mesh = self.bake_valid(pose, &Workspace::default(), None, &mut warnings)?;
        mesh.warnings = warnings.into_vec();
        Ok(mesh)
    }

    pub(crate) fn bake_valid(
        &self,
        pose: &Pose,
        workspace: &Workspace,
        memory_limit: Option<u64>,
        warnings: &mut Warnings,
    ) -> Result<Mesh> {
        let known = if pose.datarefs.is_empty() { Vec::new() } else { self.datarefs() };
        for name in pose.datarefs.keys().filter(|name| known.binary_search(&name.as_str()).is_err()) {
            warnings.add(WarningKind::UnusedDataref, None, || {
                format!("the file does not use the dataref {}", quoted(name.as_bytes()))
            });
        }
        for name in pose.conditions.keys().filter(|name| !self.tests_condition(name)) {
            warnings.add_note(WarningKind::UnusedOption, format!("no IF tests {}", quoted(name.as_bytes())));
        }
        let draws = self.draws(pose)?;
        let (mut pieces, palette) = self.plan(&draws)?;
        let mut mesh = Mesh { assets: self.assets.clone(), ..Mesh::default() };
        let mut vertices = 0;
        for (shape, pieces) in Shape::ALL.into_iter().zip(&mut pieces) {
            let indices = self.index(pieces, &mut vertices, workspace)?;
            let lists = if shape == Shape::Face { &List::ALL[..] } else { &[List::Position] };
            lists.iter().for_each(|&list| mesh.arrays[ArrayId::Indices(shape, list)] = indices.clone());
        }
        let size = 32 * vertices + pieces.iter().flatten().map(|piece| 4 * piece.corners.len()).sum::<usize>();
        memory_limit
            .filter(|&limit| size as u64 > limit)
            .map_or(Ok(()), |limit| Err(Error::over_memory_limit(limit)))?;
        self.copy_vertices(&pieces, vertices, &mut mesh, workspace)?;
        mesh.arrays[ArrayId::Runs(Shape::Face, Label::Material)] = Bytes::new(palette.runs);
        mesh.set_materials(palette.materials)?;
        Ok(mesh)
    }

    /// The pieces of faces, lines and points.
    fn plan<'a>(&self, draws: &'a [Draw]) -> Result<([Vec<Piece<'a>>; 3], Palette)> {
        let budget = FREE_CORNERS + MOST_REUSE * (self.indices.len() + self.light_points.len());
        let (mut pieces, mut palette, mut totals) = (<[Vec<Piece>; 3]>::default(), Palette::new(self), [0; 3]);
        for draw in draws.iter().filter(|draw| draw.visible) {
            let (shape, offset, count) = match *draw.command {
                Command::Triangles { offset, count } if draw.state.is_drawn() => {
                    (Shape::Face, offset as usize, count as usize)
                }
                Command::Lines { offset, count } => (Shape::Line, offset as usize, count as usize),
                Command::Lights { offset, count } => (Shape::Point, offset as usize, count as usize),
                _ => continue,
            };
            let whole = count - count % shape.least_corners();
            if shape == Shape::Face && whole > 0 {
                palette.assign(totals[0] / 3, &draw.state)?;
            }
            totals[shape as usize] += whole;
            if totals.iter().sum::<usize>() > budget {
                return Err(Error::new(
                    ErrorKind::Limit,
                    format!("the pose draws its tables over and over: more than the limit of {budget} corners"),
                ));
            }
            let piece = |block: std::ops::Range<usize>| Piece {
                shape,
                corners: offset + block.start..offset + block.end,
                matrix: &draw.matrix,
                rows: Vec::new(),
            };
            pieces[shape as usize].extend(blocks(whole, PIECE_CORNERS).map(piece));
        }
        Ok((pieces, palette))
    }

    /// The indices of `pieces`, whose vertices follow the `vertices` so far.
    fn index(&self, pieces: &mut [Piece], vertices: &mut usize, workspace: &Workspace) -> Result<Bytes> {
        let mut indices = workspace.zeroed::<u32>(pieces.iter().map(|piece| piece.corners.len()).sum())?;
        let mut targets = split_into(&mut indices, pieces.iter().map(|piece| piece.corners.len()));
        pieces.par_iter_mut().for_each(|piece| piece.find_rows(&self.indices));
        let firsts: Vec<usize> =
            pieces.iter().map(|piece| std::mem::replace(vertices, *vertices + piece.rows.len())).collect();
        if *vertices as u64 > MOST_VERTICES {
            return Err(Error::new(ErrorKind::Limit, format!("the pose needs more than {MOST_VERTICES} vertices")));
        }
        targets
            .par_iter_mut()
            .zip(&*pieces)
            .zip(firsts)
            .for_each(|((target, piece), first)| piece.renumber(&self.indices, first as u32, target));
        Ok(indices.into_bytes())
    }

    fn copy_vertices(
        &self,
        pieces: &[Vec<Piece>; 3],
        count: usize,
        mesh: &mut Mesh,
        workspace: &Workspace,
    ) -> Result<()> {
        let (faces, lengths) = (&pieces[0], || pieces[0].iter().map(|piece| piece.rows.len()));
        let surface: usize = lengths().sum();
        let (mut positions, mut normals) =
            (workspace.zeroed::<[f32; 3]>(count)?, workspace.zeroed::<[f32; 3]>(surface)?);
        let mut texcoords = workspace.zeroed::<[f32; 2]>(surface)?;
        let targets = (
            split_into(&mut positions, lengths()),
            split_into(&mut normals, lengths()),
            split_into(&mut texcoords, lengths()),
        );
        faces.par_iter().zip(targets).for_each(|(piece, (positions, normals, texcoords))| {
            let (table, moves) = (&*self.vertices, *piece.matrix != Matrix::IDENTITY);
            for (place, &row) in piece.rows.iter().enumerate() {
                let Vertex { mut position, mut normal, texcoord } = table[row as usize];
                if moves {
                    position = narrow(piece.matrix.transform_point(position.map(f64::from)));
                    normal = narrow(piece.matrix.transform_direction(normal.map(f64::from)));
                }
                (positions[place], normals[place], texcoords[place]) = (position, normal, texcoord);
            }
        });
        let mut colors: Buffer<[f32; 3]> = workspace.zeroed(if count > surface { count } else { 0 })?;
        colors.fill([1.0; 3]);
        let tables = pieces[1..].iter().zip([&*self.line_vertices, &*self.light_points]);
        let points = tables.flat_map(|(pieces, table)| {
            pieces.iter().flat_map(move |piece| piece.rows.iter().map(move |&row| (piece.matrix, table[row as usize])))
        });
        for (place, (matrix, point)) in (surface..).zip(points) {
            positions[place] = narrow(matrix.transform_point(point.position.map(f64::from)));
            // A light's colour may be a code for its flashing: negative, or near ten.
            colors[place] = point.color.map(|value| value.abs().min(1.0));
        }
        for (id, bytes) in [(ArrayId::Positions, positions.into_bytes()), (ArrayId::Normals, normals.into_bytes())] {
            mesh.arrays[id] = bytes;
        }
        (mesh.arrays[ArrayId::Texcoords], mesh.arrays[ArrayId::Colors]) = (texcoords.into_bytes(), colors.into_bytes());
        Ok(())
    }
}

impl Piece<'_> {
    /// Whether a table over `span` rows costs less than sorting or searching.
    fn is_dense(&self, span: usize) -> bool {
        span <= 8 * self.corners.len()
    }

    fn find_rows(&mut self, indices: &[u32]) {
        if self.shape == Shape::Point {
            return self.rows.extend(self.corners.clone().map(|row| row as u32));
        }
        let own = &indices[self.corners.clone()];
        let (least, greatest) =
            own.iter().fold((u32::MAX, 0), |(least, greatest), &row| (least.min(row), greatest.max(row)));
        if self.is_dense((greatest - least) as usize) {
            let mut is_used = vec![false; (greatest - least) as usize + 1];
            own.iter().for_each(|&row| is_used[(row - least) as usize] = true);
            self.rows = (least..=greatest).zip(is_used).filter_map(|(row, is_used)| is_used.then_some(row)).collect();
        } else {
            self.rows = own.to_vec();
            self.rows.sort_unstable();
            self.rows.dedup();
        }
    }

    fn renumber(&self, indices: &[u32], first: u32, target: &mut [u32]) {
        let least = self.rows[0];
        let span = (self.rows[self.rows.len() - 1] - least) as usize;
        if self.shape == Shape::Point {
            return target.iter_mut().zip(first..).for_each(|(slot, vertex)| *slot = vertex);
        }
        let pairs = target.iter_mut().zip(&indices[self.corners.clone()]);
        if span + 1 == self.rows.len() {
            pairs.for_each(|(slot, &row)| *slot = first + (row - least));
        } else if self.is_dense(span) {
            let mut vertices = vec![0; span + 1];
            self.rows.iter().zip(first..).for_each(|(&row, vertex)| vertices[(row - least) as usize] = vertex);
            pairs.for_each(|(slot, &row)| *slot = vertices[(row - least) as usize]);
        } else {
            pairs.for_each(|(slot, &row)| *slot = first + self.rows.partition_point(|&own| own < row) as u32);
        }
        if self.shape == Shape::Face {
            target.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
    }
}
