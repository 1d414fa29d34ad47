//! OFF, with its variants COFF, NOFF and CNOFF.

use super::rows::text::{Dialect, TextRows};
use super::rows::{Member, Role, Table, Target, check_counts};
use super::{Decoded, Reader, Request};
use crate::diagnostics::error::{Error, ErrorKind, Result};
use crate::ingest::{Consumer, Layout, Pass, Side};
use crate::input::{Cut, Head, Input, LineRule};
use crate::mesh::DataType;
use crate::mesh::properties::Owner;
use crate::mesh::schema::List;
use crate::text::fields::{offset_in, split_word, trim, words};
use crate::text::lines::whole_lines;
use crate::text::printable::quoted;

pub(super) const READER: Reader = Reader { name: "off", extensions: &["off"], recognise, rehearse: None, read };

/// The comments before the first vertex may be this long.
const LONGEST_HEADER: usize = 4 << 20;

/// Each line that is more than a comment: its number, its content, and where the next starts.
fn filled_lines(head: Head<'_>) -> impl Iterator<Item = (u64, &[u8], usize)> {
    let lines = (1..).zip(whole_lines(head.bytes, head.is_whole));
    let content = lines
        .map(|(number, (line, next))| (number, trim(line.split(|&byte| byte == b'#').next().unwrap_or(line)), next));
    content.filter(|(_, line, _)| !line.is_empty())
}

#[derive(Clone, Copy)]
struct Variant {
    has_colors: bool,
    has_normals: bool,
}

/// The variant that `line` starts with, and what follows it. ModelNet leaves no blank before the counts.
fn variant(line: &[u8]) -> Option<(Variant, &[u8])> {
    let (word, rest) = line.split_at(line.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
    let (has_colors, has_normals) = match &word.to_ascii_uppercase()[..] {
        b"OFF" => (false, false),
        b"COFF" => (true, false),
        b"NOFF" => (false, true),
        b"CNOFF" | b"NCOFF" => (true, true),
        _ => return None,
    };
    Some((Variant { has_colors, has_normals }, rest))
}

/// By the keyword, and counts after it.
fn recognise(head: Head) -> Result<Option<bool>> {
    let mut lines = filled_lines(head).map(|(_, line, _)| line);
    let Some(first) = lines.next() else { return Ok(head.is_final.then_some(false)) };
    let Some((_, rest)) = variant(first) else { return Ok(Some(false)) };
    let counts = Some(trim(rest)).filter(|rest| !rest.is_empty()).or(lines.next());
    Ok(counts.map(|counts| counts[0].is_ascii_digit() || counts == b"BINARY").or(head.is_final.then_some(true)))
}

struct Header {
    variant: Variant,
    vertices: u64,
    faces: u64,
    /// The numbers in the first vertex.
    width: usize,
    bytes: usize,
    lines: u64,
}

fn header(head: Head) -> Result<Option<Header>> {
    let fault = |kind: ErrorKind, message: String, place: &[u8]| {
        Error::new(kind, message).at_offset(head.bytes, offset_in(head.bytes, place))
    };
    let unfinished = || match head {
        Head { is_whole: true, .. } => Err(Error::new(ErrorKind::Syntax, "the file is cut: it ends before its counts")),
        Head { is_final: true, .. } => {
            Err(Error::new(ErrorKind::Limit, format!("the header is longer than the limit of {LONGEST_HEADER} bytes")))
        }
        _ => Ok(None),
    };
    let mut filled = filled_lines(head);
    let Some((number, first, next)) = filled.next() else { return unfinished() };
    let (variant, rest) = variant(first).ok_or_else(|| {
        fault(ErrorKind::Unsupported, format!("{} is not OFF, COFF, NOFF or CNOFF", quoted(split_word(first).0)), first)
    })?;
    let own_counts = Some((number, trim(rest), next)).filter(|own| !own.1.is_empty());
    let Some((lines, counts, bytes)) = own_counts.or_else(|| filled.next()) else { return unfinished() };
    if counts == b"BINARY" {
        return Err(fault(ErrorKind::Unsupported, "binary OFF is not supported".into(), counts));
    }
    let numbers: Option<Vec<u64>> = words(counts).map(|word| str::from_utf8(word).ok()?.parse().ok()).collect();
    let Some(&[vertices, faces] | &[vertices, faces, _]) = numbers.as_deref() else {
        return Err(fault(
            ErrorKind::Syntax,
            format!("{} is not the counts of vertices, faces and edges", quoted(counts)),
            counts,
        ));
    };
    let width = match filled.next() {
        None if !head.is_whole => return unfinished(),
        first_vertex => first_vertex.map_or(0, |(_, line, _)| words(line).count()),
    };
    Ok(Some(Header { variant, vertices, faces, width, bytes, lines }))
}

fn tables(header: &Header, layout: &mut Layout) -> [Table; 2] {
    let Variant { has_colors, has_normals } = header.variant;
    let table =
        |noun: &str, rows: u64| Table { noun: noun.into(), rows, vertex_count: header.vertices, ..Table::default() };
    let mut vertices = table("vertices", header.vertices);
    let first_color: u16 = if has_normals { 6 } else { 3 };
    let has_alpha = has_colors && header.width == usize::from(first_color) + 4;
    let width = first_color + 3 * u16::from(has_colors) + u16::from(has_alpha);
    vertices.members = vec![Member::Scalar(DataType::F32); width.into()];
    vertices.add_group(Target::Positions, [0, 1, 2]);
    if has_normals {
        vertices.add_group(Target::Normals, [3, 4, 5]);
        layout.by_position[List::Normal as usize] = true;
    }
    if has_colors {
        vertices.add_colors(
            [0, 1, 2].map(|channel| first_color + channel),
            has_alpha.then_some(first_color + 3),
            layout,
        );
    }

    let mut faces = table("faces", header.faces);
    faces.members.push(Member::List { count: DataType::U32, item: DataType::U32, role: Role::Corners });
    faces.trailing_color = Some(layout.sides.len());
    let channel = |name: &str| Side { filler: 1f32.to_bits(), ..Side::property(Owner::Face, name, DataType::F32) };
    layout.sides.extend(["red", "green", "blue", "alpha"].map(channel));
    [vertices, faces]
}

fn read(request: &Request, mut input: Input, consumer: Option<Consumer>) -> Result<Decoded> {
    let header = input.examine(LONGEST_HEADER, header)?;
    let mut layout = Layout::default();
    let tables = tables(&header, &mut layout);
    let mut pass = Pass::new(request.setup, input, &layout, consumer)?;
    pass.skip_header(header.bytes, header.lines);
    let dialect = Dialect { has_comments: true, ..Dialect::PLAIN };
    pass.run(Cut::Lines(LineRule::Any), &TextRows { tables: &tables, layout: &layout, dialect })?;
    check_counts(&mut pass, &tables, request.setup.settings.skip_invalid)?;
    Ok(request.conclude(pass.finish()?))
}
