//! Draws the elements of a triangulated mesh.

use std::cmp::Reverse;
use std::ops::Range;

use super::camera::{Camera, brightness};
use super::canvas::{Canvas, Fragment, decoded};
use super::facet::Facet;
use super::layers::Large;
use super::swatch::{Swatch, Swatches};
use super::triangle::Triangle;
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{List, Shape};
use crate::mesh::{Elements, Label, Mesh, Positions};
use crate::ops::appearance::{FaceColors, SplatColors};
use crate::ops::vector::{Vector, triangle_normal, unit};

/// A triangle of more samples than this is worth testing for whether it is hidden.
const LARGE_AREA: f64 = 512.0;
/// Half the width of a line, and the least and greatest half width of a point, in samples.
const LINE_RADIUS: f64 = 1.5;
const POINT_RADII: [f64; 2] = [0.5, 5.0];

pub(super) struct Painter<'a> {
    pub canvas: Canvas<'a>,
    mesh: &'a Mesh,
    camera: Camera,
    swatches: &'a Swatches,
    positions: Positions<'a>,
    faces: Elements<'a>,
    face_colors: Option<FaceColors<'a>>,
    splat_colors: Option<SplatColors<'a>>,
    point_radius: f64,
    point_shading: PointShading<'a>,
}

/// What shows the shape of a point cloud.
#[derive(Clone, Copy)]
enum PointShading<'a> {
    /// A scanned colour has its light in it.
    Unlit,
    Normals(&'a [[f32; 3]]),
    /// What lies behind its neighbours is darkened.
    Depth,
}

impl<'a> PointShading<'a> {
    fn of(mesh: &'a Mesh, has_scanned_colors: bool) -> Self {
        if !mesh.is_point_cloud() || has_scanned_colors {
            return Self::Unlit;
        }
        let normals = mesh.by_position(List::Normal, mesh.normals());
        // Programs that must write normals, and have none, write zeros.
        let has_directions = normals.iter().any(|normal| unit(normal.map(f64::from)).is_some());
        if has_directions { Self::Normals(normals) } else { Self::Depth }
    }
}

/// The points of a cloud, or the elements of one shape.
pub(super) fn count(mesh: &Mesh, shape: Shape) -> usize {
    if shape == Shape::Point && mesh.is_point_cloud() { mesh.positions().len() } else { mesh.elements(shape).len() }
}

impl<'a> Painter<'a> {
    /// `shows_property` tells that the mesh's colours stand for values, and so have no light in them.
    pub fn new(
        mesh: &'a Mesh,
        swatches: &'a Swatches,
        camera: Camera,
        canvas: Canvas<'a>,
        shows_property: bool,
    ) -> Self {
        let splat_colors = SplatColors::of(mesh);
        let has_scanned_colors = !shows_property && (splat_colors.is_some() || !mesh.colors().is_empty());
        // The fewer points there are, the larger each is drawn.
        let spacing = ((canvas.size[0] * canvas.size[1]) as f64 / count(mesh, Shape::Point) as f64).sqrt();
        Self {
            canvas,
            mesh,
            camera,
            swatches,
            positions: mesh.positions(),
            faces: mesh.faces(),
            face_colors: FaceColors::of(mesh),
            splat_colors,
            point_shading: PointShading::of(mesh, has_scanned_colors),
            point_radius: (0.5 * spacing).clamp(POINT_RADII[0], POINT_RADII[1]),
        }
    }

    /// Draws a block of elements, but for the large faces, which it returns.
    pub fn paint(&self, shape: Shape, block: Range<usize>) -> Vec<Large> {
        match shape {
            Shape::Face => return block.filter_map(|face| self.paint_face(face)).collect(),
            Shape::Line => block.for_each(|line| self.paint_line(line)),
            Shape::Point => self.paint_points(block),
        }
        Vec::new()
    }

    /// An element's material, and a rank that rises with each change of material: a viewer draws later ones over earlier.
    fn swatch(&self, elements: &Elements, element: usize) -> (&'a Swatch, u8) {
        let changes = elements.changes[Label::Material as usize];
        let passed = changes.partition_point(|change| change[0] <= element as u64);
        let material = passed.checked_sub(1).map(|last| changes[last][1] as usize);
        (self.swatches.get(material), (passed * 255 / changes.len().max(255)) as u8)
    }

    /// The linear colour and the opacity at a position. A vertex colour stands in for the material's, but not for a texture.
    fn color(&self, swatch: &Swatch, position: u32) -> [f32; 4] {
        let [red, green, blue, opacity] = swatch.color;
        // White is what a vertex without a colour has.
        let is_given = |own: &[f32; 3]| !swatch.is_pictured && (*own != [1.0; 3] || !swatch.has_color);
        let of_splat = || Some(self.splat_colors.as_ref()?.at(position as usize));
        let own = self.mesh.colors().get(position as usize).copied().or_else(of_splat).filter(is_given);
        let [red, green, blue] = own.map_or([red, green, blue], |own| own.map(decoded));
        [red, green, blue, opacity * self.mesh.alphas().get(position as usize).unwrap_or(&1.0).min(1.0)]
    }

    fn indices(&self, face: usize) -> [u32; 3] {
        self.faces.position_indices().as_chunks().0[face]
    }

    /// The entries of a face's corners in `data`, if each has one.
    fn attribute<T: Copy>(&self, face: usize, list: List, data: &[T]) -> Option<[T; 3]> {
        let [a, b, c] = self.faces.indices[list as usize].as_chunks().0.get(face)?.map(|own| data.get(own as usize));
        Some([*a?, *b?, *c?])
    }

    #[inline]
    pub fn corners(&self, face: usize) -> [Vector; 3] {
        self.indices(face).map(|index| self.camera.project(self.positions.at(index)))
    }

    fn corner_colors(&self, face: usize, swatch: &Swatch) -> [[f32; 4]; 3] {
        match self.face_colors.as_ref().filter(|_| !swatch.is_pictured) {
            Some(colors) => {
                let [red, green, blue, opacity] = colors.at(face).map(|byte| f32::from(byte) / 255.0);
                [[decoded(red), decoded(green), decoded(blue), opacity * swatch.color[3]]; 3]
            }
            None => self.indices(face).map(|position| self.color(swatch, position)),
        }
    }

    pub fn is_opaque(&self, face: usize) -> bool {
        let (swatch, _) = self.swatch(&self.faces, face);
        !self.swatches.has_holes(swatch) && self.corner_colors(face, swatch).iter().all(|color| color[3] >= 1.0)
    }

    pub fn facet(&self, face: usize, triangle: &Triangle) -> Facet<'a> {
        let (swatch, rank) = self.swatch(&self.faces, face);
        let corners = self.indices(face).map(|index| self.positions.at(index));
        let flat = self.camera.turn(triangle_normal(corners)).unwrap_or([0.0, 0.0, 1.0]);
        let flat = flat.map(|own| own * flat[2].signum());
        // Both sides are lit, since scans are often open and wound either way.
        let smooth = |normal: [f32; 3]| {
            let seen = self.camera.turn(normal.map(f64::from)).unwrap_or(flat);
            let agreement: f32 = seen.iter().zip(flat).map(|(own, flat)| own * flat).sum();
            seen.map(|own| own * agreement.signum())
        };
        let normals = self.attribute(face, List::Normal, self.mesh.normals());
        // A viewer gives a corner without a texture coordinate that of the picture's corner.
        let texcoords = self.attribute(face, List::Texcoord, self.mesh.texcoords()).unwrap_or_default();
        let sampler = |texture| self.swatches.sampler(texture, texcoords, triangle.area);
        Facet {
            swatch,
            rank,
            colors: self.corner_colors(face, swatch),
            normals: normals.map_or([flat; 3], |normals| normals.map(smooth)),
            base: swatch.base.as_ref().and_then(sampler),
            glow: swatch.glow.as_ref().and_then(sampler),
        }
    }

    #[inline]
    fn paint_face(&self, face: usize) -> Option<Large> {
        let triangle = Triangle::new(self.corners(face), &self.canvas)?;
        if triangle.area > LARGE_AREA {
            return Some(Large {
                depth: (triangle.depths[0] / 2.0 + triangle.depths[1] / 2.0) as u32,
                face: Reverse(face),
            });
        }
        let mut facet = None;
        triangle.scan(&triangle.bounds, |sample, depth| {
            if depth <= self.canvas.depth(sample) {
                let facet = facet.get_or_insert_with(|| self.facet(face, &triangle));
                facet.fragment(&triangle, sample, depth).into_iter().for_each(|own| self.canvas.plot(sample, own));
            }
        });
        None
    }

    /// A square that faces the camera, and wins over a surface in which it lies.
    fn paint_spot(&self, place: Vector, radius: f64, [red, green, blue, opacity]: [f32; 4]) {
        if is_finite(place) && opacity > 0.0 {
            let fragment = Fragment::new((place[2] - self.camera.depth_of(radius)) as u32, u8::MAX, [red, green, blue]);
            let [across, down] =
                [0, 1].map(|axis| self.canvas.covered(axis, place[axis] - radius, place[axis] + radius));
            down.for_each(|y| across.clone().for_each(|x| self.canvas.plot([x, y], fragment)));
        }
    }

    fn paint_line(&self, line: usize) {
        let lines = self.mesh.lines();
        let (swatch, _) = self.swatch(&lines, line);
        let ends = lines.position_indices().as_chunks::<2>().0[line];
        let [from, to] = ends.map(|index| self.camera.project(self.positions.at(index)));
        let [first, last] = ends.map(|index| self.color(swatch, index));
        let length = (to[0] - from[0]).abs().max((to[1] - from[1]).abs());
        let steps = ((length / LINE_RADIUS) as usize).clamp(1, self.canvas.size[0] + self.canvas.size[1]);
        for part in (0..=steps).map(|step| step as f64 / steps as f64) {
            let place = [0, 1, 2].map(|axis| from[axis] + (to[axis] - from[axis]) * part);
            let color = [0, 1, 2, 3].map(|channel| first[channel] + (last[channel] - first[channel]) * part as f32);
            self.paint_spot(place, LINE_RADIUS, color);
        }
    }

    fn paint_points(&self, block: Range<usize>) {
        let points = self.mesh.points();
        let normals = if let PointShading::Normals(normals) = self.point_shading { normals } else { &[] };
        for point in block {
            let position = points.position_indices().get(point).copied().unwrap_or(point as u32);
            let [red, green, blue, _] = self.color(self.swatch(&points, point).0, position);
            let normal = normals.get(point).and_then(|normal| self.camera.turn(normal.map(f64::from)));
            let light = normal.map_or(1.0, |seen| brightness(seen.map(|own| own * seen[2].signum())));
            let place = self.camera.project(self.positions.at(position));
            self.paint_spot(place, self.point_radius, [red * light, green * light, blue * light, 1.0]);
        }
    }

    /// One row of the picture.
    pub fn pixels(&self, row: usize) -> Vec<[u8; 3]> {
        if !matches!(self.point_shading, PointShading::Depth) {
            return self.canvas.pixels(row, |_| 1.0);
        }
        let reach = (2.0 * self.point_radius).ceil() as usize + 1;
        let [width, height] = self.canvas.size;
        self.canvas.pixels(row, |[x, y]| {
            let [left, up] = [x, y].map(|own| own.saturating_sub(reach));
            let around = [[left, y], [x, up], [(x + reach).min(width - 1), y], [x, (y + reach).min(height - 1)]];
            let depth = self.canvas.depth([x, y]);
            let rise = |other| f64::from(depth.saturating_sub(self.canvas.depth(other)));
            let slopes = around.map(|other| (rise(other) / self.camera.depth_of(reach as f64)).min(3.0));
            (1.0 / (1.0 + 0.6 * slopes.iter().sum::<f64>())) as f32
        })
    }
}
