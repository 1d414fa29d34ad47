//! Cuts one polygon of n corners into n − 2 triangles that keep its winding.

use std::cmp::Ordering;
use std::f64::consts::{PI, TAU};

use earcut::Earcut;

use super::vector::{Vector, dot, polygon_normal, sub, triangle_normal};

/// Ear clipping takes quadratic time: seconds at this size.
pub(super) const MOST_CONCAVE_CORNERS: usize = 1 << 17;

/// Up to this size, ear clipping is quick whatever the outline.
const MOST_SMALL_CORNERS: usize = 64;

/// Scratch, reused from polygon to polygon.
#[derive(Default)]
pub(super) struct Triangulator {
    flat: Vec<[f64; 2]>,
    clipper: Earcut<f64>,
    ears: Vec<u32>,
    /// How far rounding to f32 can have moved a corner.
    rounding: f64,
}

/// Twice the signed area.
fn turn(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn turns_back(a: [f64; 2], b: [f64; 2], c: [f64; 2]) -> bool {
    (b[0] - a[0]) * (c[0] - b[0]) + (b[1] - a[1]) * (c[1] - b[1]) <= 0.0
}

fn fan(corners: usize, mut emit: impl FnMut([usize; 3])) {
    (2..corners).for_each(|last| emit([0, last - 1, last]));
}

impl Triangulator {
    /// Calls `emit` with the three corner numbers of each triangle. `None` if the polygon is too large to cut.
    #[inline]
    pub fn cut(
        &mut self,
        corners: usize,
        point: impl Fn(usize) -> Vector,
        mut emit: impl FnMut([usize; 3]),
    ) -> Option<()> {
        match corners {
            3 => emit([0, 1, 2]),
            4 => cut_quad([0, 1, 2, 3].map(point)).into_iter().for_each(emit),
            _ if self.flatten(corners, point)? && !self.is_convex() => match () {
                () if corners > MOST_SMALL_CORNERS && self.cut_monotone(&mut emit) => {}
                () if self.has_bad_turning_number() => fan(corners, emit),
                () => (corners <= MOST_CONCAVE_CORNERS).then(|| self.clip_ears(&mut emit))?,
            },
            _ => fan(corners, emit),
        }
        Some(())
    }

    /// Projects the polygon along its normal's main axis, counter-clockwise. False if it has no usable plane.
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

    /// Cuts, in linear time, an outline of two chains that both advance along its longer axis. False, with nothing
    /// emitted, for any other.
    ///
    /// That covers those that are convex but for straight stretches and the dents that rounding leaves, where a fan
    /// would have flat or flipped triangles.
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

        // Both chains merged, each corner with whether it is on the chain that follows the winding.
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

        // Corners in rising order have the polygon's winding.
        let rising = |mut triangle: [usize; 3]| {
            triangle.sort_unstable();
            triangle
        };
        let mut waiting = sweep[..2].to_vec();
        for &(corner, forward) in &sweep[2..] {
            let top = waiting[waiting.len() - 1];
            if top.1 != forward {
                waiting.windows(2).for_each(|pair| emit(rising([pair[0].0, pair[1].0, corner])));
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
        waiting.windows(2).for_each(|pair| emit(rising([pair[0].0, pair[1].0, last])));
        true
    }

    /// Whether a large outline does not turn around exactly once. It then crosses itself, so that no cut is right, and
    /// the clipper would take cubic time to find that out.
    fn has_bad_turning_number(&self) -> bool {
        if self.flat.len() <= MOST_SMALL_CORNERS {
            return false;
        }
        let pairs = self.flat.iter().zip(self.flat.iter().cycle().skip(1));
        let edges = pairs.map(|(from, to)| [to[0] - from[0], to[1] - from[1]]).filter(|&edge| edge != [0.0; 2]);
        let mut total = 0.0;
        let mut reversals = 0.0;
        for (a, b) in edges.clone().zip(edges.cycle().skip(1)) {
            // A turn right back could go either way.
            match turn([0.0; 2], a, b).atan2(a[0] * b[0] + a[1] * b[1]) {
                angle if angle.abs() > PI - 1e-3 => reversals += 1.0,
                angle => total += angle,
            }
        }
        (total - TAU).abs() > PI * (reversals + 0.5)
    }

    /// The clipper may flip triangles, and drops collinear and repeated corners. Corners in rising order always have
    /// the polygon's winding, and the gaps between the clipper's triangles are filled with flat ones.
    fn clip_ears(&mut self, emit: &mut dyn FnMut([usize; 3])) {
        self.clipper.earcut(self.flat.iter().copied(), &[], &mut self.ears);
        let ears = self.ears.as_chunks_mut::<3>().0;
        ears.iter_mut().for_each(|ear| ear.sort_unstable());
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
                chords.extend((next - corner > 1).then_some((corner, next)));
                while let [.., a, b] = gap[..]
                    && turn(self.flat[a], self.flat[b], self.flat[next]) == 0.0
                {
                    emit([a, b, next]);
                    gap.pop();
                }
                gap.push(next);
                corner = next;
            }
            gap[1..].windows(2).for_each(|pair| emit([first, pair[0], pair[1]]));
        }
    }
}

/// Takes the diagonal whose triangles both face the way the quad does.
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
