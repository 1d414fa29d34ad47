//! Reads a scene: walks its nodes, unpacks what is compressed, plans where every vertex and element goes, and decodes
//! ranges of them in parallel.

mod accessor;
mod buffers;
mod compressed;
mod container;
#[cfg(feature = "draco")]
mod draco;
mod extensions;
mod images;
mod materials;
mod meshopt;
mod nodes;
mod plan;
mod primitive;
mod schema;
mod storage;
mod tasks;
mod topology;
mod transform;
mod vertices;

use self::buffers::LoadedBuffers;
use self::container::Container;
use self::materials::Materials;
use self::plan::ScenePlan;
use self::schema::Gltf;
use self::storage::CopyStorage;
use self::transform::SceneFrame;
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::diagnostics::printable::printable;
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::column::Destination;
use crate::mesh::{Label, Metadata};
use crate::read::formats::ReadRequest;
use crate::read::ingest::{Consumer, InputLayout, Merged, Pass, PassSetup};
use crate::read::input::Input;

/// About what a vertex or a triangle takes in a mesh.
const ROW_BYTES: u64 = 16;
/// The pages of mapped files are released after this many vertices and elements.
const ROWS_BETWEEN_RELEASES: u64 = 1 << 19;
/// A name is cut to this many bytes, since it is copied for each use of its node.
const LONGEST_NAME: usize = 1024;

pub(super) fn read(request: &ReadRequest, input: Input, consumer: Option<Consumer>) -> Result<Merged> {
    let PassSetup { settings, context, .. } = request.setup;
    let copy_limit = settings.memory_limit.filter(|_| matches!(request.kept, Destination::Memory));
    let file = input.into_bytes(request.kept, copy_limit, context)?;
    let mut warnings = Warnings::default();
    let container = Container::open(&file, settings.skip_invalid, &mut warnings)?;
    let text = container.text(request.assets, &mut warnings);
    let gltf = container::parse(&text, settings.memory_limit)?;
    extensions::check(&gltf, &mut warnings)?;

    let placements = nodes::walk(&gltf, context, &mut warnings)?;
    let meshes = nodes::meshes_of(&placements);
    let mut buffers = LoadedBuffers::new(&gltf, request, &file, container.binary.clone());
    compressed::unpack(&mut buffers, &placements, &meshes)?;
    let materials = Materials::of(&meshes, &mut buffers, &mut warnings)?;
    let frame = SceneFrame::of(&gltf);
    let plan = ScenePlan::new(placements, &meshes, &materials, frame, &mut buffers, &mut warnings)?;
    let layout = InputLayout {
        metadata: metadata(&gltf, frame, &mut warnings),
        stores_f32: plan.keeps_positions(),
        ..InputLayout::default()
    };
    warnings.absorb(&mut buffers.warnings, 0);

    let array_bytes = plan.rows * ROW_BYTES;
    let spool = CopyStorage::spool_for_arrays(request, array_bytes);
    let setup = PassSetup { destination: spool.as_ref().unwrap_or(request.setup.destination), ..request.setup };
    // The pass judges by this length whether threads are worth starting, so it must cover buffers and copies.
    let input = Input::for_tasks(usize::try_from(array_bytes).unwrap_or(usize::MAX));
    let mut pass = Pass::new(setup, input, &layout, consumer)?;
    pass.warnings().absorb(&mut warnings, 0);
    let step = (setup.input.chunk_bytes as u64).div_ceil(ROW_BYTES).max(1);
    let loaded = buffers.loaded();
    pass.run_tasks(plan.rows.div_ceil(step) as usize, &|task, params, part| {
        let start = task as u64 * step;
        let end = plan.rows.min(start + step);
        if start == 0 || start / ROWS_BETWEEN_RELEASES != end / ROWS_BETWEEN_RELEASES {
            loaded.iter().for_each(|bytes| bytes.visit(0..bytes.len(), |_| ()));
        }
        tasks::decode(&plan, start..end, params, part)
    })?;
    let mut merged = pass.finish()?;
    let used = merged.mesh.names(Label::Material).iter().map(|name| materials.named(name)).collect();
    merged.mesh.set_materials(used)?;

    let mut resolver = request.assets.clone();
    resolver.set_embedded(materials.embedded());
    resolver.note_buffers(gltf.buffers.iter().filter_map(|buffer| buffers::path_of(&buffer.uri)).collect());
    resolver.note_textures(gltf.images.iter().filter_map(|image| buffers::path_of(&image.uri)))?;
    merged.mesh.set_resolver(resolver);
    Ok(merged)
}

fn metadata(gltf: &Gltf, frame: SceneFrame, warnings: &mut Warnings) -> Metadata {
    let crs = gltf.asset.extras["crs"].as_str().and_then(|text| {
        let warn = |error: &Error| leave_out(warnings, &format!("`asset.extras.crs`, since {}", error.message()));
        text.parse().inspect_err(warn).ok()
    });
    Metadata { is_z_up: frame.is_z_up || crs.is_some(), crs, ..Metadata::default() }
}

fn damaged(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Corrupt, message)
}

/// An entry of the list that the JSON calls `name`.
fn entry<'a, T>(list: &'a [T], name: &str, index: usize) -> Result<&'a T> {
    let message = || format!("`{name}[{index}]` does not exist: the file has {} of them", list.len());
    list.get(index).ok_or_else(|| Error::new(ErrorKind::Index, message()))
}

/// Whether the error is about one part of a file, which may be skipped.
fn is_local(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Index)
}

/// A part of a file, or the message that says how it is damaged.
type Checked<T> = std::result::Result<T, String>;

/// Keeps an error about one part of the file until that part is used, where it can be named or skipped.
fn checked<T>(result: Result<T>) -> Result<Checked<T>> {
    match result {
        Err(error) if is_local(&error) => Ok(Err(error.message().to_owned())),
        other => other.map(Ok),
    }
}

/// Says once that something has no place in a mesh.
fn leave_out(warnings: &mut Warnings, what: &str) {
    let note = format!("left out {what}");
    match warnings.get(WarningKind::SkippedData).map(|known| known.message()) {
        Some(known) if known.split("; ").any(|own| own == note) => {}
        Some(known) if known.len() > 1000 => warnings.add(WarningKind::SkippedData, None, || note),
        _ => warnings.add_note(WarningKind::SkippedData, note),
    }
}

/// A name as one line, or nothing.
fn plain_name(name: &Option<String>) -> String {
    let letters = name.as_deref().unwrap_or_default().char_indices().take_while(|&(at, _)| at < LONGEST_NAME);
    let line: String = letters.map(|(_, letter)| if letter.is_control() { ' ' } else { letter }).collect();
    line.trim().to_owned()
}

/// A crate's message, which may quote the file.
fn cause(error: impl ToString) -> String {
    printable(error.to_string().as_bytes())
}
