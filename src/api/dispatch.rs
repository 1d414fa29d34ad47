//! Opens an input, runs its format's reader, and turns the result into a mesh and a summary.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use super::opening::Opened;
use super::options::Options;
use super::summary::Summary;
use crate::assets::Resolver;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::dump::Contents;
use crate::exec::Context;
use crate::exec::storage::block::CAN_MAP;
use crate::exec::storage::bytes::Bytes;
use crate::exec::storage::column::{Destination, Stored};
use crate::mesh::origin::is_finite;
use crate::mesh::schema::{ArrayId, List, PerArray, Shape};
use crate::mesh::{Batch, InputFormat, Mesh, Origin, Precision};
use crate::obj8::Pose;
use crate::read::formats::{self, Decoded, Obj8Request, ReadRequest, WholeMesh};
use crate::read::ingest::{Attribute, Consumer, Merged, PassSetup};
use crate::read::input::{Input, Source};
use crate::read::kernel::Kernel;

/// What a caller wants of an input.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// Its arrays, in memory.
    Mesh,
    /// Its OBJ8 document, in memory.
    Document,
    /// Its summary, in bounded memory.
    Summary,
    /// Its arrays and summary. The arrays stay in memory if the input is known to have at most `largest` bytes.
    /// Otherwise they go to temporary files, in `folder` unless the caller chose a scratch folder.
    Both { largest: u64, folder: &'a Path },
}

impl Goal<'_> {
    pub(super) fn scratch_folder(self, context: &Context) -> PathBuf {
        let folder = match self {
            Self::Both { folder, .. } => context.or_scratch(folder).scratch_folder(),
            _ => context.scratch_folder(),
        };
        folder.unwrap_or_default()
    }

    /// Where the arrays of `input` go, if they must be kept.
    fn destination(self, input: &Input, format: InputFormat, context: &Context) -> Destination {
        let largest = match self {
            Self::Mesh | Self::Document => return Destination::Memory,
            Self::Summary => context.budget.largest_passing_input(),
            Self::Both { largest, .. } => largest,
        };
        // These formats may compress their points, so a short file can hold large arrays.
        let is_packed = matches!(format, InputFormat::Las | InputFormat::E57 | InputFormat::Pcd);
        let largest = if is_packed { largest / 32 } else { largest };
        if !CAN_MAP || input.len().is_some_and(|length| length <= largest) {
            Destination::Memory
        } else {
            Destination::Spool(self.scratch_folder(context))
        }
    }
}

/// An input that has been read.
pub(crate) struct Reading {
    pub summary: Summary,
    /// Whether the default precision for this input is f64, whichever it was read in.
    pub needs_f64: bool,
    /// The large arrays and the properties that the summary's mesh lacks.
    arrays: PerArray<Stored>,
    properties: Option<Vec<Stored>>,
}

impl Reading {
    pub fn into_mesh(self) -> Result<(Mesh, Summary)> {
        let mut mesh = Mesh { warnings: self.summary.warnings.clone(), ..self.summary.mesh.clone() };
        for (id, stored) in self.arrays.into_entries().filter(|(_, stored)| stored.len() > 0) {
            mesh.arrays[id] = stored.into_bytes()?;
        }
        for (property, stored) in mesh.properties.iter_mut().zip(self.properties.into_iter().flatten()) {
            property.bytes = stored.into_bytes()?;
        }
        Ok((mesh, self.summary))
    }

    /// The contents for writing a dump. Arrays in temporary files are not mapped, so that they take no address space.
    pub fn into_dump(self) -> (Contents, Summary) {
        let contents = match self.properties {
            Some(properties) => Contents::of_stored(&self.summary.mesh, self.arrays, properties),
            None => Contents::of(&self.summary.mesh),
        };
        (contents, self.summary)
    }
}

impl Options {
    pub(crate) fn read(&self, source: Source, goal: Goal, consumer: Option<Consumer>) -> Result<Reading> {
        if matches!(self.reading.origin, Some(Origin::At(point)) if !is_finite(point)) {
            return Err(Error::invalid("the origin is not finite"));
        }
        let kernel = Kernel::select(self.backend)?;
        self.context.check_cancelled()?;
        let mut opened = self.open(source, goal)?;
        let offset_file = self.offset_file_of(&mut opened, kernel)?;
        let mut reader = Cow::Borrowed(self);
        if let Some((file, is_shifted)) = offset_file {
            reader.to_mut().reading.offset = is_shifted.then_some(file.offset);
            opened.offset_file = Some(file);
        }
        let needs_rereading = AtomicBool::new(false);
        let mut reading = reader.read_opened(&mut opened, kernel, goal, consumer, Some(&needs_rereading));
        if needs_rereading.into_inner() {
            reading = reader.read_opened(&mut opened, kernel, goal, None, None);
        }
        opened.raw.check_unchanged().and(reading).map_err(|error| {
            let error = error.in_file(&opened.name);
            let is_placed = error.excerpt().is_some() && error.byte_offset().is_some();
            let line = error.line().filter(|_| !is_placed && error.file() == Some(&opened.name));
            match line.and_then(|line| opened.raw.line(line, &self.context)) {
                Some((text, start)) => error.on_line(&text, start),
                None => error,
            }
        })
    }

    pub(super) fn read_opened(
        &self,
        opened: &mut Opened,
        kernel: Kernel,
        goal: Goal,
        mut consumer: Option<Consumer>,
        needs_rereading: Option<&AtomicBool>,
    ) -> Result<Reading> {
        let Opened { raw, name, assets, .. } = opened;
        if self.reading.skip_invalid {
            raw.make_repeatable(|| goal.scratch_folder(&self.context), &self.context)?;
        }
        let needs_rereading = needs_rereading.filter(|_| raw.is_repeatable() && consumer.is_none());
        let mut input = raw.input(&self.context)?;
        let format = self.format_of(&mut input, name)?;
        let kept = goal.destination(&input, format, &self.context);
        let scratch = (!matches!(goal, Goal::Mesh)).then(|| goal.scratch_folder(&self.context));
        let setup = PassSetup {
            settings: &self.reading,
            input: &self.input,
            context: &self.context,
            kernel,
            destination: if matches!(goal, Goal::Summary | Goal::Document) { &Destination::Nowhere } else { &kept },
            needs_rereading,
        };
        let mut request = ReadRequest {
            setup,
            kept: &kept,
            scratch: scratch.as_deref(),
            name,
            assets,
            settings: &self.formats,
            obj8: Obj8Request {
                pose: &self.pose,
                wants_mesh: !matches!(goal, Goal::Document),
                wants_document: !matches!(goal, Goal::Mesh),
            },
            total_positions: None,
        };
        if let Some(count_positions) = formats::reader_of(format).count_positions.filter(|_| self.reading.skip_invalid)
        {
            request.total_positions = Some(count_positions(&request, input)?);
            input = raw.input(&self.context)?;
        }
        let lent = consumer.as_mut().map(|consumer| &mut **consumer as Consumer);
        let (mut reading, mut warnings) = match formats::read(format, &request, input, lent)? {
            Decoded::Merged(merged) => conclude_merged(format, *merged),
            Decoded::Whole(whole) => self.conclude_whole(format, *whole, &request, goal, consumer)?,
        };
        self.warn_of_unused(format, assets, &mut warnings);
        if let Some(file) = &opened.offset_file {
            reading.summary.mesh.metadata.crs = file.crs.clone();
            reading.summary.offset_file = Some(file.name.clone());
        }
        self.assign_crs(&mut reading.summary.mesh, &mut warnings);
        warnings.absorb(&mut opened.warnings(), 0);
        warnings.in_file(&opened.name);
        if self.strict {
            warnings.deny()?;
        }
        if let Some(document) = &mut reading.summary.document {
            document.warnings = warnings.as_slice().to_vec();
        }
        reading.summary.mesh.format = Some(format);
        reading.summary.warnings = warnings.into_vec();
        Ok(reading)
    }

    fn warn_of_unused(&self, format: InputFormat, assets: &Resolver, warnings: &mut Warnings) {
        let mut warn = |note: &str| warnings.add_note(WarningKind::UnusedOption, note.into());
        if format != InputFormat::Obj8 && self.pose != Pose::default() {
            warn("a level of detail or dataref applies only to OBJ8");
        }
        if format != InputFormat::Points && self.formats.columns.is_some() {
            warn("the names of columns apply only to point text");
        }
        if assets.home.archive.is_none() && self.input.entry.is_some() {
            warn("the name of an entry applies only to an archive");
        }
    }

    /// Applies the settings for reading, such as the precision and the origin, to a mesh that is already whole.
    pub(super) fn as_if_read(&self, mut mesh: Mesh, context: &Context, warnings: &mut Warnings) -> Result<Mesh> {
        let settings = &self.reading;
        if matches!(settings.origin, Some(Origin::At(point)) if !is_finite(point)) {
            return Err(Error::invalid("the origin is not finite"));
        }
        for id in settings.skipped.iter().flat_map(|&attribute| arrays_of(attribute)) {
            mesh.arrays[id] = Bytes::default();
        }
        self.assign_crs(&mut mesh, warnings);
        mesh.repositioned(settings.precision, settings.origin, context, warnings)
    }

    /// Applies the options to a mesh that came whole, and summarises it.
    fn conclude_whole(
        &self,
        format: InputFormat,
        whole: WholeMesh,
        request: &ReadRequest,
        goal: Goal,
        consumer: Option<Consumer>,
    ) -> Result<(Reading, Warnings)> {
        let WholeMesh { mut mesh, document, mut warnings, tally } = whole;
        let needs_f64 = mesh.encoding.precision == Precision::F64;
        let wants_summary = !matches!(goal, Goal::Mesh);
        if wants_summary {
            mesh.verify_with(&self.context)?;
        }
        mesh = self.as_if_read(mesh, &request.context_for_kept(), &mut warnings)?;
        if let Some(consumer) = consumer {
            // The whole mesh is one batch, so there is nothing left to stop.
            let _: ControlFlow<()> = consumer(&Batch::whole(&mesh));
        }
        let mut summary =
            if wants_summary { Summary::of_mesh(format, &mesh, &self.context)? } else { Summary::bare(format, mesh) };
        summary.tally = tally;
        if let Some(document) = document {
            summary.set_document(document);
        }
        Ok((Reading { summary, needs_f64, arrays: PerArray::default(), properties: None }, warnings))
    }
}

fn conclude_merged(format: InputFormat, merged: Merged) -> (Reading, Warnings) {
    let Merged {
        mesh,
        arrays,
        properties,
        totals,
        has_colors,
        materials,
        bounds,
        needs_f64,
        warnings,
        is_complete,
        tally,
    } = merged;
    let [positions, texcoords, normals] = totals.lists;
    let [faces, lines, points] = totals.elements;
    let colors = if has_colors { positions } else { 0 };
    let corners = totals.corners[Shape::Face as usize];
    let summary = Summary {
        counts: super::summary::Counts { positions, texcoords, normals, colors, faces, corners, lines, points },
        material_faces: materials.iter().map(|&(_, faces)| faces).collect(),
        bounds,
        is_complete,
        tally,
        ..Summary::bare(format, mesh)
    };
    (Reading { summary, needs_f64, arrays, properties: Some(properties) }, warnings)
}

fn arrays_of(attribute: Attribute) -> Vec<ArrayId> {
    let indices = |list: List| Shape::ALL.map(|shape| ArrayId::Indices(shape, list));
    match attribute {
        Attribute::Texcoords => [&indices(List::Texcoord)[..], &[ArrayId::Texcoords, ArrayId::TexcoordDepths]].concat(),
        Attribute::Normals => [&indices(List::Normal)[..], &[ArrayId::Normals]].concat(),
        Attribute::Colors => vec![ArrayId::Colors, ArrayId::Alphas],
    }
}
