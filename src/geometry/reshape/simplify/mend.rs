//! Undoes the pinches that collapses can leave: edges of four triangles, in a surface that had two at each.
//!
//! Usually two of the four belong to a pocket, which is a few triangles squeezed flat, and is dropped. Otherwise two
//! sheets have met, and one of them gets its other diagonal.

use super::patch::{Form, Patch};
use crate::geometry::vector::{Vector, add, dot, sub, triangle_normal};

const MOST_POCKET_TRIANGLES: usize = 16;
/// Above that of two equal triangles at a right angle, as where two solids of the input touch along an edge.
const LEAST_FLATNESS: f64 = 0.72;
/// A pass leaves alone what is next to its own changes.
const MOST_PASSES: usize = 4;

/// `places` gives each vertex the first that has its position. What is thinner than `error` counts as flat.
pub(super) fn mended(patch: &Patch, form: &Form, places: &[u32], mut corners: Vec<u32>, error: f64) -> Vec<u32> {
    for _ in 0..MOST_PASSES {
        let mut mender = Mender::new(patch, form, places, corners.as_chunks_mut().0);
        let has_changed = mender.mend_all(error);
        let mut is_dropped = mender.is_dropped.into_iter().flat_map(|own| [own; 3]);
        corners.retain(|_| is_dropped.next() == Some(false));
        if !has_changed {
            break;
        }
    }
    corners
}

struct Mender<'a> {
    patch: &'a Patch,
    form: &'a Form,
    places: &'a [u32],
    triangles: &'a mut [[u32; 3]],
    /// The triangles at place p are `around[starts[p]..starts[p + 1]]`.
    starts: Vec<u32>,
    around: Vec<u32>,
    /// The places whose triangles are not all known: they are locked, or this pass has changed them.
    is_unsure: Vec<bool>,
    is_dropped: Vec<bool>,
}

impl<'a> Mender<'a> {
    fn new(patch: &'a Patch, form: &'a Form, places: &'a [u32], triangles: &'a mut [[u32; 3]]) -> Self {
        let mut starts = vec![0; places.len() + 1];
        triangles.as_flattened().iter().for_each(|&vertex| starts[places[vertex as usize] as usize] += 1);
        (1..starts.len()).for_each(|place| starts[place] += starts[place - 1]);
        let mut around = vec![0; 3 * triangles.len()];
        for (corner, &vertex) in triangles.as_flattened().iter().enumerate().rev() {
            let start = &mut starts[places[vertex as usize] as usize];
            *start -= 1;
            around[*start as usize] = corner as u32 / 3;
        }
        let mut is_unsure = vec![false; places.len()];
        patch.locked.iter().for_each(|&vertex| is_unsure[places[vertex as usize] as usize] = true);
        let is_dropped = vec![false; triangles.len()];
        Self { patch, form, places, triangles, starts, around, is_unsure, is_dropped }
    }

    fn places_of(&self, triangle: u32) -> [u32; 3] {
        self.triangles[triangle as usize].map(|vertex| self.places[vertex as usize])
    }

    fn edges_of(&self, triangle: u32) -> [[u32; 2]; 3] {
        let [a, b, c] = self.places_of(triangle);
        [[a, b], [b, c], [c, a]]
    }

    /// The triangles on an edge, if all are known.
    fn on(&self, edge: [u32; 2]) -> Option<impl Iterator<Item = u32>> {
        let around =
            |place: u32| &self.around[self.starts[place as usize] as usize..self.starts[place as usize + 1] as usize];
        let end = edge.into_iter().filter(|&end| !self.is_unsure[end as usize]).min_by_key(|&end| around(end).len())?;
        Some(around(end).iter().copied().filter(move |&own| edge.iter().all(|end| self.places_of(own).contains(end))))
    }

    fn point(&self, vertex: u32) -> Vector {
        [0, 1, 2].map(|axis| f32::from_bits(self.patch.vertex(vertex, self.form)[axis]).into())
    }

    fn normal(&self, vertices: [u32; 3]) -> Vector {
        triangle_normal(vertices.map(|vertex| self.point(vertex)))
    }

    fn mend_all(&mut self, error: f64) -> bool {
        let mut has_changed = false;
        for triangle in 0..self.triangles.len() as u32 {
            for edge in self.edges_of(triangle).into_iter().filter(|edge| edge[0] < edge[1]) {
                if self.on(edge).is_some_and(|mut on| on.nth(3).is_some()) {
                    let on: Vec<u32> = self.on(edge).into_iter().flatten().take(9).collect();
                    has_changed |= on.len() < 9 && (self.drop_pocket(edge, &on, error) || self.flip(edge, &on));
                }
            }
        }
        has_changed
    }

    /// The few triangles that close up around `first` without crossing `edge`.
    fn pocket(&self, first: u32, edge: [u32; 2]) -> Option<Vec<u32>> {
        let mut pocket = vec![first];
        let mut next = 0;
        while let Some(&triangle) = pocket.get(next) {
            for own in self.edges_of(triangle).into_iter().filter(|own| !own.iter().all(|end| edge.contains(end))) {
                let [one, other] = self.on(own)?.take(3).collect::<Vec<_>>().try_into().ok()?;
                let neighbour = if one == triangle { other } else { one };
                if !pocket.contains(&neighbour) {
                    pocket.push(neighbour);
                }
            }
            next += 1;
            if pocket.len() > MOST_POCKET_TRIANGLES {
                return None;
            }
        }
        Some(pocket)
    }

    fn drop_pocket(&mut self, edge: [u32; 2], on: &[u32], error: f64) -> bool {
        let is_spare = |pocket: &Vec<u32>| {
            let corners = |&triangle: &u32| self.triangles[triangle as usize];
            let start = self.point(edge[0]);
            let mut area = 0.0;
            let mut volume = 0.0;
            for own in pocket.iter().map(corners) {
                let normal = self.normal(own);
                area += dot(normal, normal).sqrt() / 2.0;
                volume += dot(normal, sub(self.point(own[0]), start)) / 6.0;
            }
            // In a sheet that has triangles for both its sides, every corner looks like a pocket.
            let tips = on
                .iter()
                .filter(|own| !pocket.contains(own))
                .map(|&own| self.places_of(own).iter().fold(0, |all, place| all ^ place));
            let tips: Vec<u32> = tips.collect();
            tips.len() + 2 == on.len()
                && tips.iter().any(|&tip| tip != tips[0])
                && (pocket.len() == 2 || volume.abs() <= area * error)
        };
        let Some(pocket) = on.iter().filter_map(|&first| self.pocket(first, edge)).find(is_spare) else { return false };
        for triangle in pocket {
            self.is_dropped[triangle as usize] = true;
            self.places_of(triangle).into_iter().for_each(|place| self.is_unsure[place as usize] = true);
        }
        true
    }

    /// Gives the other diagonal to the two neighbours on `edge` that it changes least.
    fn flip(&mut self, edge: [u32; 2], on: &[u32]) -> bool {
        // A triangle's vertices from `start` on, if it runs from there to `end`.
        let along = |triangle: u32, [start, end]: [u32; 2]| {
            let first = self.edges_of(triangle).iter().position(|&own| own == [start, end])?;
            Some([0, 1, 2].map(|step| self.triangles[triangle as usize][(first + step) % 3]))
        };
        let candidate = |(one, other): (u32, u32)| {
            let [a, b, c] = along(one, edge)?;
            let [same_b, same_a, d] = along(other, [edge[1], edge[0]])?;
            let diagonal = [c, d].map(|vertex| self.places[vertex as usize]);
            let is_free = diagonal[0] != diagonal[1] && self.on(diagonal)?.next().is_none();
            let before = [self.normal([a, b, c]), self.normal([b, a, d])];
            let after = [[a, d, c], [d, b, c]];
            // The area is the same when the four are in a plane and no triangle turns over.
            let area = |normals: [Vector; 2]| normals.map(|normal| dot(normal, normal).sqrt()).iter().sum::<f64>();
            let sum = add(before[0], before[1]);
            let flatness = dot(sum, sum).sqrt() / area(before).max(area(after.map(|own| self.normal(own))));
            (is_free && [same_a, same_b] == [a, b] && flatness > LEAST_FLATNESS).then_some((
                flatness,
                [one, other],
                after,
            ))
        };
        let pairs = on.iter().flat_map(|&one| on.iter().map(move |&other| (one, other)));
        let Some((_, pair, after)) = pairs.filter_map(candidate).max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return false;
        };
        for (triangle, vertices) in pair.into_iter().zip(after) {
            self.triangles[triangle as usize] = vertices;
            self.places_of(triangle).into_iter().for_each(|place| self.is_unsure[place as usize] = true);
        }
        true
    }
}
