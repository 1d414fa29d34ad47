//! 3D Tiles 1.1: `tileset.json`, and a GLB for each tile in the folder `tiles`.

mod earlier;
mod json;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) use self::earlier::is_tileset;
use super::format::{FormatSpec, Implied, TextureStorage, TwoSided};
use super::gltf::compression::position_step;
use super::losses::{Content, present, present_of};
use super::{BufferSink, Encoder, Format, WriteSettings};
use crate::assets::images::{ImageEncoding, ImageKind};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::Context;
use crate::mesh::far::is_z_up_map;
use crate::mesh::{Label, Mesh};
use crate::ops::appearance::FaceColors;
use crate::ops::tiles::frame::in_own_frame;
use crate::ops::tiles::{TileSettings, TileWriter, write_tiles};
use crate::ops::vector::add;
use crate::publish::FolderFiles;

pub(crate) const MAIN_FILE: &str = "tileset.json";
const TILE_FOLDER: &str = "tiles";
/// The highest quality at which a JPEG halves the resolution of its colours, which saves a third of its bytes.
const JPEG_QUALITY: u8 = 89;
/// Compressed positions on the globe are rounded to steps of at most this many metres.
const COARSEST_STEP_ON_GLOBE: f64 = 1.0 / 512.0;

pub(super) const FORMAT: FormatSpec = FormatSpec {
    title: "3D Tiles",
    extension: "3dtiles",
    write,
    holds_only_f32: false,
    textures: TextureStorage::Embedded,
    two_sided: TwoSided::ByWriter,
    implied: Implied::Resolved,
};

fn write(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    let folder = encoder
        .sink
        .own_folder()
        .ok_or_else(|| Error::invalid("3D Tiles are a folder, so they cannot go to a stream"))?;
    if mesh.faces().is_empty() && !mesh.lines().is_empty() {
        return Err(Error::invalid("tiles hold faces or points, and the mesh has only lines"));
    }
    let settings = encoder.settings;
    let context = &encoder.context.clone();
    let (local, frame) =
        in_own_frame(&mesh.with_shading_normals(context)?, settings.height_offset, &context.for_piecewise_steps())?;
    warn(encoder, mesh)?;
    let grid = if settings.compress {
        let step = position_step(&local, local.bounds_with(context)?.unwrap_or_default());
        Some(if mesh.crs().is_some() { step.min(COARSEST_STEP_ON_GLOBE) } else { step })
    } else {
        None
    };
    let WriteSettings { compress, unlit, double_sided, .. } = *settings;
    let writer = GlbWriter {
        settings: WriteSettings { compress, unlit, double_sided, position_step: grid, ..WriteSettings::default() },
        context: context.for_one_task(),
        folder: folder.clone(),
        has_replaced: false.into(),
    };
    let encoding = ImageEncoding { jpeg_quality: JPEG_QUALITY, ..settings.image_encoding(ImageKind::Jpeg) };
    let tile_settings = TileSettings { encoding, longest_side: settings.longest_texture_side(), grid };
    let root = write_tiles(&local, &tile_settings, &writer, context, encoder.warnings)?;
    if writer.has_replaced.into_inner() {
        encoder
            .warnings
            .add_note(WarningKind::ValueReplaced, "invalid normals or texture coordinates were replaced".into());
    }
    let main = json::tilesets(&root, &frame, grid.unwrap_or(0.0), &mut |name, text| folder.write(name, text))?;
    encoder.main_file()?.write_at(&main, 0)
}

fn warn(encoder: &mut Encoder, mesh: &Mesh) -> Result<()> {
    let mut lost = present(mesh, &[Content::Names(Label::Object), Content::Lines]);
    if !mesh.faces().is_empty() {
        lost.extend(present_of(mesh, &[Content::Points]));
    }
    let has_only_colors = FaceColors::of(mesh).is_some() && mesh.face_properties().count() <= FaceColors::NAMES.len();
    lost.retain(|&name| name != "smoothing groups" && (name != "face properties" || !has_only_colors));
    encoder.warn_lost("tileset", &lost);
    if mesh.crs().is_some() {
        return Ok(());
    }
    if encoder.settings.height_offset != 0.0 {
        encoder.warnings.add_note(WarningKind::UnusedOption, "a height offset needs a coordinate system".into());
    }
    let bounds = mesh.bounds_with(&encoder.context)?.unwrap_or_default();
    if is_z_up_map(bounds.map(|corner| add(corner, mesh.origin().unwrap_or_default()))) {
        let message = || {
            "these look like map coordinates, but their system is not known, so the tileset is not on the globe".into()
        };
        encoder.warnings.add(WarningKind::MissingCrs, None, message);
        encoder.warnings.suggest(WarningKind::MissingCrs, &["crs"]);
    }
    Ok(())
}

struct GlbWriter {
    settings: WriteSettings,
    context: Context,
    folder: Arc<FolderFiles>,
    /// Whether some tile had values that glTF forbids.
    has_replaced: AtomicBool,
}

impl TileWriter for GlbWriter {
    fn encode(&self, mesh: &Mesh) -> Result<Vec<u8>> {
        let mut sink = BufferSink::default();
        let mut warnings = Warnings::default();
        Encoder { settings: &self.settings, context: self.context.clone(), warnings: &mut warnings, sink: &mut sink }
            .encode(mesh, Format::Glb)?;
        self.has_replaced.fetch_or(warnings.get(WarningKind::ValueReplaced).is_some(), Relaxed);
        let mut file = Vec::new();
        sink.copy_to(&mut file)?;
        Ok(file)
    }

    fn write(&self, name: &str, file: &[u8]) -> Result<()> {
        self.folder.write(&format!("{TILE_FOLDER}/{name}.glb"), file)
    }
}
