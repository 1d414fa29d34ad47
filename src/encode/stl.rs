//! Binary STL.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Encoder;
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
use super::losses::{Content, present, unused};
use super::sections::Section;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::mesh::schema::Shape;
use crate::mesh::{Label, Mesh};
use crate::ops::vector::{narrow, triangle_normal, unit};

const HEADER_BYTES: usize = 80;

pub(super) const FORMAT: FormatSpec = FormatSpec {
    title: "STL",
    extension: "stl",
    write,
    holds_only_f32: true,
    textures: TextureStorage::None,
    two_sided: TwoSided::Unsupported,
    implied: Implied::Ignored,
};

fn write(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    use Content::*;
    let mesh = &mesh.subdivided(Shape::Face, &encoder.context)?;
    let positions = mesh.positions();
    let triangles = mesh.faces().position_indices().as_chunks::<3>().0;
    let too_many = |_| Error::new(ErrorKind::Limit, format!("STL cannot hold {} triangles", triangles.len()));
    let count = u32::try_from(triangles.len()).map_err(too_many)?;

    let mut lost =
        present(mesh, &[Texcoords, Normals, Colors, Lines, Points, Names(Label::Object), Names(Label::Material)]);
    lost.extend((mesh.is_point_cloud() && !positions.is_empty()).then_some("the points of the cloud"));
    lost.extend(unused(mesh, &encoder.context)?);
    let title = mesh.origin().map_or("objrush".to_owned(), |[x, y, z]| format!("objrush origin {x},{y},{z}"));
    let title = if title.len() > HEADER_BYTES { "objrush" } else { &title };
    lost.extend((mesh.origin().is_some() && title == "objrush").then_some("the origin"));
    encoder.warn_lost(FORMAT.title, &lost);

    let dropped = AtomicU64::new(0);
    let body = Section::rows(triangles.len(), |rows, out| {
        for triangle in &triangles[rows] {
            let corners = triangle.map(|index| positions.narrow_at(index));
            if !corners.as_flattened().iter().all(|coordinate| coordinate.is_finite()) {
                dropped.fetch_add(1, Relaxed);
                continue;
            }
            let normal = narrow(unit(triangle_normal(triangle.map(|index| positions.at(index)))).unwrap_or_default());
            out.extend_from_slice(bytemuck::bytes_of(&[normal, corners[0], corners[1], corners[2]]));
            out.extend_from_slice(&[0, 0]);
        }
    });
    let output = encoder.write_sections(&[Section::fixed(format!("{title:HEADER_BYTES$}\0\0\0\0")), body])?;
    let dropped = dropped.load(Relaxed);
    output.write_at(&(count - dropped as u32).to_le_bytes(), HEADER_BYTES as u64)?;
    encoder.warn_replaced(dropped, "triangles dropped for a position that is not finite");
    Ok(())
}
