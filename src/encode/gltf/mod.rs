//! glTF and GLB: a node for each object and group, and a primitive for each of its materials.
//!
//! A primitive has its own vertices and a bounded size, so primitives are built in parallel in little memory. Only a
//! small record of each is kept for the JSON.

mod animation;
mod buffers;
#[cfg(feature = "web")]
pub(super) mod compression;
mod document;
mod images;
mod json;
mod materials;
mod plan;
mod primitive;
mod quantization;
mod record;

use std::ops::ControlFlow;

use self::buffers::{Buffers, FileRange, Forecast};
use self::document::GltfDocument;
use self::images::Images;
use self::materials::GltfMaterials;
use self::plan::{NameIndex, Piece, Plan};
use self::primitive::{Corrections, Needs, Primitive};
use self::quantization::Quantization;
use self::record::{Features, PackedRecord, PrimitiveRecord};
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
use super::losses::{Content, present_of, unused};
use super::{Encoder, Format, Nodes};
use crate::diagnostics::error::Result;
use crate::exec::Stage;
use crate::exec::storage::block::Buffer;
use crate::mesh::schema::Shape;
use crate::mesh::{Label, Mesh};
use crate::obj8::rig::Rig;
use crate::obj8::{self, Pose};
use crate::ops::Shading;
use crate::ops::appearance::{FaceColors, Surface, TextureCache};

/// The most primitives in memory at once, which is enough to keep the threads busy.
const MOST_OPEN: usize = 12;
/// The memory budget that each of them needs at its largest.
const BUDGET_PER_PRIMITIVE: usize = 80_000_000;
/// Small pieces are built together until they weigh this many elements.
const BATCH_ELEMENTS: usize = 1 << 15;
/// What a piece weighs besides its elements.
const PIECE_OVERHEAD: usize = 16;
/// If the memory budget has less than this for each range of elements, the plan and records go to temporary files.
const BUDGET_PER_RANGE: usize = 1900;

pub(super) const GLB_FORMAT: FormatSpec = FormatSpec {
    title: "GLB",
    extension: "glb",
    write: |encoder, mesh| write(encoder, mesh, None, Format::Glb),
    holds_only_f32: true,
    textures: TextureStorage::Embedded,
    two_sided: TwoSided::ByWriter,
    implied: Implied::Resolved,
};

pub(super) const GLTF_FORMAT: FormatSpec = FormatSpec {
    title: "glTF",
    extension: "gltf",
    write: |encoder, mesh| write(encoder, mesh, None, Format::Gltf),
    textures: TextureStorage::ByPath,
    ..GLB_FORMAT
};

/// Writes an OBJ8 document as glTF or GLB that keeps its animation.
pub(crate) fn write_animated(
    encoder: &mut Encoder,
    document: &obj8::Document,
    pose: &Pose,
    format: Format,
) -> Result<()> {
    let (mesh, rig) = document.rigged(pose, &encoder.context)?;
    encoder.prepare(&mesh)?;
    write(encoder, &mesh, Some(&rig), format)
}

fn write(encoder: &mut Encoder, mesh: &Mesh, rig: Option<&Rig>, format: Format) -> Result<()> {
    let mut mesh = mesh.with_solid_faces_apart(&encoder.context)?;
    if encoder.settings.unlit {
        mesh.set_materials(mesh.materials().iter().map(materials::unlit).collect())?;
    }
    let mesh = &mesh;
    if plan::most_ranges(mesh) > encoder.context.budget.bytes() / BUDGET_PER_RANGE {
        encoder.context = encoder.context.spilling(true);
    }
    let context = &encoder.context.clone();
    let mut texture_cache = TextureCache::new(mesh.resolver());
    let textured = interpret_materials(encoder, mesh, &mut texture_cache);
    // Normals are computed from the polygons as written, so that the cutting does not show.
    let mesh = mesh.with_shading_normals(context)?;
    let mesh = &mesh.subdivided(Shape::Face, context)?.subdivided(Shape::Line, context)?;
    let plan = Plan::new(mesh, if rig.is_some() { Nodes::Object } else { encoder.settings.nodes }, context)?;

    let quantization = choose_quantization(encoder, mesh, &texture_cache, rig.is_none())?;

    let mut buffers = match format {
        // The size of compressed data cannot be told beforehand.
        Format::Glb if quantization.is_some() => {
            Buffers::embedded(encoder, Forecast { json: 0, geometry: 0, images: 0 })?
        }
        Format::Glb => Buffers::embedded(encoder, forecast(mesh, &plan, &texture_cache))?,
        _ => Buffers::separate(encoder)?,
    };
    let images = Images::new(encoder, &texture_cache, &mut buffers)?;
    let mut materials = GltfMaterials::new(mesh, texture_cache, images, encoder.settings);
    let mut needs = vec![Needs::default(); mesh.materials().len() + 1];
    for name in textured {
        let surface =
            materials.surface(name, Features { has_texcoords: true, has_tangents: true, ..Features::default() });
        let hides_colors = surface.base.is_some() && surface.has_color_image();
        needs[name.0 as usize] = Needs { hides_colors, tangents: surface.normal.is_some() };
    }
    let mesh = &match mesh.faces().normal_indices().is_empty() && needs.iter().any(|needs| needs.tangents) {
        true => mesh.with_normals_in(Shading::Flat, context)?,
        false => mesh.clone(),
    };
    let face_colors = FaceColors::of(mesh);
    let build = |primitive: &mut Primitive, piece: &Piece| {
        let record = primitive.build(mesh, face_colors.as_ref(), piece, needs[piece.key.material.0 as usize])?;
        #[cfg(feature = "web")]
        if let Some(quantization) = &quantization {
            return Ok(record.map(|record| primitive.compress(record, quantization)));
        }
        Ok(record)
    };
    let (records, corrections) = write_primitives(encoder, &plan, &build, &mut buffers, &mut materials)?;
    drop(plan);
    warn(encoder, mesh, face_colors.is_some(), &materials, &corrections)?;

    let mut document = GltfDocument::new(mesh, &records, quantization)?;
    if let Some(rig) = rig {
        document.animate(encoder, rig, &mut buffers)?;
    }
    buffers.write_main(encoder, &document.describe(&materials, &buffers))
}

#[cfg(feature = "web")]
fn choose_quantization(
    encoder: &Encoder,
    mesh: &Mesh,
    cache: &TextureCache,
    may_scale_nodes: bool,
) -> Result<Option<Quantization>> {
    let settings = encoder.settings;
    if !settings.compress {
        return Ok(None);
    }
    let bounds = mesh.bounds_with(&encoder.context)?.unwrap_or_default();
    let step = settings.position_step.unwrap_or_else(|| compression::position_step(mesh, bounds));
    let sides = (0..cache.count()).flat_map(|picture| cache.sources(picture)).flat_map(|image| image.header.size);
    let longest_side = sides.max().unwrap_or(0).min(settings.longest_texture_side());
    Ok(Some(Quantization::new(step, bounds, longest_side, may_scale_nodes)))
}

#[cfg(not(feature = "web"))]
fn choose_quantization(_: &Encoder, _: &Mesh, _: &TextureCache, _: bool) -> Result<Option<Quantization>> {
    Ok(None)
}

/// Gives the warnings of the materials in use, and fills the texture cache. Returns those that have textures.
fn interpret_materials(encoder: &mut Encoder, mesh: &Mesh, texture_cache: &mut TextureCache) -> Vec<NameIndex> {
    let mut is_used = vec![false; mesh.materials().len()];
    let runs = Shape::ALL.into_iter().flat_map(|shape| mesh.elements(shape).runs(Label::Material));
    runs.filter_map(|run| run.name).for_each(|material| is_used[material] = true);
    let mut textured = Vec::new();
    for (index, material) in mesh.materials().iter().enumerate().filter(|&(index, _)| is_used[index]) {
        let surface = Surface::of(material, texture_cache, encoder.warnings);
        if surface.textures().next().is_some() {
            textured.push(NameIndex::new(Some(index)));
        }
    }
    if Shape::ALL.into_iter().all(|shape| mesh.elements(shape).texcoord_indices().is_empty()) {
        texture_cache.forget_pictures();
        textured.clear();
    }
    textured
}

/// The geometry's size is a least one, by which a mesh too large for a GLB is refused before any is written.
fn forecast(mesh: &Mesh, plan: &Plan, texture_cache: &TextureCache) -> Forecast {
    let corners: usize = Shape::ALL.into_iter().map(|shape| mesh.elements(shape).position_indices().len()).sum();
    let positions = if mesh.is_point_cloud() { mesh.positions().len() } else { mesh.positions().len().min(corners) };
    let index_bytes = |piece: Piece| {
        let corners = if mesh.is_point_cloud() { 0 } else { piece.length * piece.key.shape().least_corners() };
        // A surface has about a sixth as many vertices as corners.
        corners as u64 * if record::has_short_indices(corners / 6) { 2 } else { 4 }
    };
    let optional = [mesh.normals().len(), mesh.texcoords().len(), mesh.colors().len(), texture_cache.count()];
    let attributes = optional.into_iter().filter(|&count| count > 0).count();
    let names = [Label::Object, Label::Group, Label::Material].map(|label| mesh.names(label));
    let name_bytes: usize = names.iter().map(|names| 2 * names.text.len() + 100 * names.len()).sum();
    let json = 600 + name_bytes + 100 * mesh.materials().len() + (540 + 170 * attributes) * plan.pieces().count();
    let files = (0..texture_cache.count()).filter_map(|picture| texture_cache.sources(picture).next());
    Forecast {
        json: (json + 400 * texture_cache.count()) as u64,
        geometry: plan.pieces().map(index_bytes).sum::<u64>() + 12 * positions as u64,
        images: files.map(|image| image.header.length).sum(),
    }
}

/// Primitives on their way to a buffer. The data of the last is still in `primitive`, which spares a large one a copy.
#[derive(Default)]
struct PrimitiveBatch {
    records: Vec<(PrimitiveRecord, NameIndex)>,
    pieces: usize,
    earlier_data: Vec<u8>,
    primitive: Primitive,
    place: Option<FileRange>,
}

fn write_primitives(
    encoder: &mut Encoder,
    plan: &Plan,
    build_one: &(dyn Fn(&mut Primitive, &Piece) -> Result<Option<PrimitiveRecord>> + Sync),
    buffers: &mut Buffers,
    materials: &mut GltfMaterials,
) -> Result<(Buffer<PackedRecord>, Corrections)> {
    let context = &encoder.context.clone();
    let total = plan.pieces().count();
    let weight: usize = plan.pieces().map(|piece| piece.length + PIECE_OVERHEAD).sum();
    let mut records = encoder.context.zeroed::<PackedRecord>(total)?;
    let mut recorded = 0;
    let mut done = 0;
    let mut corrections = Corrections::default();
    let mut pieces = plan.pieces();
    let next = || {
        let mut weight = 0;
        let mut batch = Vec::new();
        while let Some(piece) = if weight < BATCH_ELEMENTS { pieces.next() } else { None } {
            weight += piece.length + PIECE_OVERHEAD;
            batch.push(piece);
        }
        Ok((!batch.is_empty()).then_some(batch))
    };
    let build = |pieces: Vec<Piece>, batch: &mut PrimitiveBatch| {
        batch.records.clear();
        batch.earlier_data.clear();
        batch.pieces = pieces.len();
        for (index, piece) in pieces.iter().enumerate() {
            let material = piece.key.material;
            let record = build_one(&mut batch.primitive, piece)?;
            batch.records.extend(record.map(|record| (record, material)));
            if index + 1 < pieces.len() {
                batch.primitive.contents().into_iter().for_each(|bytes| batch.earlier_data.extend_from_slice(bytes));
            }
        }
        Ok(())
    };
    let commit = |batch: &mut PrimitiveBatch| {
        corrections.add(std::mem::take(&mut batch.primitive.corrections));
        if !batch.records.is_empty() {
            let (mut view, place) =
                buffers.reserve(encoder, batch.records.iter().map(|(own, _)| own.length()).sum())?;
            batch.place = Some(place);
            for &(record, material) in &batch.records {
                let material = materials.variant(material, record.features);
                records[recorded] =
                    PrimitiveRecord { material, buffer: view.buffer, offset: view.offset as u32, ..record }.packed();
                recorded += 1;
                view.offset += record.length();
            }
        }
        done += batch.pieces as u64;
        context.report(Stage::Writing, done, Some(total as u64));
        Ok(ControlFlow::Continue(()))
    };
    let write = |batch: &mut PrimitiveBatch| {
        let Some(mut place) = batch.place.take() else { return Ok(()) };
        [&batch.earlier_data[..]].into_iter().chain(batch.primitive.contents()).try_for_each(|bytes| place.write(bytes))
    };
    let most_open = (context.budget.bytes() / BUDGET_PER_PRIMITIVE).clamp(1, MOST_OPEN);
    context.run(if total > 1 && weight > BATCH_ELEMENTS { most_open } else { 1 }, next, build, commit, write)?;
    records.truncate(recorded);
    Ok((records, corrections))
}

fn warn(
    encoder: &mut Encoder,
    mesh: &Mesh,
    shows_face_colors: bool,
    materials: &GltfMaterials,
    corrections: &Corrections,
) -> Result<()> {
    let mut lost = present_of(mesh, &[Content::Weights, Content::Depths, Content::PositionProperties]);
    let is_shown = |name: &str| shows_face_colors && FaceColors::NAMES.iter().any(|own| own.eq_ignore_ascii_case(name));
    lost.extend(mesh.face_properties().any(|property| !is_shown(property.name)).then_some("face properties"));
    lost.extend(
        (shows_face_colors && !mesh.colors().is_empty()).then_some("vertex colours, as the faces have their own"),
    );
    lost.extend(corrections.hid_colors.then_some("vertex colours under a texture, which they would darken"));
    lost.extend(unused(mesh, &encoder.context)?);
    lost.extend(materials.losses());
    encoder.warn_lost("glTF", &lost);
    encoder.warn_replaced(corrections.dropped, "elements dropped for a position that is not finite");
    encoder.warn_replaced(corrections.replaced, "normals and texture coordinates replaced as invalid");
    encoder.warn_replaced(corrections.clamped, "colour and alpha values clamped to 0–1");
    let names = [Label::Object, Label::Group, Label::Material].into_iter().flat_map(|label| mesh.names(label).iter());
    names.for_each(|name| mesh.resolver().warn_unless_utf8(name, encoder.warnings));
    Ok(())
}
