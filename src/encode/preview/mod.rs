//! A shaded picture of a mesh, drawn on the CPU.

mod camera;
mod canvas;
mod color_by;
mod facet;
mod framing;
mod layers;
mod painter;
mod swatch;
mod triangle;

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};

use self::camera::Camera;
pub use self::camera::View;
use self::canvas::Canvas;
use self::color_by::{PropertyName, colored};
use self::framing::Framed;
use self::painter::{Painter, count};
use self::swatch::Swatches;
use super::Encoder;
use crate::diagnostics::error::{Error, Result, reserve};
use crate::diagnostics::warning::Warnings;
use crate::exec::storage::bytes::blocks;
use crate::exec::{Context, Stage};
use crate::mesh::Mesh;
use crate::mesh::far::is_z_up_map;
use crate::mesh::schema::Shape;
use crate::ops::Up;
use crate::ops::vector::add;

const LARGEST_SIDE: u32 = 4096;
/// With more faces than this, each is smaller than a pixel, and computing smooth normals would change nothing.
const MOST_SMOOTHED: usize = 1 << 22;
/// Elements in a unit of parallel work, and the units after which the pages of a mapped mesh are given back.
const BLOCK: usize = 1 << 14;
const BLOCKS_RESIDENT: usize = 128;

/// How [`Options::preview`](crate::Options::preview) frames its picture. The projection is orthographic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preview {
    width: u32,
    height: u32,
    view: View,
    /// `None` leaves it to the coordinates.
    z_up: Option<bool>,
    color_by: Option<PropertyName>,
}

impl Default for Preview {
    fn default() -> Self {
        Self { width: 1024, height: 768, view: View::default(), z_up: None, color_by: None }
    }
}

impl Preview {
    /// 1024 × 768 pixels, seen from a corner.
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

    /// Colours the mesh by a property of its positions or faces, or by `x`, `y` or `z`, from violet for the least value
    /// to yellow for the greatest. Drawing fails if there is no such property, or if the name is past 128 bytes.
    pub fn color_by(self, property: &str) -> Self {
        Self { color_by: Some(PropertyName::new(property)), ..self }
    }

    /// With the up axis that the caller gave for the input, if any.
    pub(crate) fn or_up(self, up: Option<Up>) -> Self {
        Self { z_up: up.map(|axis| axis == Up::Z), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(name) = &self.color_by {
            name.get()?;
        }
        match [self.width, self.height].iter().all(|side| (1..=LARGEST_SIDE).contains(side)) {
            true => Ok(()),
            false => Err(Error::invalid(format!("a preview's sides must be from 1 to {LARGEST_SIDE} pixels"))),
        }
    }

    fn camera(&self, mesh: &Mesh, size: [usize; 2], context: &Context, warnings: &mut Warnings) -> Result<Camera> {
        let framed = Framed::of(mesh, context, warnings)?;
        let origin = mesh.origin().unwrap_or_default();
        let is_map = framed.bounds.is_some_and(|bounds| is_z_up_map(bounds.map(|corner| add(corner, origin))));
        Camera::framing(&framed, self.view, self.z_up.or(mesh.states_z_up()).unwrap_or(is_map), size)
    }

    /// The PNG of a verified mesh.
    pub(crate) fn render(&self, mesh: &Mesh, context: &Context, warnings: &mut Warnings) -> Result<Vec<u8>> {
        let mesh = match &self.color_by {
            Some(name) => colored(mesh, name.get()?, context)?.with_implicit_resolved(context, warnings)?,
            None => mesh.with_implicit_resolved(context, warnings)?,
        };
        let mesh = if mesh.faces().len() <= MOST_SMOOTHED { mesh.with_shading_normals(context)? } else { mesh };
        let mesh = &mesh.subdivided(Shape::Face, context)?.subdivided(Shape::Line, context)?;
        mesh.release_pages();
        // Decoding needs the most memory, so it ends before the canvas is made.
        let swatches = Swatches::new(mesh, context, warnings)?;
        let size = [self.width as usize, self.height as usize];
        let mut samples = Canvas::allocate(size)?;
        let canvas = Canvas::new(samples.as_atomic(), size);
        let camera = self.camera(mesh, canvas.size, context, warnings)?;
        let painter = Painter::new(mesh, &swatches, camera, canvas, self.color_by.is_some());

        let work = Shape::ALL.map(|shape| blocks(count(mesh, shape), BLOCK).map(move |block| (shape, block)));
        let work = work.into_iter().flatten();
        let total = work.clone().count();
        let mut done = 0;
        let mut large = Vec::new();
        let gather = |found: Vec<_>| {
            done += 1;
            context.report(Stage::Writing, done as u64, Some(total as u64));
            if done % BLOCKS_RESIDENT == 0 {
                mesh.release_pages();
            }
            reserve(&mut large, found.len()).map(|()| large.extend(found))
        };
        context.map_in_order(work, |(shape, block)| Ok(painter.paint(shape, block)), gather)?;
        layers::draw(&painter, large, context)?;

        let rows = context.map(0..size[1], |row| Ok(painter.pixels(row)))?;
        let mut png = Vec::new();
        PngEncoder::new(&mut png)
            .write_image(rows.concat().as_flattened(), self.width, self.height, ExtendedColorType::Rgb8)
            .map_err(|error| Error::io("encode the picture", std::io::Error::other(error)))?;
        Ok(png)
    }
}

/// Draws the mesh, and makes the PNG the main file.
pub(crate) fn write(encoder: &mut Encoder, mesh: &Mesh, preview: &Preview) -> Result<()> {
    encoder.prepare(mesh)?;
    let png = preview.render(mesh, &encoder.context, encoder.warnings)?;
    encoder.main_file()?.write_at(&png, 0)
}
