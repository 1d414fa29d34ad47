//! What a pose draws, as ranges of the tables. It takes a few bytes a batch.

use super::palette::Palette;
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::mesh::schema::Shape;
use crate::obj8::walk::Site;
use crate::obj8::{Command, Document, Matrix, Pose};

/// A pose may draw this many corners, and this many times the size of its tables. Real files draw each range once or twice.
const FREE_CORNERS: usize = 1 << 24;
const MOST_REUSE: usize = 16;

/// Consecutive batches that move as one. They share their vertices.
pub(super) struct Part {
    pub matrix: Matrix,
    pub corners: usize,
}

/// Consecutive entries of the index table, or of the light points.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub offset: usize,
    /// Where it starts among the corners of its shape.
    pub start: usize,
}

/// The faces, the lines or the points.
#[derive(Default)]
pub(super) struct Layer {
    pub stretches: Vec<Stretch>,
    pub parts: Vec<Part>,
    pub corners: usize,
    /// The first element and the object of each change.
    pub objects: Vec<[u64; 2]>,
}

pub(crate) struct Plan<'a> {
    pub(super) layers: [Layer; 3],
    pub(super) palette: Palette<'a>,
    most_corners: usize,
}

/// A command that draws at least one whole element.
#[derive(Clone, Copy)]
pub(crate) struct Drawn {
    pub shape: Shape,
    offset: usize,
    corners: usize,
}

impl Drawn {
    pub fn of(command: &Command, site: &Site) -> Option<Self> {
        let (shape, offset, count) = match *command {
            Command::Triangles { offset, count } if site.state.is_drawn() => (Shape::Face, offset, count),
            Command::Lines { offset, count } => (Shape::Line, offset, count),
            Command::Lights { offset, count } => (Shape::Point, offset, count),
            _ => return None,
        };
        let corners = count as usize - count as usize % shape.least_corners();
        (corners > 0).then_some(Self { shape, offset: offset as usize, corners })
    }
}

fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    reserve(items, 1).map(|()| items.push(item))
}

impl<'a> Plan<'a> {
    pub fn new(document: &'a Document, pose: &'a Pose, index_count: usize) -> Self {
        Self {
            layers: Default::default(),
            palette: Palette::new(document, pose),
            most_corners: FREE_CORNERS + MOST_REUSE * (index_count + document.light_points.len()),
        }
    }

    pub(super) fn corners(&self) -> usize {
        self.layers.iter().map(|layer| layer.corners).sum()
    }

    pub fn add(&mut self, drawn: Drawn, site: &Site<'a>, matrix: &Matrix, object: Option<usize>) -> Result<()> {
        let Drawn { shape, offset, corners } = drawn;
        if self.corners() + corners > self.most_corners {
            let limit = self.most_corners;
            let message = format!("the pose draws its tables over and over: more than the limit of {limit} corners");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let layer = &mut self.layers[shape as usize];
        let start = layer.corners;
        let element = start / shape.least_corners();
        if shape == Shape::Face {
            self.palette.assign(element, site)?;
        }
        if let Some(object) = object.filter(|&object| layer.objects.last().is_none_or(|run| run[1] != object as u64)) {
            push(&mut layer.objects, [element as u64, object as u64])?;
        }
        if layer.stretches.last().is_none_or(|last| last.offset + (start - last.start) != offset) {
            push(&mut layer.stretches, Stretch { offset, start })?;
        }
        match layer.parts.last_mut().filter(|last| last.matrix == *matrix) {
            Some(last) => last.corners += corners,
            None => push(&mut layer.parts, Part { matrix: *matrix, corners })?,
        }
        layer.corners += corners;
        Ok(())
    }
}

impl Layer {
    /// Whether it draws the start of its table, in order.
    pub fn is_prefix(&self) -> bool {
        matches!(self.stretches[..], [Stretch { offset: 0, .. }])
    }

    /// Has `copy` fill each piece of `target`, which holds the corners from `first` on, from an offset in the table.
    pub fn gather(&self, first: usize, mut target: &mut [u32], copy: impl Fn(usize, &mut [u32])) {
        let mut corner = first;
        let mut next = self.stretches.partition_point(|stretch| stretch.start <= first);
        while !target.is_empty() {
            let stretch = self.stretches[next - 1];
            let end = self.stretches.get(next).map_or(self.corners, |next| next.start);
            let (piece, rest) = target.split_at_mut((end - corner).min(target.len()));
            copy(stretch.offset + corner - stretch.start, piece);
            target = rest;
            corner = end;
            next += 1;
        }
    }
}
