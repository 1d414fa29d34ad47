//! Gives a surface new texture coordinates.
//!
//! Each chart is a connected set of triangles that face one of the six directions along the axes, seen flat from that
//! direction. That stretches a slope by at most a factor of two. In return the charts of a terrain or a building are
//! few and large, and any point of the original surface finds its texel by the same projection.

use hashbrown::HashMap;

use super::packing::pack;
use super::raster::{Barycentric, ImagePoint, for_each_row, texcoord};
use crate::diagnostics::error::Result;
use crate::exec::Context;
use crate::mesh::Bounds;
use crate::ops::patches::{SurfacePatch, bounds_of, longest_axis, split_in_half};
use crate::ops::vector::{Vector, dot, triangle_normal};

/// The texels around a chart that are painted too. Two neighbouring charts have twice this between them.
pub(super) const GUTTER: usize = 3;
/// The cosine of the largest angle between a triangle's normal and its chart's direction.
const LEAST_COSINE: f64 = 0.5;
/// A steeper triangle still joins a neighbouring chart if it loses no more texels than this. Its own chart would cost
/// many more in gutters.
const NEGLIGIBLE_TEXELS: f64 = 6.0;
/// Two triangles of a chart that are further apart than this in depth, in texels, must not share a texel.
const LAYER_DISTANCE: f32 = 3.0;
/// Layers must also keep this many texels apart sideways, or filtering would mix them.
const LAYER_MARGIN: f64 = 1.5;
/// Across that margin, one steep layer can rise by this many texels.
const RISE_IN_MARGIN: f32 = 8.0;
/// The share of a page that charts can be expected to fill.
const FILL: f64 = 0.6;
const NONE: u32 = u32::MAX;

pub(super) struct Chart {
    /// The axis that it is seen along, and whether it faces the positive direction of that.
    axis: usize,
    faces_positive: bool,
    pub triangles: Vec<u32>,
    pub bounds: Bounds,
    texels_per_unit: f64,
    /// Its rectangle in the page, with the gutter.
    pub corner: [usize; 2],
    pub size: [usize; 2],
}

impl Chart {
    fn new(surface: &SurfacePatch, direction: usize, triangles: Vec<u32>, texel: f64) -> Self {
        let positions = triangles.iter().flat_map(|&own| surface.positions(&surface.triangles[own as usize]));
        let bounds = bounds_of(positions).unwrap_or_default();
        let axis = direction / 2;
        let side = |step: usize| {
            let across = (axis + step) % 3;
            (((bounds[1][across] - bounds[0][across]) / texel).ceil() as usize).saturating_add(2 * GUTTER)
        };
        let faces_positive = direction.is_multiple_of(2);
        Self {
            axis,
            faces_positive,
            triangles,
            bounds,
            texels_per_unit: 1.0 / texel,
            corner: [0; 2],
            size: [side(1), side(2)],
        }
    }

    /// The place of a point in the page, and its depth in texels.
    #[inline]
    pub fn project(&self, point: Vector) -> (ImagePoint, f64) {
        let along = |axis: usize| (point[axis] - self.bounds[0][axis]) * self.texels_per_unit;
        let [across, down] = [[1, 2], [2, 0], [0, 1]][self.axis];
        let [left, top] = [(self.corner[0] + GUTTER) as f64, (self.corner[1] + GUTTER) as f64];
        ([left + along(across), top + along(down)], along(self.axis))
    }

    #[inline]
    pub fn project_triangle(&self, [a, b, c]: [Vector; 3]) -> ([ImagePoint; 3], Vector) {
        let [(a, first), (b, second), (c, third)] = [self.project(a), self.project(b), self.project(c)];
        ([a, b, c], [first, second, third])
    }

    /// Whether a triangle whose projection has this signed area shows the chart its back.
    #[inline]
    pub fn sees_back(&self, double_area: f64) -> bool {
        (double_area < 0.0) == self.faces_positive
    }

    /// The columns and the rows of its rectangle, where a texel has `samples` samples a side.
    #[inline]
    pub fn limits(&self, samples: usize) -> [std::ops::Range<usize>; 2] {
        let along = |axis: usize| samples * self.corner[axis]..samples * (self.corner[axis] + self.size[axis]);
        [along(0), along(1)]
    }
}

/// Some charts, packed into one image.
pub(in crate::ops) struct AtlasPage {
    pub size: [usize; 2],
    /// The side of a texel, in the surface's units.
    pub texel: f64,
    pub(super) charts: Vec<Chart>,
}

/// The surface with the index of each triangle's page as its texture, and with its coordinates in that page.
pub(in crate::ops) fn mapped_to_pages(surface: &SurfacePatch, pages: &[AtlasPage]) -> SurfacePatch {
    let mut chart_of = vec![[0; 2]; surface.triangles.len()];
    for (number, page) in (0..).zip(pages) {
        for (index, chart) in (0..).zip(&page.charts) {
            for &triangle in &chart.triangles {
                chart_of[triangle as usize] = [number, index];
            }
        }
    }
    surface.retextured(|index, triangle| {
        let [number, chart] = chart_of[index];
        let page = &pages[number as usize];
        let chart = &page.charts[chart as usize];
        (number, surface.positions(triangle).map(|point| texcoord(chart.project(point).0, page.size)))
    })
}

/// Lays a welded surface out in pages of at most `longest_side`, with texels of about the side `texel`. Each page
/// holds one region of the surface.
pub(in crate::ops) fn unwrapped(
    surface: &SurfacePatch,
    texel: f64,
    longest_side: usize,
    context: &Context,
) -> Result<Vec<AtlasPage>> {
    let longest_side = longest_side.max(8 * GUTTER);
    let normals: Vec<Vector> = surface.triangles.iter().map(|own| triangle_normal(surface.positions(own))).collect();
    let mut all: Vec<u32> = (0..surface.triangles.len() as u32).collect();
    let mut waiting = vec![&mut all[..]];
    let mut pages = Vec::new();
    while let Some(triangles) = waiting.pop().filter(|triangles| !triangles.is_empty()) {
        context.check_cancelled()?;
        let positions = triangles.iter().flat_map(|&own| surface.positions(&surface.triangles[own as usize]));
        let bounds = bounds_of(positions).unwrap_or_default();
        let axis = longest_axis(bounds);
        let least_texel = (bounds[1][axis] - bounds[0][axis]) / (longest_side - 2 * GUTTER - 1) as f64;
        let area: f64 = triangles.iter().map(|&own| length(normals[own as usize]) / 2.0).sum();
        let may_fit = least_texel <= texel && area <= FILL * (texel * longest_side as f64).powi(2);
        if may_fit || triangles.len() == 1 {
            let texel = texel.max(least_texel);
            let charts = ChartGrower::new(surface, triangles, &normals, texel).grow();
            if let Some(page) = packed(charts, texel, longest_side) {
                pages.push(page);
                continue;
            }
        }
        let (lower, upper) = split_in_half(triangles, |own| surface.centre(own as usize));
        waiting.extend([upper, lower]);
    }
    Ok(pages)
}

fn packed(mut charts: Vec<Chart>, texel: f64, longest_side: usize) -> Option<AtlasPage> {
    let packing = pack(&charts.iter().map(|chart| chart.size).collect::<Vec<_>>(), longest_side)?;
    for (chart, place) in charts.iter_mut().zip(packing.places) {
        chart.corner = place;
    }
    Some(AtlasPage { size: packing.size, texel, charts })
}

fn length(vector: Vector) -> f64 {
    dot(vector, vector).sqrt()
}

/// The part of a normal along one of the directions +x, -x, +y, -y, +z and -z.
fn along(normal: Vector, direction: usize) -> f64 {
    if direction.is_multiple_of(2) { normal[direction / 2] } else { -normal[direction / 2] }
}

/// Divides some triangles among charts. Within it, a triangle's number is its index in `triangles`.
struct ChartGrower<'a> {
    surface: &'a SurfacePatch,
    triangles: &'a [u32],
    /// Each has the length of twice its triangle's area.
    normals: Vec<Vector>,
    texel: f64,
    /// The triangle across each edge, or [`NONE`].
    neighbours: Vec<[u32; 3]>,
    is_taken: Vec<bool>,
}

impl<'a> ChartGrower<'a> {
    fn new(surface: &'a SurfacePatch, triangles: &'a [u32], normals: &[Vector], texel: f64) -> Self {
        let mut neighbours = vec![[NONE; 3]; triangles.len()];
        let mut open_edges = HashMap::<[u32; 2], (u32, usize)>::new();
        for (number, &triangle) in (0..).zip(triangles) {
            let corners = surface.triangles[triangle as usize].corners;
            for edge in 0..3 {
                let [start, end] = [corners[edge], corners[(edge + 1) % 3]];
                if let Some((other, other_edge)) = open_edges.remove(&[end, start]) {
                    neighbours[number as usize][edge] = other;
                    neighbours[other as usize][other_edge] = number;
                } else {
                    open_edges.insert([start, end], (number, edge));
                }
            }
        }
        let normals = triangles.iter().map(|&own| normals[own as usize]).collect();
        Self { surface, triangles, normals, texel, neighbours, is_taken: vec![false; triangles.len()] }
    }

    fn grow(mut self) -> Vec<Chart> {
        let best =
            |&normal: &Vector| (0..6).max_by(|&a, &b| along(normal, a).total_cmp(&along(normal, b))).unwrap_or(0);
        let directions: Vec<usize> = self.normals.iter().map(best).collect();
        let mut areas = [0.0; 6];
        for (&direction, &normal) in directions.iter().zip(&self.normals) {
            areas[direction] += length(normal);
        }
        // The direction with the most area goes first, and so gets the slopes that two could take.
        let mut order = [0, 1, 2, 3, 4, 5];
        order.sort_by(|&a, &b| f64::total_cmp(&areas[b], &areas[a]));
        let mut charts = Vec::new();
        while self.is_taken.contains(&false) {
            for direction in order {
                for seed in (0..directions.len()).filter(|&seed| directions[seed] == direction) {
                    if !self.is_taken[seed] {
                        charts.push(self.chart_from(seed as u32, direction));
                    }
                }
            }
        }
        charts
    }

    fn chart_from(&mut self, seed: u32, direction: usize) -> Chart {
        self.is_taken[seed as usize] = true;
        let mut members = vec![seed];
        let mut visited = 0;
        while let Some(&member) = members.get(visited) {
            visited += 1;
            for neighbour in self.neighbours[member as usize] {
                let Some(&normal) = self.normals.get(neighbour as usize) else { continue };
                if !self.is_taken[neighbour as usize] && along(normal, direction) >= LEAST_COSINE * length(normal) {
                    self.is_taken[neighbour as usize] = true;
                    members.push(neighbour);
                }
            }
        }
        self.release_hidden(&mut members, direction);
        for index in 0..members.len() {
            for neighbour in self.neighbours[members[index] as usize] {
                let Some(&normal) = self.normals.get(neighbour as usize) else { continue };
                let lost = (length(normal) - along(normal, direction)) / 2.0;
                // A neighbour that is not steep was left out because it meets another layer.
                let is_steep = along(normal, direction) < LEAST_COSINE * length(normal);
                if !self.is_taken[neighbour as usize] && is_steep && lost <= NEGLIGIBLE_TEXELS * self.texel * self.texel
                {
                    self.is_taken[neighbour as usize] = true;
                    members.push(neighbour);
                }
            }
        }
        self.chart_of(&members, direction)
    }

    fn chart_of(&self, members: &[u32], direction: usize) -> Chart {
        Chart::new(
            self.surface,
            direction,
            members.iter().map(|&own| self.triangles[own as usize]).collect(),
            self.texel,
        )
    }

    /// Takes out the triangles that lie over, under or just beside another layer, as on a spiral ramp. The first always stays.
    fn release_hidden(&mut self, members: &mut Vec<u32>, direction: usize) {
        let chart = self.chart_of(members, direction);
        let mut depths = vec![f32::NAN; chart.size[0] * chart.size[1]];
        let mut covered = Vec::new();
        members.retain(|&member| {
            let triangle = &self.surface.triangles[self.triangles[member as usize] as usize];
            let (corners, own_depths) = chart.project_triangle(self.surface.positions(triangle));
            let barycentric = Barycentric::new(corners);
            covered.clear();
            for_each_row(corners, 0.0, &chart.limits(1), |row, columns| {
                let depth = |column: usize| dot(barycentric.at(column, row), own_depths) as f32;
                covered.extend(columns.map(|column| (row * chart.size[0] + column, depth(column))));
            });
            let [least, most] =
                [f64::min, f64::max].map(|pick| own_depths.into_iter().reduce(pick).unwrap_or(0.0) as f32);
            let is_far = |&depth: &f32| depth < least - RISE_IN_MARGIN || depth > most + RISE_IN_MARGIN;
            let mut meets_layer = covered.iter().any(|&(index, depth)| (depths[index] - depth).abs() > LAYER_DISTANCE);
            for_each_row(corners, LAYER_MARGIN, &chart.limits(1), |row, columns| {
                meets_layer |= depths[row * chart.size[0]..][columns].iter().any(is_far);
            });
            if meets_layer {
                self.is_taken[member as usize] = false;
                return false;
            }
            for &(index, depth) in &covered {
                depths[index] = depth;
            }
            true
        });
    }
}
