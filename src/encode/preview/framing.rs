//! Chooses the positions that a picture is fitted to: those that are drawn, but for a few that lie far from the rest.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::painter::count;
use super::{BLOCK, BLOCKS_RESIDENT};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::exec::storage::bytes::{Bytes, blocks};
use crate::mesh::Mesh;
use crate::mesh::origin::is_finite;
use crate::mesh::positions::{Bounds, union};
use crate::mesh::schema::Shape;
use crate::ops::vector::{Vector, dot, sub, triangle_normal};

/// How many elements are looked at to find where most of them lie.
const SAMPLE: usize = 1 << 13;
/// Among fewer elements than this, none counts as an outlier.
const LEAST_ELEMENTS: usize = 8;
/// The bulk is what remains of the sample without one in so many at each end of each axis.
const TRIMMED: usize = 50;
/// An outlier lies further from the bulk than this many times its size.
const OUTLIER_DISTANCE: f64 = 3.0;
/// Far faces and lines are framed all the same if they would fill a square of this share of the picture's side. The
/// ground under a detailed model may be only two triangles.
const VISIBLE_SHARE: f64 = 0.01;
/// Positions in a unit of parallel work.
const POSITION_BLOCK: usize = 1 << 16;

pub(super) struct Framed<'a> {
    mesh: &'a Mesh,
    context: &'a Context,
    /// A bit for each position that an element uses. It is empty for a point cloud.
    used: Bytes,
    /// Positions outside it are outliers.
    limits: Option<Bounds>,
    /// Of the framed positions.
    pub bounds: Option<Bounds>,
}

fn contains([low, high]: Bounds, position: Vector) -> bool {
    (0..3).all(|axis| low[axis] <= position[axis] && position[axis] <= high[axis])
}

fn longest_side([low, high]: Bounds) -> f64 {
    sub(high, low).into_iter().fold(0.0, f64::max)
}

fn include(bounds: &mut Option<Bounds>, position: Vector) {
    if !bounds.is_some_and(|bounds| contains(bounds, position)) && is_finite(position) {
        *bounds = union(*bounds, Some([position; 2]));
    }
}

/// What `work` makes of each of `items`, in order, with few of a mapped mesh's pages in memory at a time.
fn map_blocks<T: Send, R: Send>(
    mesh: &Mesh,
    context: &Context,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::new();
    let take = |result| {
        results.push(result);
        if results.len() % BLOCKS_RESIDENT == 0 {
            mesh.release_pages();
        }
        Ok(())
    };
    context.map_in_order(items, |item| Ok(work(item)), take)?;
    mesh.release_pages();
    Ok(results)
}

fn used_positions(mesh: &Mesh, context: &Context) -> Result<Bytes> {
    if mesh.is_point_cloud() {
        return Ok(Bytes::default());
    }
    let mut bits = context.zeroed::<u64>(mesh.positions().len().div_ceil(64))?;
    let words: &[AtomicU64] = bits.as_atomic();
    let lists = Shape::ALL.map(|shape| mesh.elements(shape).position_indices());
    map_blocks(mesh, context, lists.iter().flat_map(|list| list.chunks(3 * BLOCK)), |indices| {
        for &index in indices {
            let (word, bit) = (&words[index as usize / 64], 1 << (index % 64));
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
            }
        }
    })?;
    Ok(bits.into_bytes())
}

/// The box beyond which a position is an outlier, if there is a bulk to compare with.
fn outlier_limits(mesh: &Mesh) -> Option<Bounds> {
    let stride = Shape::ALL.into_iter().map(|shape| count(mesh, shape)).sum::<usize>() / SAMPLE + 1;
    let mut sample = Vec::new();
    for shape in Shape::ALL {
        let indices = mesh.elements(shape).position_indices();
        for (taken, element) in (0..count(mesh, shape)).step_by(stride).enumerate() {
            let first = indices.get(element * shape.least_corners()).copied().unwrap_or(element as u32);
            sample.push(mesh.positions().at(first));
            // The system maps the pages around each one that is read.
            if stride > 1 && taken % 256 == 255 {
                mesh.release_pages();
            }
        }
    }
    sample.retain(|&position| is_finite(position));
    if sample.len() < LEAST_ELEMENTS {
        return None;
    }
    let trimmed = sample.len().div_ceil(TRIMMED);
    let mut bulk = Bounds::default();
    for axis in 0..3 {
        sample.sort_by(|a, b| a[axis].total_cmp(&b[axis]));
        bulk[0][axis] = sample[trimmed][axis];
        bulk[1][axis] = sample[sample.len() - 1 - trimmed][axis];
    }
    let margin = OUTLIER_DISTANCE * longest_side(bulk);
    (margin > 0.0).then(|| [bulk[0].map(|low| low - margin), bulk[1].map(|high| high + margin)])
}

impl<'a> Framed<'a> {
    /// The mesh must be of triangles, line segments and points.
    pub fn of(mesh: &'a Mesh, context: &'a Context, warnings: &mut Warnings) -> Result<Self> {
        let used = used_positions(mesh, context)?;
        let mut framed = Self { mesh, context, used, limits: None, bounds: None };
        let limits = outlier_limits(mesh);
        let parts = framed.fold(|(inside, outside, outliers): &mut (_, _, u64), position| {
            if limits.is_none_or(|limits| contains(limits, position)) {
                include(inside, position);
            } else if is_finite(position) {
                include(outside, position);
                *outliers += 1;
            }
        })?;
        let inside = parts.iter().map(|part| part.0).fold(None, union);
        let outliers: u64 = parts.iter().map(|part| part.2).sum();
        framed.bounds = parts.iter().map(|part| part.1).fold(inside, union);
        if let (Some(limits), Some(all), 1..) = (limits, framed.bounds, outliers)
            && !framed.shows_beyond(limits, VISIBLE_SHARE * longest_side(all))?
        {
            framed.limits = Some(limits);
            framed.bounds = inside;
            let note =
                format!("the picture's frame leaves out the positions that lie far from all the rest: {outliers}");
            warnings.add_note(WarningKind::NotWritten, note);
        }
        Ok(framed)
    }

    /// Folds each block of the framed positions into a value of its own.
    fn fold<T: Default + Send>(&self, add: impl Fn(&mut T, Vector) + Sync) -> Result<Vec<T>> {
        let positions = self.mesh.positions();
        let used: &[u64] = self.used.cast();
        map_blocks(self.mesh, self.context, blocks(positions.len(), POSITION_BLOCK), |block| {
            let mut value = T::default();
            for index in block {
                let position = positions.at(index as u32);
                let is_used = used.get(index / 64).is_none_or(|word| word >> (index % 64) & 1 == 1);
                if is_used && self.limits.is_none_or(|limits| contains(limits, position)) {
                    add(&mut value, position);
                }
            }
            value
        })
    }

    /// Whether the faces that pass `limits` add up to a square of `length`, or the lines that do to that length.
    fn shows_beyond(&self, limits: Bounds, length: f64) -> Result<bool> {
        let norm = |vector: Vector| dot(vector, vector).sqrt();
        let area = self.sum_beyond(Shape::Face, limits, |corners| norm(triangle_normal(corners)) / 2.0)?;
        let lines = self.sum_beyond(Shape::Line, limits, |[from, to]| norm(sub(to, from)))?;
        Ok(area.sqrt() > length || lines > length)
    }

    fn sum_beyond<const N: usize>(
        &self,
        shape: Shape,
        limits: Bounds,
        measure: impl Fn([Vector; N]) -> f64 + Sync,
    ) -> Result<f64> {
        let positions = self.mesh.positions();
        let elements = self.mesh.elements(shape).position_indices().as_chunks::<N>().0;
        let sums = map_blocks(self.mesh, self.context, elements.chunks(BLOCK), |block| {
            let corners = block.iter().map(|indices| indices.map(|index| positions.at(index)));
            let far = corners.filter(|corners| corners.iter().any(|&corner| !contains(limits, corner)));
            far.map(&measure).filter(|own| !own.is_nan()).sum::<f64>()
        })?;
        Ok(sums.into_iter().sum())
    }

    /// The bounds of the framed positions along three other axes.
    pub fn bounds_along(&self, axes: [Vector; 3]) -> Result<Option<Bounds>> {
        let parts = self.fold(|bounds, position| include(bounds, axes.map(|axis| dot(axis, position))))?;
        Ok(parts.into_iter().fold(None, union))
    }
}
