//! Recognises an input's format, and runs its reader.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crate::api::options::Options;
use crate::api::summary::{Counts, Summary};
use crate::assets::{Home, Resolver};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::formats::InputFormat;
use crate::formats::dump;
use crate::formats::obj8::{self, Document, Pose};
use crate::formats::wavefront::{self, Consumer, Outcome};
use crate::ingest::Attribute;
use crate::input::{Input, Raw, Source};
use crate::kernel::Kernel;
use crate::mesh::schema::{ArrayId, List, PerArray, Shape};
use crate::mesh::{Batch, Mesh, Origin};
use crate::pipeline::Workspace;
use crate::storage::bytes::Bytes;
use crate::storage::column::{Destination, Stored};

/// What a caller wants of an input.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// Its arrays, in memory.
    Mesh,
    /// Its OBJ8 document, in memory.
    Document,
    /// Its summary, in bounded memory.
    Summary,
    /// Its arrays and summary: in memory if the input is known to have at most `largest` bytes, else spooled in `folder`.
    Both { largest: u64, folder: &'a Path },
}

/// An input that has been read.
pub(crate) struct Reading {
    pub summary: Summary,
    /// The large arrays of a Wavefront input. Those of other formats are in the summary's mesh.
    pub arrays: PerArray<Stored>,
}

impl Reading {
    pub fn into_mesh(self) -> Result<(Mesh, Summary)> {
        let mut mesh = Mesh { warnings: self.summary.warnings.clone(), ..self.summary.mesh.clone() };
        for (id, stored) in self.arrays.into_entries().filter(|(_, stored)| stored.len() > 0) {
            mesh.arrays[id] = stored.into_bytes()?;
        }
        Ok((mesh, self.summary))
    }
}

/// One input on its way in.
struct Pass<'a> {
    options: &'a Options,
    goal: Goal<'a>,
    kernel: Kernel,
    name: &'a str,
    assets: Resolver,
    warnings: Warnings,
}

impl Options {
    pub(crate) fn read(&self, source: Source, goal: Goal, consumer: Option<Consumer>) -> Result<Reading> {
        let name = source.name().to_owned();
        if matches!(self.reading.origin, Some(Origin::At(point)) if !point.iter().all(|coordinate| coordinate.is_finite()))
        {
            return Err(Error::invalid("the origin is not finite"));
        }
        let kernel = Kernel::select(self.backend)?;
        self.control.check_cancelled()?;
        let mut raw = Raw::open(source, self.input.io).map_err(|error| error.in_file(&name))?;
        let home = Home { path: raw.path.clone(), folder: raw.folder.clone(), archive: None };
        let assets = Resolver::new(&self.assets, home);
        let pass = Pass { options: self, goal, kernel, name: &name, assets, warnings: Warnings::default() };
        let reading = pass.run(&mut raw, consumer);
        raw.check_unchanged().and(reading).map_err(|error| {
            let error = error.in_file(&name);
            let line = error.line().filter(|_| error.excerpt().is_none() && error.file() == Some(&name));
            match line.and_then(|line| raw.line(line)) {
                Some(text) => error.with_line_text(&text),
                None => error,
            }
        })
    }
}

impl Pass<'_> {
    fn run(mut self, raw: &mut Raw, consumer: Option<Consumer>) -> Result<Reading> {
        let mut total_positions = None;
        if self.options.reading.skip_invalid {
            raw.make_repeatable(&self.scratch_folder(), &self.options.control)?;
            let input = raw.input()?;
            if !dump::is_dump(&input.head) && obj8::header::length(&input.head)?.is_none() {
                total_positions = Some(self.wavefront_reader(&Destination::Nowhere, None).count_positions(input)?);
            }
        }
        let input = raw.input()?;
        let mut reading = if dump::is_dump(&input.head) {
            self.read_dump(input, consumer)?
        } else if let Some(header_lines) = obj8::header::length(&input.head)? {
            self.read_obj8(input, header_lines, consumer)?
        } else {
            let destination = if matches!(self.goal, Goal::Summary | Goal::Document) {
                Destination::Nowhere
            } else {
                self.destination(&input)
            };
            let outcome = self.wavefront_reader(&destination, total_positions).read(input, consumer)?;
            self.conclude_wavefront(outcome)
        };
        if reading.summary.format != InputFormat::Obj8 && self.options.pose != Pose::default() {
            self.warnings
                .add_note(WarningKind::UnusedOption, "a level of detail or dataref applies only to OBJ8".into());
        }
        self.warnings.in_file(self.name);
        if self.options.strict {
            self.warnings.deny()?;
        }
        if let Some(document) = &mut reading.summary.document {
            document.warnings = self.warnings.as_slice().to_vec();
        }
        reading.summary.warnings = self.warnings.into_vec();
        Ok(reading)
    }

    fn scratch_folder(&self) -> PathBuf {
        match self.goal {
            Goal::Both { folder, .. } => folder.to_owned(),
            Goal::Mesh | Goal::Document | Goal::Summary => std::env::temp_dir(),
        }
    }

    /// Where the arrays go, if they must be kept.
    fn destination(&self, input: &Input) -> Destination {
        let largest = match self.goal {
            Goal::Mesh | Goal::Document => return Destination::Memory,
            Goal::Summary => 16 << 20,
            Goal::Both { largest, .. } => largest,
        };
        if input.len().is_some_and(|length| length <= largest) {
            Destination::Memory
        } else {
            Destination::Spool(self.scratch_folder())
        }
    }

    fn wavefront_reader<'a>(
        &'a self,
        destination: &'a Destination,
        total_positions: Option<u64>,
    ) -> wavefront::Reader<'a> {
        let Options { reading: settings, control, input, .. } = self.options;
        let wants_bounds = !matches!(self.goal, Goal::Mesh);
        wavefront::Reader {
            settings,
            input: *input,
            control,
            kernel: self.kernel,
            destination,
            wants_bounds,
            total_positions,
            assets: &self.assets,
        }
    }

    fn conclude_wavefront(&mut self, outcome: Outcome) -> Reading {
        let Outcome { mesh, arrays, material_faces, bounds, is_complete, corners, .. } = outcome;
        let ([positions, texcoords, normals], [faces, lines, points]) = (outcome.lists, outcome.elements);
        let colors = if outcome.has_colors { positions } else { 0 };
        let counts = Counts { positions, texcoords, normals, colors, faces, corners, lines, points };
        let profile = (outcome.tally, outcome.serial_time);
        self.warnings = outcome.warnings;
        let summary = Summary::new(InputFormat::Wavefront, mesh, counts, bounds, material_faces);
        Reading { summary: Summary { is_complete, profile, ..summary }, arrays }
    }

    fn read_dump(&mut self, input: Input, consumer: Option<Consumer>) -> Result<Reading> {
        let destination = self.destination(&input);
        let copy_limit = self.options.reading.memory_limit.filter(|_| matches!(destination, Destination::Memory));
        let mesh = dump::open(input.into_bytes(&destination, copy_limit, &self.options.control)?, self.name)?;
        if !matches!(self.goal, Goal::Mesh) {
            mesh.verify_with(&self.options.control)?;
        }
        if self.options.reading.color_scale.is_some() {
            self.warnings.add_note(WarningKind::UnusedOption, "a dump's colours are on the 0–1 scale already".into());
        }
        self.conclude_mesh(InputFormat::Dump, mesh, &destination, consumer)
    }

    fn read_obj8(&mut self, input: Input, header_lines: u64, consumer: Option<Consumer>) -> Result<Reading> {
        let (Options { reading: settings, control, pose, .. }, destination) = (self.options, self.destination(&input));
        let (skip_invalid, memory_limit) = (settings.skip_invalid, settings.memory_limit);
        let reader = obj8::read::Reader {
            input: self.options.input,
            control,
            kernel: self.kernel,
            destination: &destination,
            skip_invalid,
            memory_limit,
        };
        let mut document: Document;
        (document, self.warnings) = reader.read(input, header_lines)?;
        document.assets = self.assets.clone();
        if settings.color_scale.is_some() {
            self.warnings.add_note(WarningKind::UnusedOption, "OBJ8's colours have no scale to choose".into());
        }
        let mesh = match self.goal {
            Goal::Document => Mesh::default(),
            _ => control.install(|| {
                let mesh =
                    document.bake_valid(pose, &workspace(&destination, control), memory_limit, &mut self.warnings)?;
                mesh.warn_of_extremes(&workspace(&destination, control), &mut self.warnings, "OBJ8 has no wider type")?;
                Ok(mesh)
            })?,
        };
        let mut reading = self.conclude_mesh(InputFormat::Obj8, mesh, &destination, consumer)?;
        let (counts, records) = (&mut reading.summary.counts, document.vertices.len() as u64);
        (counts.positions, counts.texcoords, counts.normals, counts.colors) = (records, records, records, 0);
        reading.summary.document = Some(document);
        Ok(reading)
    }

    /// Applies the options to a mesh that did not come from Wavefront text, and summarises it.
    fn conclude_mesh(
        &mut self,
        format: InputFormat,
        mut mesh: Mesh,
        destination: &Destination,
        consumer: Option<Consumer>,
    ) -> Result<Reading> {
        let (settings, control) = (&self.options.reading, &self.options.control);
        mesh.assets = self.assets.clone();
        settings
            .skipped
            .iter()
            .flat_map(|&attribute| arrays_of(attribute))
            .for_each(|id| mesh.arrays[id] = Bytes::default());
        if settings.precision.is_some() || settings.origin.is_some() {
            let (workspace, warnings) = (workspace(destination, control), &mut self.warnings);
            mesh = control.install(|| mesh.repositioned(settings.precision, settings.origin, &workspace, warnings))?;
        }
        let (bounds, material_faces) = match self.goal {
            Goal::Mesh => Default::default(),
            _ => (mesh.bounds_with(control)?, mesh.material_faces()),
        };
        let [positions, texcoords, normals, colors] =
            [ArrayId::Positions, ArrayId::Texcoords, ArrayId::Normals, ArrayId::Colors].map(|id| mesh.rows(id) as u64);
        let ([faces, lines, points], corners) =
            (Shape::ALL.map(|shape| mesh.elements(shape).len() as u64), mesh.faces().position_indices().len() as u64);
        let counts = Counts { positions, texcoords, normals, colors, faces, corners, lines, points };
        if let Some(consumer) = consumer {
            // The whole mesh is one batch, so there is nothing left to stop.
            let _: ControlFlow<()> = consumer(&Batch::whole(&mesh));
        }
        Ok(Reading { summary: Summary::new(format, mesh, counts, bounds, material_faces), arrays: PerArray::default() })
    }
}

fn workspace(destination: &Destination, control: &crate::pipeline::Control) -> Workspace {
    Workspace::new(control, if let Destination::Spool(folder) = destination { Some(folder.clone()) } else { None })
}

fn arrays_of(attribute: Attribute) -> Vec<ArrayId> {
    let indices = |list: List| Shape::ALL.map(|shape| ArrayId::Indices(shape, list));
    match attribute {
        Attribute::Texcoords => [&indices(List::Texcoord)[..], &[ArrayId::Texcoords, ArrayId::TexcoordDepths]].concat(),
        Attribute::Normals => [&indices(List::Normal)[..], &[ArrayId::Normals]].concat(),
        Attribute::Colors => vec![ArrayId::Colors, ArrayId::Alphas],
    }
}
