//! Lists what a pose draws as ranges of the tables, so that its size is known before any array is allocated.

use super::material_set::MaterialSet;
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::mesh::schema::Shape;
use crate::obj8::walk::WalkState;
use crate::obj8::{Command, Document, Matrix, Pose};

/// A pose may draw `FREE_CORNERS` corners, plus `MOST_REUSE` times the size of its tables. Real files draw each range
/// once or twice.
const FREE_CORNERS: usize = 1 << 24;
const MOST_REUSE: usize = 16;

/// Consecutive batches that move as one. They share their vertices.
pub(super) struct RigidPart {
    pub matrix: Matrix,
    pub corners: usize,
}

/// Consecutive entries of the index table, or of the light points.
#[derive(Clone, Copy)]
pub(super) struct TableRange {
    pub offset: usize,
    /// Where it starts among the corners of its shape.
    pub start: usize,
}

/// What is drawn of one shape: faces, lines or points.
#[derive(Default)]
pub(super) struct ShapePlan {
    pub ranges: Vec<TableRange>,
    pub parts: Vec<RigidPart>,
    pub corners: usize,
    /// The runs of objects: the first element of each, and its object.
    pub objects: Vec<[u64; 2]>,
}

pub(crate) struct BakePlan<'a> {
    pub(super) shapes: [ShapePlan; 3],
    pub(super) material_set: MaterialSet<'a>,
    most_corners: usize,
}

/// A command that draws at least one whole element.
#[derive(Clone, Copy)]
pub(crate) struct DrawCall {
    pub shape: Shape,
    offset: usize,
    corners: usize,
}

impl DrawCall {
    pub fn of(command: &Command, site: &WalkState) -> Option<Self> {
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
    reserve(items, 1)?;
    items.push(item);
    Ok(())
}

impl<'a> BakePlan<'a> {
    pub fn new(document: &'a Document, pose: &'a Pose, index_count: usize) -> Self {
        Self {
            shapes: Default::default(),
            material_set: MaterialSet::new(document, pose),
            most_corners: FREE_CORNERS + MOST_REUSE * (index_count + document.light_points.len()),
        }
    }

    pub(super) fn corners(&self) -> usize {
        self.shapes.iter().map(|shape_plan| shape_plan.corners).sum()
    }

    pub fn add(&mut self, drawn: DrawCall, site: &WalkState<'a>, matrix: &Matrix, object: Option<usize>) -> Result<()> {
        let DrawCall { shape, offset, corners } = drawn;
        if self.corners() + corners > self.most_corners {
            let limit = self.most_corners;
            let message = format!("the pose draws its tables over and over: more than the limit of {limit} corners");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let shape_plan = &mut self.shapes[shape as usize];
        let start = shape_plan.corners;
        let element = start / shape.least_corners();
        if shape == Shape::Face {
            self.material_set.assign(element, site)?;
        }
        if let Some(object) =
            object.filter(|&object| shape_plan.objects.last().is_none_or(|run| run[1] != object as u64))
        {
            push(&mut shape_plan.objects, [element as u64, object as u64])?;
        }
        if shape_plan.ranges.last().is_none_or(|last| last.offset + (start - last.start) != offset) {
            push(&mut shape_plan.ranges, TableRange { offset, start })?;
        }
        match shape_plan.parts.last_mut().filter(|last| last.matrix == *matrix) {
            Some(last) => last.corners += corners,
            None => push(&mut shape_plan.parts, RigidPart { matrix: *matrix, corners })?,
        }
        shape_plan.corners += corners;
        Ok(())
    }
}

impl ShapePlan {
    /// Whether it draws the start of its table, in order.
    pub fn is_prefix(&self) -> bool {
        matches!(self.ranges[..], [TableRange { offset: 0, .. }])
    }

    /// Fills `target` with the corners from `first` on. `copy` is called for each contiguous piece, with its offset in
    /// the table.
    pub fn gather(&self, first: usize, mut target: &mut [u32], copy: impl Fn(usize, &mut [u32])) {
        let mut corner = first;
        let mut next = self.ranges.partition_point(|range| range.start <= first);
        while !target.is_empty() {
            let range = self.ranges[next - 1];
            let end = self.ranges.get(next).map_or(self.corners, |next| next.start);
            let (piece, rest) = target.split_at_mut((end - corner).min(target.len()));
            copy(range.offset + corner - range.start, piece);
            target = rest;
            corner = end;
            next += 1;
        }
    }
}
