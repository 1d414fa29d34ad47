//! A shaded picture of a mesh, drawn on the CPU.

mod camera;
mod canvas;

use std::ops::{ControlFlow, Range};

use self::camera::Camera;
pub use self::camera::View;
use self::canvas::{Canvas, Spot};
use super::Export;
use crate::diagnostics::error::{Error, Result};
use crate::geometry::vector::triangle_normal;
use crate::mesh::schema::{List, Shape};
use crate::mesh::{Label, Mesh};
use crate::pipeline::Stage;
use crate::storage::bytes::blocks;

const LARGEST_SIDE: u32 = 4096;
const CLAY: [f32; 3] = [0.78, 0.76, 0.72];

/// How [`Options::preview`](crate::Options::preview) frames its picture. The projection is orthographic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preview {
    width: u32,
    height: u32,
    view: View,
    z_up: bool,
}

impl Default for Preview {
    fn default() -> Self {
        Self { width: 1024, height: 768, view: View::default(), z_up: false }
    }
}

impl Preview {
    /// 1024 × 768 pixels, seen from a corner, with Y up.
    pub fn new() -> Self {
        Self::default()
    }

    /// The size in pixels, up to 4096 a side.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { width, height, ..self }
    }

    /// The side that the mesh is seen from.
    pub fn view(self, view: View) -> Self {
        Self { view, ..self }
    }

    /// Whether Z is up, as in most scans and maps, instead of Y.
    pub fn z_up(self, z_up: bool) -> Self {
        Self { z_up, ..self }
    }
}

struct Painter<'a> {
    mesh: &'a Mesh,
    camera: Camera,
    canvas: Canvas<'a>,
}

impl Export<'_> {
    pub fn write_preview(&mut self, mesh: &Mesh, preview: &Preview) -> Result<()> {
        if ![preview.width, preview.height].iter().all(|side| (1..=LARGEST_SIDE).contains(side)) {
            return Err(Error::invalid(format!("a preview's sides must be from 1 to {LARGEST_SIDE} pixels")));
        }
        self.spare_assets(mesh)?;
        self.prepare(mesh)?;
        let (control, size) = (self.control, [preview.width as usize, preview.height as usize]);
        let mesh = &control
            .install(|| mesh.subdivided(Shape::Face, &self.workspace)?.subdivided(Shape::Line, &self.workspace))?;
        let mut samples = Canvas::allocate(size)?;
        let canvas = Canvas::new(samples.as_atomic(), size);
        let camera =
            control.install(|| Ok(Camera::framing(mesh.positions(), preview.view, preview.z_up, canvas.size())))?;
        let painter = Painter { mesh, camera, canvas };

        let count = |shape: Shape| match shape {
            Shape::Point if mesh.is_point_cloud() => mesh.positions().len(),
            _ => mesh.elements(shape).len(),
        };
        let mut work =
            Shape::ALL.into_iter().flat_map(|shape| blocks(count(shape), 1 << 15).map(move |block| (shape, block)));
        let (total, mut done) = (work.clone().count() as u64, 0);
        let paint = |(shape, block), (): &mut ()| {
            painter.paint(shape, block, count(Shape::Point));
            Ok(())
        };
        let count_done = |(): &mut ()| {
            done += 1;
            control.report(Stage::Writing, done, Some(total));
            Ok(ControlFlow::Continue(()))
        };
        control.run(usize::MAX, || Ok(work.next()), paint, count_done, |()| Ok(()))?;

        let png =
            encode(&painter.canvas.pixels(), preview).map_err(|error| Error::io("encode the picture", error.into()))?;
        let output = self.create(self.path)?;
        output.write_at(&png, 0)?;
        self.outputs.push(output);
        Ok(())
    }
}

fn encode(pixels: &[[u8; 3]], preview: &Preview) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, preview.width, preview.height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}

impl Painter<'_> {
    fn paint(&self, shape: Shape, block: Range<usize>, points: usize) {
        let (mesh, positions, colors) = (self.mesh, self.mesh.positions(), self.mesh.colors());
        let spot = |index: u32, base: [f32; 3]| {
            // White is what a vertex without a colour has.
            let own = colors.get(index as usize).filter(|&&color| color != [1.0; 3] || base == CLAY);
            Spot { place: self.camera.project(positions.at(index)), color: own.copied().unwrap_or(base) }
        };
        if mesh.is_point_cloud() {
            let normals = mesh.by_position(List::Normal, mesh.normals());
            for index in block {
                let spot = spot(index as u32, CLAY);
                let light = normals
                    .get(index)
                    .map_or(self.camera.nearness(spot.place), |normal| self.camera.light(normal.map(f64::from)));
                self.canvas.point(spot, light, points);
            }
            return;
        }
        let elements = mesh.elements(shape);
        for run in elements.runs_in(Label::Material, block) {
            let base = run.name.and_then(|material| mesh.materials()[material].color("Kd")).unwrap_or(CLAY);
            let corners = &elements.indices[0]
                [run.elements.start * shape.least_corners()..run.elements.end * shape.least_corners()];
            match shape {
                Shape::Face => corners.as_chunks::<3>().0.iter().for_each(|triangle| {
                    let light = || self.camera.light(triangle_normal(triangle.map(|index| positions.at(index))));
                    self.canvas.triangle(triangle.map(|index| spot(index, base)), light);
                }),
                Shape::Line => corners
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .for_each(|ends| self.canvas.line(ends.map(|index| spot(index, base)))),
                Shape::Point => corners.iter().for_each(|&index| self.canvas.point(spot(index, base), 1.0, points)),
            }
        }
    }
}
