//! Draws large triangles, however many lie over each other, without visiting the samples of hidden ones.
//!
//! The canvas is quartered again and again. Each region passes on only the triangles that touch it, and that are not
//! behind what is drawn there already or behind one that covers all of it.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hashbrown::HashMap;

use super::camera::pixel_of;
use super::canvas::{Canvas, Fragment};
use super::painter::Painter;
use super::triangle::{Area, Triangle};
use crate::diagnostics::error::Result;
use crate::exec::storage::bytes::blocks;
use crate::exec::{Context, Stage};

/// The sides, in samples, of a unit of parallel work and of a region that is not divided further.
const TILE: usize = 256;
const LEAF: usize = 8;
/// Triangles are drawn from near to far in growing batches, so that the early ones hide the later ones.
const FIRST_BATCH: usize = 1 << 10;
const LARGEST_BATCH: usize = 1 << 18;
/// After the first batch, nothing shows behind this many see-through layers, or this many triangles of its outline.
const MOST_LAYERS: usize = 16;
/// Thinner triangles can have the same outline, to a pixel, and yet lie side by side.
const LEAST_TWIN_THICKNESS: f64 = 16.0;
/// Depths that differ by less are equal.
const TIE: f64 = 0.5;

/// A face that waits for the small ones to be drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Large {
    pub depth: u32,
    /// Of two faces in one plane, the later is in front.
    pub face: Reverse<usize>,
}

struct Layer {
    triangle: Triangle,
    face: usize,
    is_opaque: bool,
}

struct Batch<'a> {
    painter: &'a Painter<'a>,
    /// For each leaf, row by row, the depth behind which nothing more can show.
    horizons: &'a [AtomicU32],
    is_first: bool,
}

/// For each outline, the corners' depths in the nearest opaque triangle, and how many triangles have been kept.
type Twins = HashMap<[[u16; 2]; 3], ([f32; 3], usize)>;

pub(super) fn draw(painter: &Painter, mut faces: Vec<Large>, context: &Context) -> Result<()> {
    faces.sort_unstable();
    let [width, height] = painter.canvas.size;
    let tiles = blocks(height, TILE).flat_map(|down| blocks(width, TILE).map(move |across| [across, down.clone()]));
    let leaves = width.div_ceil(LEAF) * height.div_ceil(LEAF);
    let horizons: &Vec<AtomicU32> = &(0..leaves).map(|_| Canvas::EMPTY.into()).collect();
    let mut twins = Twins::new();
    let mut done = 0;
    while done < faces.len() {
        let end = faces.len().min(done + (3 * done).clamp(FIRST_BATCH, LARGEST_BATCH));
        let batch = Batch { painter, horizons, is_first: done == 0 };
        if twins.len() > LARGEST_BATCH {
            twins.clear();
        }
        let layers: Vec<Layer> =
            faces[done..end].iter().filter_map(|own| batch.layer(own.face.0, &mut twins)).collect();
        let layers: Vec<&Layer> = layers.iter().collect();
        context.for_each(tiles.clone(), |tile| {
            batch.draw_region(tile, &layers);
            Ok(())
        })?;
        done = end;
        context.report(Stage::Writing, done as u64, Some(faces.len() as u64));
    }
    Ok(())
}

/// The centre of a region's samples, and how far they reach from it.
fn extent(area: &Area) -> ([f64; 2], [f64; 2]) {
    let centre = area.each_ref().map(|side| (side.start + side.end) as f64 / 2.0);
    (centre, area.each_ref().map(|side| (side.len() - 1) as f64 / 2.0))
}

impl Batch<'_> {
    /// `None` if nearer triangles have the same outline. Along its sides no region could tell that it is hidden.
    fn layer(&self, face: usize, twins: &mut Twins) -> Option<Layer> {
        let mut corners = self.painter.corners(face);
        let triangle = Triangle::new(corners, &self.painter.canvas)?;
        let is_opaque = self.painter.is_opaque(face);
        if triangle.thickness() >= LEAST_TWIN_THICKNESS {
            corners.sort_by_key(|&corner| pixel_of(corner));
            let depths = corners.map(|corner| corner[2] as f32);
            let (nearest, kept) = twins.entry(corners.map(pixel_of)).or_insert(([f32::INFINITY; 3], 0));
            let is_behind = depths.iter().zip(&*nearest).all(|(own, nearest)| own >= nearest);
            if !self.is_first && (is_behind || *kept >= MOST_LAYERS) {
                return None;
            }
            *kept += 1;
            if is_opaque && nearest[0].is_infinite() {
                *nearest = depths;
            }
        }
        Some(Layer { triangle, face, is_opaque })
    }

    fn draw_region(&self, area: Area, layers: &[&Layer]) {
        let layers = self.visible(&area, layers);
        if layers.is_empty() {
            return;
        }
        if area.iter().all(|side| side.len() <= LEAF) {
            return self.draw_leaf(&area, layers);
        }
        let halves = area.map(|side| {
            let middle = side.start + side.len().div_ceil(LEAF) / 2 * LEAF;
            [side.start..middle, middle..side.end].into_iter().filter(|half| !half.is_empty())
        });
        for down in halves[1].clone() {
            halves[0].clone().for_each(|across| self.draw_region([across, down.clone()], &layers));
        }
    }

    /// The layers that may show in a region.
    fn visible<'l>(&self, area: &Area, layers: &[&'l Layer]) -> Vec<&'l Layer> {
        let (centre, half) = extent(area);
        let horizons = self.horizons(area).map(|horizon| horizon.load(Relaxed));
        let farthest = if self.is_first { Canvas::EMPTY } else { horizons.fold(0, u32::max) };
        let order = |layer: &Layer| (layer.triangle.depth.at(centre[0], centre[1]) as u32, Reverse(layer.face));
        let mut touching = Vec::new();
        let mut cover: Option<&Layer> = None;
        let mut veils = Vec::new();
        for &layer in layers {
            let Triangle { bounds, depths, depth, sides, .. } = &layer.triangle;
            let is_beside = |axis: usize| bounds[axis].end <= area[axis].start || bounds[axis].start >= area[axis].end;
            if is_beside(0)
                || is_beside(1)
                || depths[0].max(depth.extremes(centre, half)[0]) > f64::from(farthest) + 1.0
            {
                continue;
            }
            let sides = sides.map(|side| side.extremes(centre, half));
            // The margin is far above the rounding, and far below a sample.
            if sides.iter().any(|[_, greatest]| *greatest < -1e-6) {
                continue;
            }
            touching.push(layer);
            match sides.iter().all(|[least, _]| *least > 1e-6) {
                true if layer.is_opaque && cover.is_none_or(|cover| order(layer) < order(cover)) => cover = Some(layer),
                true if !layer.is_opaque => veils.push(layer),
                _ => {}
            }
        }
        let by_deepest = |own: &&Layer| (own.triangle.depth.extremes(centre, half)[1] as u32, Reverse(own.face));
        let last_veil =
            (veils.len() > MOST_LAYERS).then(|| *veils.select_nth_unstable_by_key(MOST_LAYERS - 1, by_deepest).1);
        for cover in cover.into_iter().chain(last_veil) {
            let deepest = cover.triangle.depth.extremes(centre, half)[1];
            if !cover.is_opaque {
                self.lower_horizons(area, deepest as u32);
                if self.is_first {
                    continue;
                }
            }
            touching.retain(|layer| {
                let gap = layer.triangle.depth.less(cover.triangle.depth).extremes(centre, half)[0];
                let gap = gap.max(layer.triangle.depths[0] - deepest);
                gap < -TIE || (gap < TIE && layer.face >= cover.face)
            });
        }
        touching
    }

    fn horizons(&self, area: &Area) -> impl Iterator<Item = &AtomicU32> {
        let [across, down] = area.each_ref().map(|side| side.start / LEAF..side.end.div_ceil(LEAF));
        let rows = self.horizons.chunks(self.painter.canvas.size[0].div_ceil(LEAF));
        rows.skip(down.start).take(down.len()).flat_map(move |row| &row[across.clone()])
    }

    fn lower_horizons(&self, area: &Area, depth: u32) {
        for horizon in self.horizons(area) {
            horizon.fetch_min(depth, Relaxed);
        }
    }

    fn draw_leaf(&self, area: &Area, mut layers: Vec<&Layer>) {
        let (centre, _) = extent(area);
        layers.sort_by_cached_key(|own| (own.triangle.depth.at(centre[0], centre[1]) as u32, Reverse(own.face)));
        let canvas = &self.painter.canvas;
        let mut nearest = [[None::<(Large, Fragment)>; LEAF]; LEAF];
        for &Layer { ref triangle, face, .. } in layers {
            let mut facet = None;
            triangle.scan(area, |sample @ [x, y], depth| {
                let best = &mut nearest[y - area[1].start][x - area[0].start];
                let own = Large { depth, face: Reverse(face) };
                if best.is_none_or(|best| own < best.0) && depth <= canvas.depth(sample) {
                    let facet = facet.get_or_insert_with(|| self.painter.facet(face, triangle));
                    *best = facet.fragment(triangle, sample, depth).map(|fragment| (own, fragment)).or(*best);
                }
            });
        }
        let mut farthest = 0;
        for (y, row) in area[1].clone().zip(nearest) {
            for (x, best) in area[0].clone().zip(row) {
                best.into_iter().for_each(|(_, fragment)| canvas.plot([x, y], fragment));
                farthest = farthest.max(canvas.depth([x, y]));
            }
        }
        self.lower_horizons(area, farthest);
    }
}
