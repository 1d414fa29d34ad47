//! Cuts one polygon of n corners into n − 2 triangles that keep its winding.

use std::cmp::Ordering;
use std::f64::consts::{PI, TAU};

use earcut::Earcut;

use super::vector::{Vector, dot, polygon_normal, sub, triangle_normal};

/// Ear clipping takes quadratic time, and needs seconds at this size.
pub(super) const MOST_CONCAVE_CORNERS: usize = 1 << 17;

/// Up to this size, ear clipping is quick whatever the outline.
const MOST_SMALL_CORNERS: usize = 64;

/// Triangulates polygons, and reuses its buffers from one to the next.
#[derive(Default)]
pub(super) struct Triangulator {
    /// The polygon's corners, projected onto a plane.
    flat: Vec<[f64; 2]>,
    clipper: Earcut<f64>,
    ears: Vec<u32>,
    /// How far rounding to f32 can have moved a corner.
    rounding: f64,
}

/// Twice the signed area of a triangle. It is positive if the path from `a` through `b` to `c` turns left.
fn turn(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn turns_back(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> bool {
    (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]) <= 0.0
}

fn fan(corners: usize, mut emit: impl FnMut([usize; 3])) {
    for last in 2..corners {
        emit([0, last - 1, last]);
    }
}

impl Triangulator {
    /// Calls `emit` with the three corner numbers of each triangle. Returns `None` if the polygon is too large to cut.
    #[inline]
    pub fn cut(
        &mut self,
        corners: usize,
        point: impl Fn(usize) -> Vector,
        mut emit: impl FnMut([usize; 3]),
    ) -> Option<()> {
        match corners {
            3 => emit([0, 1, 2]),
            4 => {
                for triangle in cut_quad([0, 1, 2, 3].map(point)) {
                    emit(triangle);
                }
            }
            _ if self.flatten(corners, point)? && !self.is_convex() => {
                if corners > MOST_SMALL_CORNERS && self.cut_monotone(&mut emit) {
                    return Some(());
                }
                if self.has_bad_turning_number() {
                    fan(corners, emit);
                } else if corners <= MOST_CONCAVE_CORNERS {
                    self.clip_ears(&mut emit);
                } else {
                    return None;
                }
            }
            _ => fan(corners, emit),
        }
        Some(())
    }

    /// Projects the polygon along the main axis of its normal, so that it runs counter-clockwise. Returns false if it
    /// has no usable plane, and `None` if memory runs out.
    fn flatten(&mut self, corners: usize, point: impl Fn(usize) -> Vector) -> Option<bool> {
        let normal = polygon_normal(corners, &point);
        let axis = (0..3).max_by(|&a, &b| normal[a].abs().total_cmp(&normal[b].abs())).unwrap_or(0);
        let (across, up) = if normal[axis] > 0.0 { (axis + 1, axis + 2) } else { (axis + 2, axis + 1) };
        self.flat.clear();
        self.flat.try_reserve(corners).ok()?;
        self.flat.extend(
            (0..corners).map(|corner| sub(point(corner), point(0))).map(|offset| [offset[across % 3], offset[up % 3]]),
        );
        let largest =
            (0..corners).map(&point).flat_map(|own| [own[across % 3], own[up % 3]]).map(f64::abs).fold(0.0, f64::max);
        self.rounding = largest * f64::from(f32::EPSILON);
        Some(dot(normal, normal).is_normal())
    }

    fn is_convex(&self) -> bool {
        let points = &self.flat;
        let count = points.len();
        let turns_left = (0..count)
            .all(|corner| turn(points[corner], points[(corner + 1) % count], points[(corner + 2) % count]) > 0.0);
        turns_left && (2..count).all(|last| turn(points[0], points[last - 1], points[last]) > 0.0)
    }

    /// Triangulates a polygon that is monotone along its longer axis, in linear time. For any other polygon it emits
    /// nothing and returns false.
    ///
    /// This covers polygons that are convex except for collinear corners and the dents that rounding leaves, where a
    /// fan would have degenerate or flipped triangles.
    fn cut_monotone(&self, emit: &mut dyn FnMut([usize; 3])) -> bool {
        let points = &self.flat;
        let count = points.len();
        let extent = |axis: usize| {
            let values = points.iter().map(|point| point[axis]);
            values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
        };
        let axis = usize::from(extent(1) > extent(0));
        let place = |corner: usize| (points[corner][axis], points[corner][1 - axis]);
        let compare = |a: &usize, b: &usize| place(*a).partial_cmp(&place(*b)).unwrap_or(Ordering::Equal);
        let first = (0..count).min_by(compare).unwrap_or(0);
        let last = (0..count).max_by(compare).unwrap_or(0);
        let step = |corner: usize, forward: bool| (corner + if forward { 1 } else { count - 1 }) % count;

        // Merge the two chains in order along the axis. Each corner is paired with whether its chain follows the
        // winding.
        let mut sweep = vec![(first, true)];
        let mut heads = [step(first, false), step(first, true)];
        let mut reached = [place(first).0; 2];
        while heads != [last; 2] {
            let forward = heads[0] == last || (heads[1] != last && place(heads[1]) <= place(heads[0]));
            let chain = usize::from(forward);
            let along = place(heads[chain]).0;
            if along < reached[chain] - 4.0 * self.rounding {
                return false;
            }
            reached[chain] = reached[chain].max(along);
            sweep.push((heads[chain], forward));
            heads[chain] = step(heads[chain], forward);
        }

        // A triangle whose corner numbers are in rising order has the polygon's winding.
        let rising = |mut triangle: [usize; 3]| {
            triangle.sort_unstable();
            triangle
        };
        let mut waiting = sweep[..2].to_vec();
        for &(corner, forward) in &sweep[2..] {
            let top = waiting[waiting.len() - 1];
            if top.1 != forward {
                for pair in waiting.windows(2) {
                    emit(rising([pair[0].0, pair[1].0, corner]));
                }
                waiting.clear();
                waiting.push(top);
            }
            while let [.., (a, _), (b, _)] = waiting[..]
                && let ear = rising([a, b, corner])
                && let area = turn(points[ear[0]], points[ear[1]], points[ear[2]])
                && (area > 0.0 || (area == 0.0 && turns_back(points[a], points[b], points[corner])))
            {
                emit(ear);
                waiting.pop();
            }
            waiting.push((corner, forward));
        }
        for pair in waiting.windows(2) {
            emit(rising([pair[0].0, pair[1].0, last]));
        }
        true
    }

    /// Whether the polygon is large and its turning number is not 1. It then intersects itself, so no triangulation is
    /// right, and ear clipping would take cubic time to find that out.
    fn has_bad_turning_number(&self) -> bool {
        if self.flat.len() <= MOST_SMALL_CORNERS {
            return false;
        }
        let pairs = self.flat.iter().zip(self.flat.iter().cycle().skip(1));
        let edges = pairs.map(|(from, to)| [to[0] - from[0], to[1] - from[1]]).filter(|&edge| edge != [0.0; 2]);
        let mut total = 0.0;
        let mut reversals = 0.0;
        for (a, b) in edges.clone().zip(edges.cycle().skip(1)) {
            // A turn of 180° could be to the left or to the right, so it widens the tolerance instead.
            match turn([0.0; 2], a, b).atan2(a[0] * b[0] + a[1] * b[1]) {
                angle if angle.abs() > PI - 1e-3 => reversals += 1.0,
                angle => total += angle,
            }
        }
        (total - TAU).abs() > PI * (reversals + 0.5)
    }

    /// Triangulates by ear clipping. `earcut` may flip triangles, so their corners are sorted to restore the winding.
    /// It also drops collinear and repeated corners, so the gaps are filled with degenerate triangles to make n − 2.
    fn clip_ears(&mut self, emit: &mut dyn FnMut([usize; 3])) {
        self.clipper.earcut(self.flat.iter().copied(), &[], &mut self.ears);
        let ears = self.ears.as_chunks_mut::<3>().0;
        for ear in ears.iter_mut() {
            ear.sort_unstable();
        }
        ears.sort_unstable_by_key(|&[first, _, last]| (first, last));
        // The triangle from corner `first` that reaches furthest without passing `last`.
        let widest = |first: usize, last: usize| {
            let end = ears.partition_point(|ear| (ear[0] as usize, ear[2] as usize) <= (first, last));
            ears[..end]
                .last()
                .map(|ear| ear.map(|corner| corner as usize))
                .filter(|ear| ear[0] == first && ear[0] < ear[1] && ear[1] < ear[2])
        };
        let mut chords = vec![(0, self.flat.len() - 1)];
        let mut gap = Vec::new();
        while let Some((first, last)) = chords.pop() {
            if let Some([_, middle, _]) = widest(first, last).filter(|ear| ear[2] == last) {
                emit([first, middle, last]);
                chords.extend([(first, middle), (middle, last)].into_iter().filter(|(from, to)| to - from > 1));
                continue;
            }
            gap.clear();
            gap.push(first);
            let mut corner = first;
            while corner < last {
                let next = widest(corner, last).map_or(corner + 1, |ear| ear[2]);
                if next - corner > 1 {
                    chords.push((corner, next));
                }
                while let [.., a, b] = gap[..]
                    && turn(self.flat[a], self.flat[b], self.flat[next]) == 0.0
                {
                    emit([a, b, next]);
                    gap.pop();
                }
                gap.push(next);
                corner = next;
            }
            for pair in gap[1..].windows(2) {
                emit([first, pair[0], pair[1]]);
            }
        }
    }
}

/// Splits a quad along the diagonal that leaves both triangles facing the way the quad does.
#[inline]
fn cut_quad(points: [Vector; 4]) -> [[usize; 3]; 2] {
    const CUTS: [[[usize; 3]; 2]; 2] = [[[0, 1, 2], [0, 2, 3]], [[0, 1, 3], [1, 2, 3]]];
    let normal = polygon_normal(4, |corner| points[corner]);
    let facing = |cut: [[usize; 3]; 2]| {
        let [one, other] = cut.map(|triangle| dot(triangle_normal(triangle.map(|corner| points[corner])), normal));
        one.min(other)
    };
    let first = facing(CUTS[0]);
    CUTS[usize::from(first <= 0.0 && facing(CUTS[1]) > first)]
}
