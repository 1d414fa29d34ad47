//! Runs an OBJ8 input through a pass, assembles its commands, and bakes its pose.

mod assemble;
mod header;
mod tables;

use self::assemble::Assembler;
use self::tables::{FOLLOWS_TABLE, TABLE_COUNT, TableDecoder};
use crate::diagnostics::error::{Error, ErrorKind, Result, reserve};
use crate::diagnostics::warning::{WarningKind, Warnings};
use crate::exec::storage::column::Column;
use crate::mesh::{Mesh, Precision};
use crate::obj8::ranges::RangeChecker;
use crate::obj8::{Document, Pose, Table, VertexArrays};
use crate::read::formats::{Decoded, FormatReader, ReadRequest, WholeMesh};
use crate::read::ingest::{Consumer, Deferred, ExtraColumn, InputLayout, Pass, PassSetup, ReadSettings};
use crate::read::input::{Chunking, Input, LineRule};
use crate::text::lines::lines;

pub(in crate::read::formats) const READER: FormatReader =
    FormatReader { recognise: header::recognise, count_positions: None, read };

/// What a caller wants of an OBJ8 file, which holds a document from which any number of meshes can be posed.
#[derive(Clone, Copy)]
pub(crate) struct Obj8Request<'a> {
    pub pose: &'a Pose,
    pub wants_mesh: bool,
    pub wants_document: bool,
}

/// The lines other than table records. They are interpreted only once the tables that they index are complete.
#[derive(Default)]
struct CommandLines {
    /// The lines, each with a line feed.
    text: Vec<u8>,
    /// An entry for each place where lines of the file are left out of `text`: how many lines `text` has before it, and
    /// the next line's number in the file.
    jumps: Vec<(u64, u64)>,
    count: u64,
    last_line: u64,
    /// The first line that comes after a table record.
    first_after_record: Option<u64>,
}

impl CommandLines {
    fn take(&mut self, Deferred { text, line, tag, .. }: Deferred) -> Result<()> {
        if tag == FOLLOWS_TABLE {
            self.first_after_record.get_or_insert(line + u64::from(text.is_empty()));
        }
        if text.is_empty() {
            return Ok(());
        }
        if line != std::mem::replace(&mut self.last_line, line) + 1 {
            reserve(&mut self.jumps, 1)?;
            self.jumps.push((self.count, line));
        }
        reserve(&mut self.text, text.len() + 1)?;
        self.text.extend(text.iter().chain(b"\n"));
        self.count += 1;
        Ok(())
    }

    /// Gives the document the properties and commands that follow the header.
    fn assemble(self, document: &mut Document, assembly: Assembly, warnings: &mut Warnings) -> Result<()> {
        let mut assembler = Assembler::new(assembly.ranges, warnings, assembly.skip_invalid);
        let mut jumps = self.jumps.into_iter().peekable();
        let mut line = 0;
        for (place, text) in (0..).zip(lines(&self.text)) {
            line = jumps.next_if(|jump| jump.0 == place).map_or(line + 1, |jump| jump.1);
            if line > assembly.header_lines {
                assembler.add(text, line, self.first_after_record.is_some_and(|first| first <= line))?;
            }
        }
        (document.properties, document.lods) = assembler.finish();
        Ok(())
    }
}

struct Assembly<'a> {
    ranges: &'a RangeChecker<'a>,
    header_lines: u64,
    skip_invalid: bool,
}

fn read(request: &ReadRequest, mut input: Input, _: Option<Consumer>) -> Result<Decoded> {
    let header_lines = input.examine(header::LONGEST, |head| match header::recognise(head)? {
        Some(true) => header::length(head),
        Some(false) => Err(Error::new(ErrorKind::Unsupported, "this is not OBJ8: it lacks the header's three lines")),
        None => Ok(None),
    })?;
    let ReadSettings { skip_invalid, memory_limit, color_scale, is_grammar_only, .. } = *request.setup.settings;
    let Obj8Request { pose, wants_mesh, wants_document } = request.obj8;
    let context = request.setup.context;
    // The other settings apply to the baked mesh.
    let settings = ReadSettings {
        skip_invalid,
        memory_limit,
        is_grammar_only,
        precision: Some(Precision::F32),
        ..ReadSettings::default()
    };
    let setup = PassSetup { settings: &settings, destination: request.kept, ..request.setup };
    let layout = InputLayout {
        extra_columns: (0..TABLE_COUNT).map(|_| ExtraColumn::raw_bytes()).collect(),
        ..InputLayout::default()
    };
    let mut pass = Pass::new(setup, input, &layout, None)?;
    let mut commands = CommandLines::default();
    // With no document to keep, `VT` goes straight into the arrays of the mesh.
    let tables = TableDecoder { splits_vertices: !wants_document };
    pass.run_deferring(Chunking::Lines(LineRule::Any), &tables, &mut |statement, _| {
        commands.take(statement)?;
        match memory_limit {
            Some(limit) if commands.text.len() as u64 > limit => Err(Error::over_memory_limit(limit)),
            _ => Ok(()),
        }
    })?;
    let (columns, mut warnings, tally) = pass.into_extra_columns();
    let Ok([vertices, line_vertices, light_points, indices, normals, texcoords]) =
        <[Column; TABLE_COUNT]>::try_from(columns)
    else {
        unreachable!("there is a column for each table")
    };

    let shared = |column: Column| column.finish().into_bytes();
    let mut document = Document {
        line_vertices: Table::shared(shared(line_vertices)?),
        light_points: Table::shared(shared(light_points)?),
        ..Document::default()
    };
    let mut split = None;
    let table;
    let (vertex_count, indices): (usize, &[u32]) = if tables.splits_vertices {
        let columns = split.insert(VertexArrays {
            positions: vertices.into_buffer(),
            normals: normals.into_buffer(),
            texcoords: texcoords.into_buffer(),
            indices: indices.into_buffer(),
        });
        (columns.positions.len(), &columns.indices)
    } else {
        document.vertices = Table::shared(shared(vertices)?);
        document.indices = Table::shared(shared(indices)?);
        table = document.indices.clone();
        (document.vertices.len(), &table)
    };
    let ranges =
        RangeChecker::of(indices, [vertex_count, document.line_vertices.len(), document.light_points.len()], context)?;
    commands.assemble(&mut document, Assembly { ranges: &ranges, header_lines, skip_invalid }, &mut warnings)?;
    document.assets = request.assets.clone().naming(document.textures().map(|(_, path)| path));
    if color_scale.is_some() {
        warnings.add_note(WarningKind::UnusedOption, "a colour scale does not apply to OBJ8".into());
    }

    let context = request.context_for_kept();
    let mesh = match split {
        _ if !wants_mesh => Mesh::default(),
        Some(columns) => document.bake_arrays(columns, pose, &context, memory_limit, &mut warnings)?,
        None => document.bake_valid(pose, &context, memory_limit, &mut warnings)?,
    };
    mesh.warn_of_extremes(&context, &mut warnings, "OBJ8 has no wider type")?;
    warnings.suggest(WarningKind::LargeCoordinate, &[]);
    Ok(Decoded::Whole(WholeMesh { mesh, document: wants_document.then_some(document), warnings, tally }.into()))
}
