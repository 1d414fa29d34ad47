//! Paints a page of a simplified surface with the original surface.
//!
//! Each original triangle is drawn into the charts near it, by their own projections. A texel takes the mean colour, in
//! linear light, of the layer that lies nearest to the simplified surface. Only points on the original triangles are
//! sampled, so nothing between the charts of the original atlas can get in.

use std::sync::LazyLock;

use super::canvas::{PageCanvas, PartialGrid};
use super::raster::{Barycentric, double_area, for_each_row};
use super::store::{StoredTexture, TexelReader};
use super::unwrap::{AtlasPage, Chart, GUTTER};
use crate::assets::pixels::{Pixels, linear_of_bytes, to_byte, to_srgb};
use crate::diagnostics::error::Result;
use crate::mesh::Bounds;
use crate::ops::patches::{PatchTriangle, SurfacePatch, bounds_of, overlaps, union_of};
use crate::ops::vector::{Vector, dot};

/// Samples that differ by less than this in depth, in texels, are of one layer.
const LAYER_THICKNESS: f32 = 2.0;
/// The original surface is looked for within this many times the error of simplifying, along a chart's direction.
const REACH_PER_ERROR: f64 = 2.5;
/// A bilinear sample stands for a square of original texels of about this side.
const TEXELS_PER_SAMPLE: f64 = 1.4;
const MOST_SAMPLES_A_SIDE: usize = 8;
/// What a clear sample's colour counts for, so that a clear area keeps one.
const LEAST_OPACITY: f32 = 1e-3;
/// The cells of the grid that finds the charts near a triangle, along each axis.
const GRID_SIDE: usize = 16;
const SRGB_STEPS: usize = 1 << 13;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct TexelSum {
    /// The samples' colours times their opacity and weight, and then their opacity times their weight.
    color: [f32; 4],
    weight: f32,
    /// How far the samples' layer is from the simplified surface.
    distance: f32,
}

pub(in crate::ops) struct PageBaker<'a> {
    page: &'a AtlasPage,
    /// The depth of the simplified surface at each texel of a chart or its gutter.
    depths: PartialGrid<f32>,
    sums: Vec<TexelSum>,
    /// How far from the simplified surface the original is looked for, in texels.
    reach: f32,
    grid: ChartGrid,
}

impl<'a> PageBaker<'a> {
    /// `page` is one of `simplified`, which lies within `error` of the original surface.
    pub fn new(page: &'a AtlasPage, simplified: &SurfacePatch, error: f64) -> Result<Self> {
        let mut depths = PartialGrid::new(page.size)?;
        for chart in &page.charts {
            for &triangle in &chart.triangles {
                let (corners, own) =
                    chart.project_triangle(simplified.positions(&simplified.triangles[triangle as usize]));
                let barycentric = Barycentric::new(corners);
                let [least, most] = [own[0].min(own[1]).min(own[2]), own[0].max(own[1]).max(own[2])];
                for_each_row(corners, 0.5, &chart.limits(1), |row, columns| {
                    for column in columns {
                        let weights = barycentric.at(column, row);
                        let index = row * page.size[0] + column;
                        if !depths.is_known[index] || weights.iter().all(|&weight| weight >= 0.0) {
                            depths.set(index, dot(weights, own).max(least).min(most) as f32);
                        }
                    }
                });
            }
        }
        depths.dilate(GUTTER);
        let reach = 2.0 * f64::from(LAYER_THICKNESS) + REACH_PER_ERROR * error / page.texel;
        let grid = ChartGrid::new(&page.charts, (reach + GUTTER as f64) * page.texel);
        Ok(Self { page, sums: PartialGrid::new(page.size)?.values, depths, reach: reach as f32, grid })
    }

    /// The box that holds all original triangles that matter.
    pub fn region(&self) -> Bounds {
        self.grid.bounds
    }

    /// Draws a piece of the original surface, whose triangles index `textures`.
    pub fn add(&mut self, original: &SurfacePatch, textures: &[StoredTexture], reader: &mut TexelReader) -> Result<()> {
        let mut near = Vec::new();
        for triangle in &original.triangles {
            self.grid.charts_near(&bounds_of(original.positions(triangle)).unwrap_or_default(), &mut near);
            for &chart in &near {
                self.draw(
                    &self.page.charts[chart as usize],
                    original,
                    triangle,
                    textures.get(triangle.texture as usize),
                    reader,
                )?;
            }
        }
        Ok(())
    }

    fn draw(
        &mut self,
        chart: &Chart,
        original: &SurfacePatch,
        triangle: &PatchTriangle,
        texture: Option<&StoredTexture>,
        reader: &mut TexelReader,
    ) -> Result<()> {
        let (corners, depths) = chart.project_triangle(original.positions(triangle));
        let signed_area = double_area(corners);
        let area = signed_area.abs() / 2.0;
        let [a, b, c] = original.corners(triangle);
        let texels = texture.map_or(0.0, |texture| texture.texels_in([a.texcoord, b.texcoord, c.texcoord]));
        let samples = (((texels / area).sqrt() / TEXELS_PER_SAMPLE + 0.9) as usize).clamp(1, MOST_SAMPLES_A_SIDE);
        // The back of a thin wall is as near as its front, and must lose against that.
        let handicap = if chart.sees_back(signed_area) { self.reach } else { 0.0 };
        let [us, vs] = [0, 1].map(|axis| [a.texcoord[axis].into(), b.texcoord[axis].into(), c.texcoord[axis].into()]);
        let linear = linear_of_bytes();
        let width = self.page.size[0];
        let mut sample = |[column, row]: [usize; 2], weights: Vector, weight: f32| -> Result<()> {
            let index = row * width + column;
            let offset = (dot(weights, depths) as f32 - self.depths.values[index]).abs();
            let distance = offset + handicap;
            let sum = &mut self.sums[index];
            if !self.depths.is_known[index]
                || offset > self.reach
                || (sum.weight > 0.0 && distance > sum.distance + LAYER_THICKNESS)
            {
                return Ok(());
            }
            if sum.weight == 0.0 || distance < sum.distance - LAYER_THICKNESS {
                *sum = TexelSum { color: [0.0; 4], weight: 0.0, distance };
            }
            let [red, green, blue, alpha] = match texture {
                Some(texture) => reader.sample(texture, [dot(weights, us), dot(weights, vs)])?,
                None => {
                    [0, 1, 2, 3].map(|own| (dot(weights, [a, b, c].map(|corner| corner.color[own].into())) + 0.5) as u8)
                }
            };
            let share = weight * (f32::from(alpha) / 255.0 + LEAST_OPACITY);
            let color = [linear[usize::from(red)], linear[usize::from(green)], linear[usize::from(blue)], 1.0];
            for (total, value) in sum.color.iter_mut().zip(color) {
                *total += value * share;
            }
            sum.weight += weight;
            Ok(())
        };
        let scale = samples as f64;
        let scaled = [0, 1, 2].map(|corner| [corners[corner][0] * scale, corners[corner][1] * scale]);
        let barycentric = Barycentric::new(scaled);
        let weight = 1.0 / (samples * samples) as f32;
        // A division for each sample would cost as much as the rest of it. This is exact for any page.
        let reciprocal = (1usize << 24).div_ceil(samples) as u64;
        let texel_of = |sample: usize| ((sample as u64 * reciprocal) >> 24) as usize;
        let mut outcome = None;
        for_each_row(scaled, 0.0, &chart.limits(samples), |row, mut columns| {
            if outcome.as_ref().is_none_or(Result::is_ok) {
                outcome = Some(columns.try_for_each(|column| {
                    sample([texel_of(column), texel_of(row)], barycentric.at(column, row), weight)
                }));
            }
        });
        outcome.unwrap_or_else(|| {
            // The triangle fell between the samples. In a chart of a few texels, such triangles may be all there is.
            let centre = [0, 1].map(|axis| (corners[0][axis] + corners[1][axis] + corners[2][axis]) / 3.0);
            let place = centre.map(|own| own as usize);
            let is_inside = chart.limits(1).iter().zip(place).all(|(limits, own)| limits.contains(&own));
            let weight = (area as f32).clamp(1e-6, weight) / 8.0;
            if is_inside && centre[0].min(centre[1]) >= 0.0 { sample(place, [1.0 / 3.0; 3], weight) } else { Ok(()) }
        })
    }

    /// The page, in RGBA.
    pub fn finish(self) -> Result<Pixels> {
        static SRGB: LazyLock<Vec<u8>> =
            LazyLock::new(|| (0..=SRGB_STEPS).map(|step| to_byte(to_srgb(step as f32 / SRGB_STEPS as f32))).collect());
        let srgb = &SRGB[..];
        let mut canvas = PageCanvas::new(self.page.size)?;
        for (index, sum) in self.sums.iter().enumerate().filter(|(_, sum)| sum.weight > 0.0) {
            let [red, green, blue, opacity] = sum.color;
            let scale = SRGB_STEPS as f32 / opacity;
            let byte = |total: f32| srgb[((total * scale + 0.5) as u32 as usize).min(SRGB_STEPS)];
            canvas.set(index, [byte(red), byte(green), byte(blue), to_byte(opacity / sum.weight - LEAST_OPACITY)]);
        }
        drop(self);
        canvas.into_pixels()
    }
}

/// Finds the charts that a box comes near.
struct ChartGrid {
    bounds: Bounds,
    cells_per_unit: Vector,
    cells: Vec<Vec<u32>>,
    /// The bounds of each chart, with the margin.
    chart_bounds: Vec<Bounds>,
}

impl ChartGrid {
    fn new(charts: &[Chart], margin: f64) -> Self {
        let widened =
            |chart: &Chart| [chart.bounds[0].map(|own| own - margin), chart.bounds[1].map(|own| own + margin)];
        let chart_bounds: Vec<Bounds> = charts.iter().map(widened).collect();
        let bounds = union_of(chart_bounds.iter().copied().map(Some)).unwrap_or_default();
        let cells_per_unit = [0, 1, 2].map(|axis| GRID_SIDE as f64 / (bounds[1][axis] - bounds[0][axis]));
        let mut grid = Self { bounds, cells_per_unit, cells: Vec::new(), chart_bounds };
        let mut cells = vec![Vec::new(); GRID_SIDE.pow(3)];
        for (chart, bounds) in (0..).zip(&grid.chart_bounds) {
            grid.for_each_cell(bounds, |cell| cells[cell].push(chart));
        }
        grid.cells = cells;
        grid
    }

    #[inline]
    fn for_each_cell(&self, bounds: &Bounds, mut visit: impl FnMut(usize)) {
        let cell = |end: usize, axis: usize| {
            (((bounds[end][axis] - self.bounds[0][axis]) * self.cells_per_unit[axis]) as u32 as usize)
                .min(GRID_SIDE - 1)
        };
        for x in cell(0, 0)..cell(1, 0) + 1 {
            for y in cell(0, 1)..cell(1, 1) + 1 {
                for z in cell(0, 2)..cell(1, 2) + 1 {
                    visit((x * GRID_SIDE + y) * GRID_SIDE + z);
                }
            }
        }
    }

    fn charts_near(&self, bounds: &Bounds, charts: &mut Vec<u32>) {
        charts.clear();
        if !overlaps(bounds, &self.bounds, 0.0) {
            return;
        }
        self.for_each_cell(bounds, |cell| {
            charts.extend(
                self.cells[cell].iter().filter(|&&chart| overlaps(bounds, &self.chart_bounds[chart as usize], 0.0)),
            );
        });
        charts.sort_unstable();
        charts.dedup();
    }
}
