//! Leaves a cropped mesh only the texels that its faces use, so that it carries no picture of what was cut away.

mod groups;
mod texcoords;

use self::groups::{TextureGroup, TextureGroups};
use self::texcoords::TexcoordEditor;
use super::generated::GeneratedImages;
use super::repacking::{Repacking, TexelCoverage, move_into_image};
use crate::assets::Resolver;
use crate::assets::images::{self, ImageEncoding, ImageKind};
use crate::diagnostics::error::Result;
use crate::diagnostics::warning::Warnings;
use crate::exec::Context;
use crate::mesh::{Material, Mesh, Property};
use crate::ops::appearance::{Image, warn_unusable};

/// High enough that encoding a JPEG again does not show.
const JPEG_QUALITY: u8 = 95;
/// The memory for each texel of a page: the decoded image, the canvas, and the new file.
const BYTES_PER_TEXEL: usize = 12;

/// The layout of a group's new page, and the new file of each of its images unless that is damaged.
type RepackedGroup = (Repacking, Vec<std::io::Result<(Vec<u8>, ImageKind)>>);

/// Textures that repeat stay whole. Materials that no element uses lose their textures.
pub(in crate::ops) fn with_repacked_textures(mesh: Mesh, context: &Context, warnings: &mut Warnings) -> Result<Mesh> {
    let is_textured = |material: &Material| material.maps().next().is_some();
    if !mesh.materials().iter().chain(mesh.resolver().implied_material()).any(is_textured) {
        return Ok(mesh);
    }
    let mut mesh = mesh.with_implicit_resolved(context, warnings)?;
    let groups = TextureGroups::of(&mesh, context, warnings)?;
    let largest = groups.repackable.iter().map(|group| group.size[0] * group.size[1]).max().unwrap_or(0);
    let mut editor = TexcoordEditor::new(&mesh, groups.other_corners(&mesh), context)?;
    let mut generated = GeneratedImages::new(context);
    let mut names = vec![None; groups.images.len()];
    let repack = |group| Ok((group, repacked(&mesh, group, &groups.images, context)?));
    context.for_tasks_of(BYTES_PER_TEXEL * largest).map_in_order_with_progress(
        &groups.repackable,
        repack,
        |(group, (repacking, files))| {
            for (&image, file) in group.images.iter().zip(files) {
                let found = &groups.images[image].found;
                let stem = found.asset.path().file_stem().unwrap_or_default().to_string_lossy();
                match file {
                    Ok((file, kind)) => names[image] = Some(generated.add(&format!("{stem}_crop"), kind, &file)?),
                    Err(error) => warn_unusable(found, &error, warnings),
                }
            }
            group.for_each_face(&mesh, context, |corners, texcoords| {
                move_into_image(texcoords);
                repacking.relocate(0, texcoords);
                editor.set(corners, texcoords)
            })?;
            editor.release_pages();
            Ok(())
        },
    )?;
    editor.apply(&mut mesh, context)?;

    let generated = generated.into_resolver();
    let mut resolver = Resolver::default();
    let repacked: Vec<Material> = mesh
        .materials()
        .iter()
        .zip(&groups.images_of_material)
        .map(|(material, images)| {
            let new_name = |map: usize| names[(*images.as_ref()?.get(map)?)?].as_deref();
            with_maps(material, new_name)
        })
        .collect();
    let mut materials = resolver.adopt(&generated, &repacked);
    let whole = resolver.adopt(mesh.resolver(), mesh.materials());
    for (index, material) in whole.into_iter().enumerate().filter(|&(index, _)| groups.stays_whole[index]) {
        materials[index] = material;
    }
    mesh.set_resolver(resolver);
    mesh.set_materials(materials)?;
    Ok(mesh)
}

fn repacked(mesh: &Mesh, group: &TextureGroup, images: &[Image], context: &Context) -> Result<RepackedGroup> {
    let mut coverage = TexelCoverage::new(group.size);
    group.for_each_face(mesh, context, |_, texcoords| {
        move_into_image(texcoords);
        for pair in texcoords[1..].windows(2) {
            coverage.add_triangle([texcoords[0], pair[0], pair[1]]);
        }
        Ok(())
    })?;
    let repacking = Repacking::new(vec![coverage], group.size[0].max(group.size[1])).expect("a lone page always fits");
    let mut files = Vec::new();
    for image in group.images.iter().map(|&index| &images[index]) {
        context.check_cancelled()?;
        let source = match images::decode(&image.found.asset) {
            Ok(source) => source,
            Err(error) => {
                files.push(Err(error));
                continue;
            }
        };
        let page = repacking.paint(&mut |_, [x, y], texels| {
            for (column, texel) in texels.iter_mut().enumerate() {
                *texel = source.stretched(x + column, y, group.size);
            }
            Ok(())
        })?;
        drop(source);
        files.push(Ok(ImageEncoding { kind: image.header.kind, jpeg_quality: JPEG_QUALITY }.encode(page)?));
    }
    Ok((repacking, files))
}

/// The material with the path that `new_path` gives for the number of each of its maps. A map without one is dropped.
fn with_maps<'a>(material: &'a Material, new_path: impl Fn(usize) -> Option<&'a str>) -> Material {
    let mut numbers = 0..;
    let entries = material.entries().filter_map(|mut entry| {
        if let Property::Map(_) = entry.property() {
            entry.value = new_path(numbers.next()?)?.as_bytes();
        }
        Some(entry)
    });
    Material::from_parts(material.name(), b"", entries)
}
